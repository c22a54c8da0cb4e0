"""Patterns in the log of a failed PHP test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.SYNTAX, r"Parse error|syntax error"),
    (Failure.PHANTOM_LIBRARY, r'Failed opening required|(Class|Trait) "(Mockery|Prophecy|Faker|org\\bovigo|Hamcrest)'),
    (Failure.SYNTAX, r'Class "(\w+\\)*TestCase" not found'),
    (
        Failure.DESIGN,
        r"MockObject|Expectation failed for method|Trying to configure method|cannot be doubled|[Dd]ata [Pp]rovider",
    ),
    (Failure.DESIGN, r"(Call to|Cannot access) (private|protected)|Cannot (re)?declare"),
    (
        Failure.SIGNATURE_MISMATCH,
        r"ArgumentCountError|Too few arguments|Unknown named parameter|must be compatible with",
    ),
    (
        Failure.NONEXISTENT_API,
        r'Call to undefined|Undefined constant|(Class|Trait|Interface) ".*" (not found|does not exist)',
    ),
    (
        Failure.TYPES,
        r"TypeError|must be of type|on null|Allowed memory size|could not be converted|before initialization",
    ),
)
