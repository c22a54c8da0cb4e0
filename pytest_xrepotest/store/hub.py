"""Files of a dataset on the Hugging Face Hub, all from one revision."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import read_json, write_json

_DEFAULT_REPOSITORY = "solis-soict/xrepotest"
_FORMAT_VERSION = 1


class Dataset:
    """The first download pins a commit. It stays, so that a later file cannot come from other tasks."""

    def __init__(
        self,
        progress: Callable[[str], None],
        repository: str | None = None,
        revision: str | None = None,
        *,
        force: bool = False,
    ) -> None:
        # Imported here, as most runs never need it.
        from huggingface_hub import constants

        self._progress = progress
        self._force = force
        # Beside the hub's own cache, whose content it describes.
        self._pins_file = Path(constants.HF_HUB_CACHE) / f"xrepotest-{digest(constants.ENDPOINT)[:8]}.json"
        self._pins = {"format_version": _FORMAT_VERSION, "commits": {}, **read_json(self._pins_file)}
        if repository:
            self._pins["repository"] = repository
        chosen = repository or os.environ.get("XREPOTEST_HF_REPO") or self._pins.get("repository")
        self.repository = str(chosen or _DEFAULT_REPOSITORY)
        self.revision = str(revision or (None if force else self._pins["commits"].get(self.repository)) or "main")

    def file(self, name: str) -> Path:
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.repository, name, revision=self.revision, repo_type="dataset")
            if not isinstance(cached, str) or self._force or not re.fullmatch("[0-9a-f]{40}", self.revision):
                self._progress(f"fetching {name} from {self.repository}")
                cached = hf_hub_download(
                    self.repository, name, repo_type="dataset", revision=self.revision, force_download=self._force
                )
        # Which HTTP library's errors come through depends on the client's version.
        except Exception as error:
            cause = "HF_HUB_OFFLINE is set and it is not in the cache" if constants.HF_HUB_OFFLINE else _cause(error)
            raise UsageError(f"cannot fetch {name} from the dataset {self.repository}: {cause}") from error
        path = Path(cached)
        # The client keeps each file under snapshots/<commit>/.
        self.revision = path.parents[name.count("/")].name
        self._pins["commits"][self.repository] = self.revision
        if self._pins != read_json(self._pins_file):
            write_json(self._pins_file, self._pins)
        return path


def _cause(error: Exception) -> str:
    return {
        "RepositoryNotFoundError": "it does not exist, or is private; check the name and HF_TOKEN",
        "GatedRepoError": "it is gated; accept its terms and set HF_TOKEN",
        "RevisionNotFoundError": "it has no such revision; `xrepotest fetch --force` takes the newest",
        "RemoteEntryNotFoundError": "it has no such file",
        "EntryNotFoundError": "it has no such file",
        "LocalEntryNotFoundError": f"the hub does not answer ({error.__cause__})",
    }.get(type(error).__name__, " ".join(str(error).split()))
