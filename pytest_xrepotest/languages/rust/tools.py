"""Builds a command-line tool with Cargo."""

from pathlib import Path

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import Splice, ancestors, body_of, spliced
from pytest_xrepotest.languages.rust import probes
from pytest_xrepotest.protocols import Edit, Mutant, Mutated, ToolBuilder

_AT_COMPILE_TIME = ("const_item", "static_item", "const_block")


def _switched(functions: Mutated) -> dict[str, bytes]:
    """Only the block around an edit is copied. Copies of whole bodies multiply their closures and generic calls."""
    file, by_block = functions[0][0], dict[tuple[int, int], list[Mutant]]()
    for focal, mutants in functions:
        for mutant in mutants:
            by_block.setdefault(_block_around(focal.function.node, mutant.edit).byte_range, []).append(mutant)
    done: list[Splice] = []
    for start, end in sorted(by_block, key=lambda block: block[1] - block[0]):
        arms = [
            b"0x%s => %s,\n" % (each.id.encode(), _part(file.source, start, end, [_splice(each.edit)]))
            for each in by_block[start, end]
        ]
        choice = b"{ extern crate xrepotest_switch; match xrepotest_switch::mutant() {\n%s_ => %s } }"
        done.append((start, end, choice % (b"".join(arms), _part(file.source, start, end, done))))
    # An outer block holds the inner ones, whose own splices are dropped.
    return {file.path: spliced(file.source, done)}


def _block_around(function: Node, edit: Edit) -> Node:
    node, block = function.descendant_for_byte_range(edit.start, edit.end) or function, None
    for each in (node, *ancestors(node)):
        if each == function:
            break
        block = None if each.type in _AT_COMPILE_TIME else block or (each if each.type == "block" else None)
    return block or body_of(function)


def _splice(edit: Edit) -> Splice:
    return edit.start, edit.end, edit.replacement.encode()


def _part(source: bytes, start: int, end: int, splices: list[Splice]) -> bytes:
    inside = ((first - start, last - start, text) for first, last, text in splices if start <= first and last <= end)
    return spliced(source[start:end], inside)


BUILDER = ToolBuilder(
    manifest="Cargo.toml",
    scripts=Path(__file__).with_name("tool"),
    switched=_switched,
    can_switch=probes.can_switch,
    shell_setup="export CARGO_NET_OFFLINE=true CARGO_TERM_COLOR=never",
)
