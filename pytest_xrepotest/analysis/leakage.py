"""Signs that a model has seen a repository's own tests."""

import math
import random
import re
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median

from pytest_xrepotest.analysis.leaderboard import COUNTS, counts
from pytest_xrepotest.analysis.result_sets import Leaderboard, TaskResult
from pytest_xrepotest.analysis.tables import Cell, Table
from pytest_xrepotest.languages.kit.roles import is_vendored, role_of
from pytest_xrepotest.protocols import Files, Language

#: Shorter runs of tokens are a test framework's idiom.
_RUN_LENGTH = 8
_NEAR_COPY = 80
#: About 2,000 tokens.
_SAMPLE_CHARACTERS = 6000


def own_tests(language: Language, files: Files) -> dict[str, str]:
    """By path: test files, and the tests inside other files."""
    outline, found = language.outline, {}
    for path in sorted(files):
        if outline and path.endswith(outline.suffixes) and not is_vendored(path):
            source = files[path]
            inline = (node.text or b"" for node in outline.inline_tests(language.parse(source)))
            found[path] = (source if role_of(path, outline) == "test" else b"\n".join(inline)).decode(errors="replace")
    return {path: text for path, text in found.items() if text.strip()}


def runs_in(code: str) -> set[tuple[str, ...]]:
    tokens = re.findall(r"\w+|[^\w\s]", code)
    return set(zip(*(tokens[start:] for start in range(_RUN_LENGTH)), strict=False))


def similarity(board: Leaderboard, tests_of: Callable[[TaskResult], Mapping[str, str]]) -> Table:
    known: dict[tuple[str, str], set[tuple[str, ...]]] = {}
    rows: list[list[Cell]] = []
    for entrant, result_set in board.by_entrant:
        shares: list[tuple[float, str]] = []
        for task in result_set.tasks:
            if (key := (task.language, task.repository)) not in known:
                known[key] = set().union(*map(runs_in, tests_of(task).values()))
            written = filter(None, (runs_in(each.test) for each in task.verdicts))
            shares += [(100 * len(runs & known[key]) / len(runs), task.name) for runs in written if known[key]]
        figures: list[Cell] = [None] * 4
        if values := [share for share, _ in shares]:
            figures = [fmean(values), sum(each >= _NEAR_COPY for each in values), *max(shares)]
        rows.append([entrant, result_set.language, *counts(result_set.tasks), len(shares), *figures])
    note = (
        f"The percentage of a test's runs of {_RUN_LENGTH} tokens that the repository's own tests also have. "
        f"A near copy has {_NEAR_COPY} or more. Repositories without tests are left out."
    )
    columns = ["model", "language", *COUNTS, "compared", "mean", "near copies", "most", "most similar"]
    return Table(f"{board.title}: similarity", columns, rows, note)


def perplexity(
    tests: Mapping[str, Sequence[str]], log_probabilities: Callable[[str], list[float]], files: int, seed: int
) -> Table:
    """`tests` holds each repository's test files."""
    rows: list[list[Cell]] = []
    for repository, texts in tests.items():
        drawn = random.Random(seed).sample(texts, min(files, len(texts)))
        found = [math.exp(-fmean(each)) for text in drawn if (each := log_probabilities(text[:_SAMPLE_CHARACTERS]))]
        figures = (measure(found) if found else None for measure in (fmean, median, min, max))
        rows.append([repository, len(found), len(texts), *figures])
    columns = ["repository", "sampled", "files", "mean", "median", "least", "most"]
    note = (
        f"Of each sampled file's first {_SAMPLE_CHARACTERS:,} characters. The lower, the more familiar to this model."
    )
    return Table("Perplexity of the repositories' own tests", columns, rows, note)
