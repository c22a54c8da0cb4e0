"""What a language says about its source files, so that they can be crawled and quoted in prompts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pytest_xrepotest.protocols.judging import Function

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Declaration:
    """A type or a constant."""

    name: str
    node: Node
    is_type: bool = False


@dataclass(frozen=True)
class Outline:
    """Only the suffixes are needed. Where a function is None, a default that suits most grammars is used."""

    suffixes: tuple[str, ...]
    #: Patterns to search for in a path, besides the folders that every language names alike.
    test_files: str = ""
    generated_files: str = ""
    scripts: str = ""
    #: The tests that a file holds beside its code, given its root.
    inline_tests: Callable[[Node], Iterable[Node]] = lambda root: ()
    #: Whether code, given its root, only starts tests that are written elsewhere.
    is_runner: Callable[[Node], bool] | None = None
    #: What must come before code in a file, and a block in a reply may lack.
    opening: str = ""
    is_public: Callable[[Function], bool] = lambda function: True
    #: Whether a function is part of a benchmark, wherever its file lies.
    is_benchmark: Callable[[Function], bool] = lambda function: False
    #: Names of functions that the runtime calls and a test cannot.
    entry_points: Collection[str] = ()
    #: The node of a function's documentation. By default, a comment directly above it.
    documentation: Callable[[Function], Node | None] | None = None
    #: The nodes of a function's body. By default, its field `body`.
    body: Callable[[Function], Sequence[Node]] | None = None
    #: Each parameter's name with the node of its type. By default, from the fields `parameters` and `type`.
    parameters: Callable[[Function], Iterable[tuple[str, Node]]] | None = None
    declarations: Callable[[Node], Iterable[Declaration]] = lambda root: ()
    #: The types of the nodes that are names, and of those below which no name refers to a definition.
    names: Collection[str] = ("identifier",)
    opaque: Collection[str] = ()
    #: The types of the nodes that import one name as another.
    aliases: Collection[str] = ()
    #: Whoever needs a type also needs these methods of it.
    constructors: Collection[str] = ()
    #: Whether a bare name can mean a method of the same class.
    implicit_self: bool = False


@dataclass(frozen=True)
class LanguageServer:
    #: A shell command that speaks the Language Server Protocol on its standard streams.
    command: str
    #: Its `initializationOptions`.
    options: Mapping[str, object] = field(default_factory=dict)
    #: It answers before it has read the project, and sends `experimental/serverStatus` once it has.
    announces_readiness: bool = False
