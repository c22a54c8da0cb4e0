"""Builds a command-line tool with Cargo."""

from pathlib import Path

from pytest_xrepotest.languages.rust import instrument, syntax
from pytest_xrepotest.protocols import Mutated, ToolBuilder


def _switched(functions: Mutated) -> dict[str, bytes]:
    bodies = (
        instrument.switch(focal, {int(each.id, 16): each.focal for each in mutants}, "xrepotest_switch")[0]
        for focal, mutants in functions
    )
    file = functions[0][0]
    return {file.path: syntax.spliced(file.source, bodies)}


BUILDER = ToolBuilder(
    manifest="Cargo.toml",
    scripts=Path(__file__).with_name("tool"),
    switched=_switched,
    can_switch=instrument.can_switch,
    shell_setup="export CARGO_NET_OFFLINE=true CARGO_TERM_COLOR=never",
)
