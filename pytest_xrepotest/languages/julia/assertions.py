"""Tells whether a test that passed made an assertion."""

import re

_EMPTY_ASSERTION = re.compile(r"@test(\s+true|\(true\))(?=\s*($|[;#]|end\b))", re.MULTILINE)
_WAY_TO_FAIL = re.compile(r"@test(?!set\b)|@assert|@inferred|\b(error|throw|rethrow|exit)\(")


def makes_an_assertion(code: str, checks: int) -> bool:
    """`checks` counts the passes other than `@test true`. A branch that did not run may hold the assertion."""
    return checks > 0 or _WAY_TO_FAIL.search(_EMPTY_ASSERTION.sub("", code)) is not None
