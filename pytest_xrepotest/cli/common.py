"""What several commands share."""

import argparse
from typing import TypeAlias

from pytest_xrepotest.protocols import Language
from pytest_xrepotest.run.registry import Registry

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_languages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", action="append", default=[], help="repeated or with commas (default: all)")


def chosen_languages(parsed: argparse.Namespace) -> list[Language]:
    registry = Registry()
    names = [name for each in parsed.lang for name in each.lower().replace(",", " ").split()]
    return [registry.language(name) for name in names or registry.language_names]


def show(message: str) -> None:
    print(message, flush=True)
