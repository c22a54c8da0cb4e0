"""Patterns in the log of a failed Python test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.PHANTOM_LIBRARY, r"^E +ModuleNotFoundError\b"),
    (Failure.DESIGN, r"^E +fixture '.*' not found|^E +AssertionError: [Ee]xpected .*call|Fixture .* called directly"),
    (
        Failure.SIGNATURE_MISMATCH,
        r"^E +TypeError: .*(positional argument|keyword argument|takes no arguments|multiple values)",
    ),
    (Failure.TYPES, r"^E +AttributeError: 'NoneType'"),
    (Failure.SYNTAX, r"^E +NameError: name '(pytest|unittest|mock|patch|Mock|MagicMock|os|sys|re|math)'"),
    (Failure.NONEXISTENT_API, r"^E +(ImportError|AttributeError|NameError)\b"),
    (Failure.TYPES, r"^E +(TypeError|IndexError|RecursionError|MemoryError|OverflowError)\b"),
)
