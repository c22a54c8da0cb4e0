"""Patterns in the log of a failed Rust test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.SYNTAX, r"^error: (expected|unexpected|mismatched closing|this file contains an unclosed|unterminated)"),
    (
        Failure.PHANTOM_LIBRARY,
        r"error\[E0463\]|undeclared crate|unlinked crate|might be missing crate|maybe a missing crate",
    ),
    (Failure.SIGNATURE_MISMATCH, r"error\[E0(023|050|057|060|061|063|107)\]"),
    (
        Failure.NONEXISTENT_API,
        r"error\[E0(405|407|412|422|423|425|432|433|531|560|599|609|610)\]|cannot find (macro|attr)",
    ),
    (Failure.DESIGN, r"error\[E0(119|428|451|592|603|616|624)\]|functions used as tests"),
    (Failure.TYPES, r"error\[E0(277|282|283|308|369|38[124]|499|50[2-7]|515|59[4-7]|60[4-8]|614|618|716)\]"),
    (Failure.TYPES, r"index out of bounds|with overflow|overflowed its stack|memory allocation of|out of range for"),
)
