"""Scores a repository by how much of it a change tends to involve, and selects the best."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from pytest_xrepotest.curation.pulls.candidates import Candidate, Opened
from pytest_xrepotest.curation.pulls.checks import Thresholds
from pytest_xrepotest.curation.pulls.clones import Tree
from pytest_xrepotest.curation.pulls.imports import Imports
from pytest_xrepotest.curation.pulls.paths import Paths
from pytest_xrepotest.curation.pulls.records import Dropped, ScoredRepo, Scores

_WEIGHTS = {"import_density": 0.35, "multi_file_pr_ratio": 0.30, "ci_complexity": 0.15, "language_diversity": 0.20}
_PULLS_SAMPLED = 50
_CI_FILE = re.compile(r"(\.github/workflows/[^/]+|\.gitlab-ci|\.circleci/config|\.travis|azure-pipelines)\.ya?ml")
_CI_KEY = re.compile(rb"^(jobs|[ \t]{2,4}\w[\w-]*)[ \t]*:", re.MULTILINE)
_CI_KEYS_FOR_FULL_SCORE = 20


def scored(candidate: Candidate, repository: Opened, paths: Paths, thresholds: Thresholds) -> ScoredRepo:
    files = repository.clone.files(repository.clone.head)
    sizes = _language_sizes(files, paths)
    ci_keys = sum(len(_CI_KEY.findall(files[path])) for path in files if _CI_FILE.fullmatch(path))
    signals = {
        "import_density": _import_density(repository.name, files, paths),
        "multi_file_pr_ratio": _multi_file_share(repository, thresholds),
        "ci_complexity": min(ci_keys / _CI_KEYS_FOR_FULL_SCORE, 1),
        "language_diversity": min(2 * (1 - max(sizes.values()) / sizes.total()), 1) if sizes.total() else 0,
    }
    signals["composite"] = sum(_WEIGHTS[name] * value for name, value in signals.items())
    return ScoredRepo(
        repo_url=repository.url,
        full_name=repository.name,
        history=candidate.history,
        repo_path=repository.path,
        revision=candidate.revision,
        primary_language=sizes.most_common(1)[0][0] if sizes else "Unknown",
        stars=repository.stars,
        scores=Scores(**{name: round(value, 4) for name, value in signals.items()}),
        baseline_tests_pass=None,
        selected=False,
    )


def _language_sizes(files: Tree, paths: Paths) -> Counter[str]:
    """Bytes of code and tests, by the language's title."""
    sizes: Counter[str] = Counter()
    for path, size in files.sizes.items():
        if (title := paths.language_title(path)) and paths.role(path) in ("code", "test"):
            sizes[title] += size
    return sizes


def selected(repos: Sequence[ScoredRepo], percentile: int) -> list[ScoredRepo]:
    """Mark each repository as selected, or give a reason. Those already dropped do not move the percentile."""
    composites = sorted(repo.scores.composite for repo in repos if not repo.drop_reason)
    least = composites[min(len(composites) * percentile // 100, len(composites) - 1)] if composites else 0

    def judged(repo: ScoredRepo) -> ScoredRepo:
        low = f"its score of {repo.scores.composite} is under {least}, which is percentile {percentile}"
        reason = repo.drop_reason or (low if repo.scores.composite < least else None)
        return repo.model_copy(update={"selected": reason is None, "drop_reason": reason})

    return list(map(judged, repos))


def _import_density(name: str, files: Tree, paths: Paths) -> float:
    imports = Imports(paths.languages, name, files)
    return _share([any(imports.used_by(path)) for path in imports.paths if paths.is_code(path) and files.sizes[path]])


def _multi_file_share(repository: Opened, thresholds: Thresholds) -> float:
    wide = []
    for pull in islice(repository.pulls(), _PULLS_SAMPLED):
        with suppress(Dropped):
            changed = repository.clone.changed(pull.base(), pull.fix)
            wide.append(False)
            thresholds.check_files(changed)
            wide[-1] = True
    return _share(wide)


def _share(facts: Sequence[bool]) -> float:
    return sum(facts) / len(facts) if facts else 0
