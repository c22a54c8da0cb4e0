"""Patterns in the log of a failed Julia test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.SYNTAX, r"ParseError|syntax: "),
    (
        Failure.PHANTOM_LIBRARY,
        r"Package \w+ not found|does not have \w+ in its dependencies|opening file .*No such file",
    ),
    (Failure.NONEXISTENT_API, r"UndefVarError|FieldError|has no field"),
    (
        Failure.TYPES,
        r"Cannot `convert`|InexactError|BoundsError|TypeError|StackOverflowError|OutOfMemoryError|setfield!",
    ),
    (Failure.TYPES, r"no method matching ([-+*/<>^]|iterate|length|getindex|isless)\("),
    (Failure.SIGNATURE_MISMATCH, r"MethodError|UndefKeywordError"),
    (Failure.DESIGN, r"non-Boolean|invalid redefinition|must be explicitly imported"),
)
