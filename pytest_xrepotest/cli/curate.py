"""`xrepotest curate`: make tasks of pull requests."""

from pytest_xrepotest.cli.common import Commands


def declare(commands: Commands) -> None:
    pass
