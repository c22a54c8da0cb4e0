"""XRepoTest's published dataset: its files, and where its own scripts keep them."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path, PurePosixPath

from pytest_xrepotest.store.files import read_json, write_atomically, write_json
from pytest_xrepotest.store.folders import original_checkout
from pytest_xrepotest.store.hub import Dataset, NoSuchFile
from pytest_xrepotest.tasks import LoadingContext, TaskSet, require_languages
from pytest_xrepotest.tasks.files import tasks_in_files

NAME = "official"
LANGUAGES = ("go", "julia", "php", "ruby", "rust")
GROUPS = ("base", "lsp", "rag")
WINDOW_SIZES = (30, 50, 70)
RETRIEVERS = ("bm25", "unixcoder")
_FOLDER_IN_CHECKOUT = {
    "base": "src/xrepotest/environments/xrepotest",
    "lsp": "data/enriched/lsp",
    "rag": "data/enriched/rag",
}
_ORIGINS = "data/xrepotest-origins.json"


def base_file(language: str) -> str:
    return f"data/base/{language}_functions.jsonl"


def lsp_file(language: str) -> str:
    return f"data/lsp/{language}_functions_enriched.jsonl"


def rag_file(language: str, window: int, retriever: str) -> str:
    return f"data/rag/{language}_functions_ws{window}_ss10_k20_enriched_{retriever}.jsonl"


def files_in(group: str, language: str) -> list[str]:
    retrieved = [rag_file(language, window, retriever) for window in WINDOW_SIZES for retriever in RETRIEVERS]
    return {"base": [base_file(language)], "lsp": [lsp_file(language)], "rag": retrieved}[group]


def is_optional(name: str) -> bool:
    """The dataset is not known to have a retrieval file for each size and retriever."""
    return name.startswith("data/rag/")


def check_languages(languages: Collection[str]) -> None:
    require_languages("the official suite", languages, LANGUAGES)


@dataclass(frozen=True)
class Fetched:
    path: Path
    #: Gives the dataset and its commit, which are unknown for a file that XRepoTest's own script fetched.
    origin: Callable[[], dict[str, str | None]]


class OfficialFiles:
    def __init__(self, make_dataset: Callable[[], Dataset], progress: Callable[[str], None]) -> None:
        self._progress = progress
        self._make_dataset = make_dataset
        self._checkout = original_checkout(Path.cwd())

    @cached_property
    def _dataset(self) -> Dataset:
        return self._make_dataset()

    def get(self, name: str) -> Fetched:
        """In a checkout of XRepoTest, a file that is already there is used. Any other is fetched if need be."""
        if self._checkout and (local := _in_checkout(self._checkout, name)).is_file():
            return Fetched(local, cache(partial(_noted_origin, self._checkout, name)))
        return self._download(name)

    def if_published(self, name: str) -> Path | None:
        try:
            return self.get(name).path
        except NoSuchFile:
            if not is_optional(name):
                raise
        self._progress(f"the dataset has no {name}, so the windows are found in the images' repositories")
        return None

    def fetch(self, name: str, *, overwrite: bool) -> Fetched:
        """As `get`, but a checkout of XRepoTest also gets a copy."""
        if self._checkout is None:
            return self._download(name)
        local = _in_checkout(self._checkout, name)
        if overwrite or not local.is_file():
            fetched = self._download(name)
            write_atomically(local, [fetched.path.read_bytes()])
            origins = read_json(self._checkout / _ORIGINS)
            noted = {**fetched.origin(), "sha256": _sha256(local)}
            write_json(self._checkout / _ORIGINS, {**origins, "format_version": 1, name: noted})
        return self.get(name)

    def _download(self, name: str) -> Fetched:
        path = self._dataset.file(name)
        origin: dict[str, str | None] = {"dataset": self._dataset.repository, "revision": self._dataset.revision}
        return Fetched(path, lambda: origin)


def official_files(progress: Callable[[str], None]) -> OfficialFiles:
    return OfficialFiles(lambda: Dataset(progress), progress)


def official_tasks(context: LoadingContext) -> TaskSet:
    """Unless the user names a folder for them, the repositories are those in the official images."""
    check_languages(context.settings.lang)
    files = official_files(context.progress)
    fetched = {language: files.get(base_file(language)) for language in context.settings.lang or LANGUAGES}
    found = tasks_in_files(context, [each.path for each in fetched.values()], in_image=True)
    return replace(found, name=NAME, origin=lambda language: fetched[language].origin())


def _noted_origin(checkout: Path, name: str) -> dict[str, str | None]:
    noted = read_json(checkout / _ORIGINS).get(name, {})
    known = noted if noted.get("sha256") == _sha256(_in_checkout(checkout, name)) else {}
    return {"dataset": known.get("dataset"), "revision": known.get("revision")}


def _in_checkout(checkout: Path, name: str) -> Path:
    remote = PurePosixPath(name)
    return checkout / _FOLDER_IN_CHECKOUT[remote.parent.name] / remote.name


def _sha256(path: Path) -> str:
    hashed = hashlib.sha256()
    with path.open("rb") as lines:
        for line in lines:
            hashed.update(line)
    return hashed.hexdigest()
