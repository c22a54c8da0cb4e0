"""Writes the tables in core.md from the suite's files. Run it as `python docs/core_tables.py`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_xrepotest.analysis.stats import estimate
from pytest_xrepotest.analysis.tables import Score
from pytest_xrepotest.records import HumanBaseline
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.tasks.pinned import CORE, LibraryTasks, hard_ids, libraries_in

PAGE = Path(__file__).with_name("core.md")
_LANGUAGES = ("go", "rust", "julia", "php", "ruby", "python")


def current_page() -> str:
    language_for = Registry([]).language
    suite = {language_for(name).title: libraries_in(shipped("tasks") / CORE, name) for name in _LANGUAGES}
    scores = {title: [each.human for own in found for each in own.tasks] for title, found in suite.items()}
    everything, hard = [each for own in scores.values() for each in own], _hard(suite.values())
    languages = [[title, len(suite[title]), *_baseline(own)] for title, own in scores.items()]
    languages += [["All", sum(map(len, suite.values())), *_baseline(everything)], ["Hard fifth", "", *_baseline(hard)]]
    libraries = [_library(title, each) for title, found in suite.items() for each in found]
    sizes = [min(map(len, scores.values())), len(hard), len(everything)]
    intervals = [[size, *(_reach_at(rate, size) for rate in (0.5, 0.8, 0.95))] for size in sizes]
    page = PAGE.read_text(encoding="utf-8")
    for start, rows in {"| Language | Libraries": languages, "| Library |": libraries, "| Tasks |": intervals}.items():
        body = "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)
        page = re.sub(rf"(?m)^({re.escape(start)}.*\n.*\n)(\|.*\n)*", rf"\g<1>{body}", page, count=1)
    return page


def _hard(suite: Iterable[Sequence[LibraryTasks]]) -> list[HumanBaseline]:
    chosen = ((found, hard_ids(found)) for found in suite)
    return [each.human for found, ids in chosen for own in found for each in own.tasks if each.id in ids]


def _baseline(scores: Sequence[HumanBaseline]) -> list[object]:
    coverage, mutation = [each.line_coverage for each in scores], [each.mutation_score for each in scores]
    return [f"{len(scores):,}", f"{sum(each.mutants for each in scores):,}", _mean(coverage), _mean(mutation)]


def _library(title: str, found: LibraryTasks) -> list[object]:
    library, release = found.library, found.library.release
    link = f"[{library.name}]({library.homepage})"
    return [link, title, library.domain, release.version, release.released, library.licence, len(found.tasks)]


def _reach_at(rate: float, size: int) -> str:
    passed = round(rate * size)
    return f"± {_score([100] * passed + [0] * (size - passed)).reach:.1f}"


def _mean(values: Sequence[float]) -> str:
    score = _score(values)
    return f"{score.value:.1f} ± {score.reach:.1f}"


def _score(values: Sequence[float]) -> Score:
    found = estimate(values)
    assert found and found.interval
    return Score(found.value, found.interval)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
