"""`xrepotest suite`: make a task of a command-line tool."""

from pytest_xrepotest.cli.common import Commands


def declare(commands: Commands) -> None:
    pass
