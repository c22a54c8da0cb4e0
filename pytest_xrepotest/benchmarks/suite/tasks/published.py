"""TestSuiteBench's tasks: specifications and lists from a checkout of it, and binaries from its three datasets."""

import gzip
import hashlib
import os
import re
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pytest_xrepotest.benchmarks.suite.options import PUBLISHED_TAG, SuiteOptions
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.benchmarks.suite.tasks.datasets import DatasetFiles
from pytest_xrepotest.benchmarks.suite.tasks.records import AnswerKey, ToolMutant
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.store.jsonl import read_document
from pytest_xrepotest.store.text import read_text
from pytest_xrepotest.tasks import Entry, LoadingContext

_LIST = "ground_truth/valid_task.txt"
_METADATA = "src/programbench/data/tasks"
_REQUIREMENTS = "scripts/docker/eval-runtime-requirements.txt"
_PYTEST_PLUGINS = ("pytest-timeout", "pytest-xdist", "pytest-dependency", "pytest-rerunfailures", "pytest<9.1")
_LANGUAGES = {"rs": "rust", "rust": "rust", "go": "go"}


class _Lenient(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    instance_id: str = ""


class _Artifact(BaseModel):
    sha256: str
    path: str
    size: int


class _Mutant(BaseModel):
    id: str = Field(min_length=1)
    payload: str
    target_spec: str | None = None
    mutation: str | None = None
    artifact: _Artifact | None = None


class _Mutants(_Lenient):
    mutants: list[_Mutant]


class _Test(BaseModel):
    name: str


class _Id(BaseModel):
    id: str


class _SkippedTests(_Lenient):
    skipped_tests: list[_Test]


class _SkippedMutants(_Lenient):
    skipped_mutants: list[_Id]


class _Branch(BaseModel):
    ignored: bool = False
    tests: list[str] = []
    ignored_tests: list[_Test] | None = None


class _Branches(_Lenient):
    branches: dict[str, _Branch]


_Document = TypeVar("_Document", bound=_Lenient)


def checkout_at(path: Path, *, or_above: bool) -> Path | None:
    return next((each for each in (path, *(path.parents if or_above else ())) if (each / _LIST).is_file()), None)


class Checkout:
    def __init__(self, root: Path, context: LoadingContext) -> None:
        self._root, self._settings = root, context.settings
        self._options = options = context.settings.options(SuiteOptions)
        self._tools = DatasetFiles(options.ground_truth_dir, context.progress)
        self._tests = DatasetFiles(options.reference_tests_dir, context.progress)
        self._mutants = DatasetFiles(options.mutants_dir, context.progress)

    def listing(self) -> list[Entry]:
        file, listed = self._root / _LIST, {}
        for number, line in enumerate(read_text(file, "list of tasks").splitlines(), 1):
            if (name := line.strip()) and not name.startswith("#"):
                if not (records.NAME.match(name) and self._specification(name).is_dir()):
                    raise UsageError(f"{file}:{number}: there is no task {name[:200]!r} in ground_truth/spec")
                language = self._language(name)
                load, version = partial(self._load, name, language), partial(self._version, name)
                listed[name] = records.tool_entry(name, language, load, version, file)
        return list(listed.values())

    def _specification(self, name: str) -> Path:
        return self._root / "ground_truth/spec" / name

    def _metadata(self, name: str) -> str:
        file = self._root / _METADATA / name / "task.yaml"
        return read_text(file, "description of a task") if file.is_file() else ""

    def _language(self, name: str) -> str:
        found = re.search(r"""^language:\s*["']?(\w+)""", self._metadata(name), re.MULTILINE)
        return _LANGUAGES.get(found[1] if found else "", "other")

    def _version(self, name: str) -> str:
        """A dataset that the benchmark does not need is never asked."""
        if self._settings.mutation:
            scored_by = self._mutants.version(f"{name}/mutants.json"), self._skipped_mutants(name)
        else:
            scored_by = self._tests.version(f"tests/{name}.tar.gz", cheaply=True), []
        tool = self._tools.version(f"executable/{name}/executable", cheaply=True)
        lists = self._skipped_tests(name), self._expected(name)
        return digest(folder_digest(self._specification(name)), tool, scored_by, lists, self._image(name))

    def _image(self, name: str) -> str:
        owner = os.environ.get("PROGRAMBENCH_DOCKER_ORG") or "programbench"
        return f"{owner}/{name.replace('__', '_1776_')}:{self._options.image_tag}"

    def _load(self, name: str, language: str) -> Task:
        files = {
            records.EXECUTABLE: (self._tools, f"executable/{name}/executable"),
            records.IMPLEMENTATION: (self._tools, f"implementation/{name}.tar.gz"),
            records.TESTS: (self._tests, f"tests/{name}.tar.gz"),
        }
        attachments: dict[str, Callable[[], bytes]] = {
            what: partial(place.read, path) for what, (place, path) in files.items()
        }
        mutants = self._listed_mutants(name) if self._settings.mutation else []
        attachments |= {records.mutant_attachment(each.id): partial(self._binary, name, each) for each in mutants}
        payloads = [path for each in mutants if self._mutants.size(path := f"{name}/{each.payload}")]
        sizes = [*map(self._mutants.size, payloads), *(each.artifact.size for each in mutants if each.artifact)]
        key = AnswerKey(
            mutants=tuple(
                ToolMutant(id=each.id, operator=each.target_spec or "", change=each.mutation or "") for each in mutants
            ),
            largest=max(filter(None, sizes), default=0),
            expected=self._expected(name),
            skipped=tuple(self._skipped_tests(name)),
            forbidden=tuple(re.findall(r"\b[0-9a-f]{64}\b", self._metadata(name))),
        )
        is_mutation_run = self._settings.mutation and self._settings.model != "reference"
        used = [files[records.EXECUTABLE]] if is_mutation_run else files.values()
        content = (
            self._version(name),
            [place.version(path) for place, path in used],
            list(map(self._mutants.version, payloads)),
        )
        return records.tool_task(
            name, language, self._specification(name), key, attachments, content, self._image(name), self._packages()
        )

    def _packages(self) -> list[str]:
        """The Python packages that the published images lack. TestSuiteBench adds them in an unpublished layer."""
        if self._options.image_tag != PUBLISHED_TAG:
            return []
        file = self._root / _REQUIREMENTS
        lines = read_text(file, "list of packages").splitlines() if file.is_file() else _PYTEST_PLUGINS
        listed = (re.sub(r"(^|\s)#.*", "", line).strip() for line in lines)
        return list(dict.fromkeys([_PYTEST_PLUGINS[0], *(each for each in listed if each[:1].isalnum())]))

    def _listed_mutants(self, name: str) -> list[_Mutant]:
        file, skipped = self._mutants.file(f"{name}/mutants.json"), self._skipped_mutants(name)
        mutants = _read(_Mutants, file, name).mutants
        if len({"ground_truth", *(each.id for each in mutants)}) <= len(mutants):
            raise UsageError(f"{file}: two binaries have the same id")
        return [each for each in mutants if each.id not in skipped]

    def _binary(self, name: str, mutant: _Mutant) -> bytes:
        if self._mutants.size(payload := f"{name}/{mutant.payload}") or mutant.artifact is None:
            return self._mutants.read(payload)
        file = self._mutants.file(f"{name}/{mutant.artifact.path}")
        try:
            with gzip.open(file) as opened:
                content = opened.read(mutant.artifact.size + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"{file} cannot be unpacked: {error}") from error
        if hashlib.sha256(content).hexdigest() != mutant.artifact.sha256:
            raise UsageError(f"{file} does not match the hash in mutants.json")
        return content

    def _branches(self, name: str) -> dict[str, _Branch] | None:
        file = self._root / _METADATA / name / "tests.json"
        return _read(_Branches, file, name).branches if file.is_file() else None

    def _expected(self, name: str) -> tuple[str, ...] | None:
        if (branches := self._branches(name)) is None:
            return None
        return tuple(f"{branch}/{test}" for branch, each in branches.items() if not each.ignored for test in each.tests)

    def _skipped_tests(self, name: str) -> list[str]:
        """The tests that `tests.json` ignores never count, whichever list is given."""
        file = self._list(self._options.skipped_tests, "skipped-tests", name)
        listed = [each.name.strip() for each in _read(_SkippedTests, file, name).skipped_tests] if file else []
        if unqualified := [each for each in listed if "/" not in each]:
            raise UsageError(f"{file}: {unqualified[0]!r} must be written as BRANCH/TEST")
        branches = (self._branches(name) or {}).items()
        ignored = (f"{branch}/{test.name}" for branch, each in branches for test in each.ignored_tests or ())
        return sorted({*listed, *ignored})

    def _skipped_mutants(self, name: str) -> list[str]:
        file = self._list(self._options.skipped_mutants, "skipped-mutants", name)
        return sorted(each.id.strip() for each in _read(_SkippedMutants, file, name).skipped_mutants) if file else []

    def _list(self, given: str | None, usual: str, name: str) -> Path | None:
        """The skip list of a task, if it has one. A single file applies only to the task that it names."""
        if given == "off":
            return None
        path = Path(given) if given else self._root / "ground_truth" / usual
        if given and not path.exists():
            raise UsageError(f"--xrepotest-{usual}: {path} does not exist")
        if not path.is_file():
            return path / f"{name}.json" if (path / f"{name}.json").is_file() else None
        owner = checked(_Lenient, read_document(path, "list"), str(path)).instance_id
        if owner and not self._specification(owner).is_dir():
            raise UsageError(f"{path} is for the task {owner!r}, which the checkout lacks")
        return path if owner in ("", name) else None


def _read(kind: type[_Document], file: Path, name: str) -> _Document:
    document = checked(kind, read_document(file, "list"), str(file))
    if document.instance_id not in ("", name):
        raise UsageError(f"{file} is for the task {document.instance_id!r}, not for {name}")
    return document
