"""XRepoTest's published dataset: its files, and where its own scripts keep them."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from pytest_xrepotest.store.digests import file_digest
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
    require_languages("the official task set", languages, LANGUAGES)


class OfficialFiles:
    def __init__(self, progress: Callable[[str], None], dataset: Dataset | None = None) -> None:
        self._progress = progress
        self._dataset = cache(lambda: dataset or Dataset(progress))
        self._checkout = original_checkout(Path.cwd())

    def get(self, name: str) -> Path:
        """In a checkout of XRepoTest, a file that is already there is used. Any other is fetched if need be."""
        if self._checkout and (local := _in_checkout(self._checkout, name)).is_file():
            return local
        return self._dataset().file(name)

    def origin(self, name: str) -> dict[str, str | None]:
        """The dataset and commit of a file that `get` gave. They are unknown if XRepoTest's own script fetched it."""
        if self._checkout and (local := _in_checkout(self._checkout, name)).is_file():
            noted = read_json(self._checkout / _ORIGINS).get(name, {})
            known = noted if noted.get("sha256") == file_digest(local) else {}
            return {"dataset": known.get("dataset"), "revision": known.get("revision")}
        return {"dataset": self._dataset().repository, "revision": self._dataset().revision}

    def if_published(self, name: str) -> Path | None:
        try:
            return self.get(name)
        except NoSuchFile:
            if not is_optional(name):
                raise
        self._progress(f"the dataset has no {name}, so the windows are found in the images' repositories")
        return None

    def fetch(self, name: str, *, overwrite: bool) -> Path:
        """As `get`, but a checkout of XRepoTest also gets a copy."""
        dataset = self._dataset()
        if self._checkout is None:
            return dataset.file(name)
        local = _in_checkout(self._checkout, name)
        if overwrite or not local.is_file():
            write_atomically(local, [dataset.file(name).read_bytes()])
            origins = read_json(self._checkout / _ORIGINS)
            noted = {"dataset": dataset.repository, "revision": dataset.revision, "sha256": file_digest(local)}
            write_json(self._checkout / _ORIGINS, {**origins, "format_version": 1, name: noted})
        return local


def official_tasks(context: LoadingContext) -> TaskSet:
    """Unless the user names a folder for them, the repositories are those in the official images."""
    check_languages(context.settings.lang)
    files = OfficialFiles(context.progress)
    paths = [files.get(base_file(language)) for language in dict.fromkeys(context.settings.lang or LANGUAGES)]
    found = tasks_in_files(context, paths, in_image=True)
    return replace(found, name=NAME, origin=cache(lambda language: files.origin(base_file(language))))


def _in_checkout(checkout: Path, name: str) -> Path:
    remote = PurePosixPath(name)
    return checkout / _FOLDER_IN_CHECKOUT[remote.parent.name] / remote.name
