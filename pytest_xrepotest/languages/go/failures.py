"""Patterns in the log of a failed Go test that tell which kind of failure it is."""

from pytest_xrepotest.protocols import Failure

FAILURE_PATTERNS = (
    (Failure.SYNTAX, r"syntax error|:\d+:\d+: expected ['\w]|: missing ','|not terminated"),
    (Failure.PHANTOM_LIBRARY, r"no required module provides|is not in (std|GOROOT)|cannot find (module|package)"),
    # The name of a standard package that was not imported.
    (Failure.SYNTAX, r"undefined: (testing|fmt|strings|errors|reflect|bytes|time|os|io|math|sort|strconv|context)$"),
    (Failure.SIGNATURE_MISMATCH, r"(not enough|too many) (arguments|values|return)|too few values|assignment mismatch"),
    (Failure.NONEXISTENT_API, r"undefined: |has no field or method|unknown field|not exported by"),
    (
        Failure.TYPES,
        r"cannot (use|convert|infer)|mismatched types|does not (implement|satisfy)|invalid operation|overflows",
    ),
    (Failure.TYPES, r"nil pointer dereference|out of range|interface conversion|nil map|stack overflow|out of memory"),
    (Failure.DESIGN, r"redeclared|wrong signature for Test|all goroutines are asleep"),
)
