"""Scores a test with cargo-mutants, for comparison with published figures."""

import json
import math
import posixpath
import re
import shlex
from collections.abc import Sequence

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.rust.cargo import CARGO_VARIABLES
from pytest_xrepotest.languages.rust.compiler import Crate
from pytest_xrepotest.protocols import Focal, Function, Sandbox
from pytest_xrepotest.records import Fate, MutantResult, MutationResult
from pytest_xrepotest.store.digests import digest

#: XRepoTest's limit on the whole command, builds included.
_TOTAL_SECONDS = 1800
_FATES = {"CaughtMutant": Fate.ASSERTION, "MissedMutant": Fate.SURVIVED, "Timeout": Fate.TIMEOUT}


def score(sandbox: Sandbox, crate: Crate, focal: Focal, names: Sequence[str], timeout: float) -> MutationResult:
    """The answer is already in the focal file, and `names` are its tests."""
    if not sandbox.build("cargo mutants --version").ok:
        raise HarnessError("cargo-mutants is not installed where the tests run")
    if crate.host and crate.host.package_folder != crate.target.package_folder:
        return MutationResult(mutants=(), note="cargo-mutants runs only the tests of the function's own package")
    function = focal.function
    # The tool knows files by their path from the workspace's root, which is where Cargo runs rustc.
    file = posixpath.relpath(crate.file, crate.invocation.folder)
    lines = "|".join(map(str, range(function.start_line, function.end_line + 1)))
    words = [
        *("cargo", "mutants", "--no-config", "--no-shuffle", "--no-times", "--cap-lints=true", "--gitignore=false"),
        f"--re=^{_escaped(file)}:({lines}):",
        f"--output={sandbox.paths.out}",
        f"--timeout={math.ceil(timeout)}",
        *(f"--cargo-arg={option}" for option in (*(crate.host or crate.target).options, "--ignore-rust-version")),
        *("--", "--", "--test-threads=1", "--exact", *names),
    ]
    done = sandbox.run(shlex.join(words), timeout=_TOTAL_SECONDS, cwd=crate.target.package_folder, env=CARGO_VARIABLES)
    report = f"{sandbox.paths.out}/mutants.out"
    if done.ok and (sandbox.read(f"{report}/mutants.json") or b"").strip() == b"[]":
        return MutationResult(mutants=())
    result = parse_outcomes(sandbox.read(f"{report}/outcomes.json") or b"", function)
    # 2 and 3 report survivors and timeouts. Any other failure leaves the list incomplete.
    if result is None or done.timed_out or done.status not in (0, 2, 3):
        return MutationResult(mutants=(), note=f"cargo-mutants did not finish: {done.output.strip()[-500:]}")
    return result


def parse_outcomes(report: bytes, function: Function) -> MutationResult | None:
    """The mutants inside the function, from `outcomes.json`; None if that is unreadable."""
    first, end = _position(function, 0), _position(function, len(function.text))
    results, unviable = [], 0
    try:
        for outcome in json.loads(report)["outcomes"]:
            if outcome["scenario"] == "Baseline":
                continue
            mutant = outcome["scenario"]["Mutant"]
            line, column = (mutant["span"]["start"][key] for key in ("line", "column"))
            if not first <= (line, column) < end:
                continue
            if outcome["summary"] == "Unviable":
                unviable += 1
                continue
            fate, genre, replacement = _FATES[outcome["summary"]], mutant["genre"], mutant["replacement"]
            change = "" if fate.is_kill else f"line {line}, column {column}: {genre} becomes `{replacement}`"
            mutant_id = digest(line - function.start_line, column, genre, replacement)[:10]
            results.append(MutantResult(id=mutant_id, operator=genre, line=line, fate=fate, diff=change))
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return MutationResult(mutants=tuple(results), unviable=unviable)


def _position(function: Function, offset: int) -> tuple[int, int]:
    """The line and column, from 1, of a character of the function."""
    before = function.text[:offset]
    margin = 0 if "\n" in before else function.node.start_point.column
    return function.start_line + before.count("\n"), margin + len(before.rpartition("\n")[2]) + 1


def _escaped(path: str) -> str:
    """Rust's regular expressions refuse some of the escapes that `re.escape` makes."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", path)
