"""The kinds of failure in XRepoTest's paper."""

from collections.abc import Sequence
from enum import Enum


class Failure(Enum):
    SYNTAX = "Syntactic & Compilation"
    TYPES = "Type System & Memory"
    LOGIC = "Logic & Assertion"
    DESIGN = "Test Design & Mocking"
    # The fifth class, API Hallucination, is these three.
    PHANTOM_LIBRARY = "Phantom Library"
    SIGNATURE_MISMATCH = "Signature Mismatch"
    NONEXISTENT_API = "Non-existent API"
    # The paper has no class for a reply without a test.
    REFUSAL = "Refusal"
    NO_CODE = "No Code"


#: Regular expressions to search for in a log. The first that is found decides.
FailurePatterns = Sequence[tuple[Failure, str]]
