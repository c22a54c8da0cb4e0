"""Patterns in the log of a failed Ruby test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.PHANTOM_LIBRARY, r"cannot load such file"),
    (
        Failure.DESIGN,
        r"received unexpected message|does not implement|\)\.\w+\(.*\)\n +expected: \d+ time",
    ),
    (Failure.DESIGN, r"(private|protected) method .* called"),
    (Failure.DESIGN, r"is not available (from|on)|per-test lifecycle"),
    (Failure.SIGNATURE_MISMATCH, r"wrong number of arguments|(missing|unknown) keywords?:"),
    (Failure.TYPES, r"undefined method .* for nil"),
    (Failure.NONEXISTENT_API, r"undefined (local variable or )?method|uninitialized constant|to respond to `"),
    (Failure.TYPES, r"^ *(TypeError|FrozenError|SystemStackError|NoMemoryError):|comparison of .* failed"),
)
