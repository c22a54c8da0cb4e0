"""Files of a dataset on the Hugging Face Hub, all from one revision."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import read_json, write_json

_DEFAULT_REPOSITORY = "solis-soict/xrepotest"
_FORMAT_VERSION = 1
_COMMIT = re.compile("[0-9a-f]{40}")
_PINNING = threading.Lock()


class NoSuchFile(UsageError):
    """The dataset is there, and lacks the file."""


class Dataset:
    """The first download pins a commit. It stays, so that a later file cannot come from other tasks."""

    def __init__(
        self,
        progress: Callable[[str], None],
        repository: str | None = None,
        revision: str | None = None,
        *,
        force: bool = False,
        remembered: bool = True,
    ) -> None:
        """A `remembered` repository and revision become the default of later runs."""
        # Imported here, as most runs never need it.
        from huggingface_hub import constants

        self._progress = progress
        self._force = force
        # Beside the hub's own cache, whose content it describes.
        self._pins_file = Path(constants.HF_HUB_CACHE) / f"xrepotest-{digest(constants.ENDPOINT)[:8]}.json"
        self._new_default = {"repository": repository} if repository and remembered else {}
        self._pins_commit = remembered or not revision
        pins = self._pins()
        chosen = repository or os.environ.get("XREPOTEST_HF_REPO") or pins.get("repository")
        self.repository = str(chosen or _DEFAULT_REPOSITORY)
        self.revision = str(revision or (None if force else pins["commits"].get(self.repository)) or "main")

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        with self._faults(name):
            cached = try_to_load_from_cache(self.repository, name, revision=self.revision, repo_type="dataset")
            is_settled = not self._force and _COMMIT.fullmatch(self.revision)
            # The client's cache also remembers which files a commit lacks.
            if is_settled and cached is not None and not isinstance(cached, str):
                raise EntryNotFoundError(name)
            if not isinstance(cached, str) or not is_settled:
                self._progress(f"fetching {name} from {self.repository}")
                cached = hf_hub_download(
                    self.repository, name, repo_type="dataset", revision=self.revision, force_download=self._force
                )
        path = Path(cached)
        # The client keeps each file under snapshots/<commit>/.
        self._pin(path.parents[name.count("/")].name)
        return path

    def checked_file(self, name: str) -> Path:
        """The client names a file's copy by the hash that the hub gave, but compares only the size."""
        path = self.file(name)
        blob = path.parent / path.readlink() if path.is_symlink() else None
        if blob and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", blob.name):
            content = path.read_bytes()
            as_git_does = hashlib.sha1(b"blob %d\0%s" % (len(content), content)) if len(blob.name) == 40 else None
            if (as_git_does or hashlib.sha256(content)).hexdigest() != blob.name:
                for each in (blob.resolve(), blob, path):
                    each.unlink(missing_ok=True)
                raise UsageError(f"{name} from the dataset {self.repository} does not match its hash; it was removed")
        return path

    def commit(self, name: str) -> str:
        """The one that all files come from, found without a download. `name` is any file of the dataset."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        if not _COMMIT.fullmatch(self.revision):
            url = hf_hub_url(self.repository, name, repo_type="dataset", revision=self.revision)
            with self._faults(name):
                found = get_hf_file_metadata(url).commit_hash
            self._pin(found or self.revision)
        return self.revision

    def _pins(self) -> dict[str, Any]:
        return {"format_version": _FORMAT_VERSION, "commits": {}, **read_json(self._pins_file)}

    def _pin(self, commit: str) -> None:
        self.revision = commit
        with _PINNING:
            pins = {**self._pins(), **self._new_default}
            pins["commits"][self.repository] = commit
            if self._pins_commit and pins != read_json(self._pins_file):
                write_json(self._pins_file, pins)

    @contextmanager
    def _faults(self, name: str) -> Iterator[None]:
        from huggingface_hub import constants

        try:
            yield
        # Which HTTP library's errors come through depends on the client's version.
        except Exception as error:
            if type(error).__name__ in ("EntryNotFoundError", "RemoteEntryNotFoundError"):
                raise NoSuchFile(
                    f"cannot fetch {name} from the dataset {self.repository}: it has no such file"
                ) from error
            cause = "HF_HUB_OFFLINE is set and it is not in the cache" if constants.HF_HUB_OFFLINE else _cause(error)
            raise UsageError(f"cannot fetch {name} from the dataset {self.repository}: {cause}") from error


def _cause(error: Exception) -> str:
    return {
        "RepositoryNotFoundError": "it does not exist, or is private; check the name and HF_TOKEN",
        "GatedRepoError": "it is gated; accept its terms and set HF_TOKEN",
        "RevisionNotFoundError": "it has no such revision; `xrepotest fetch --force` takes the newest",
        "LocalEntryNotFoundError": f"the hub does not answer ({error.__cause__})",
    }.get(type(error).__name__, " ".join(str(error).split()))
