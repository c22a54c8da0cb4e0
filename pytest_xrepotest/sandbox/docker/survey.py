"""Finds out what an image of someone else's holds, such as XRepoTest's, and adapts it to the sandbox."""

from contextlib import closing
from pathlib import PurePosixPath

from pydantic import BaseModel

from pytest_xrepotest.protocols import Language
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.images import Image, Images
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.sandbox.spec import IMAGE_REPOSITORIES
from pytest_xrepotest.store.cache import FolderCache
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import user_cache


class Survey(BaseModel):
    #: The size of each repository in the image, in bytes, by its folder's name.
    repositories: dict[str, int]
    #: The language's dependency folders that only root can read.
    closed_folders: list[str]

    def folder_of(self, repository: str) -> str | None:
        """XRepoTest's tasks and images do not always agree on a name's letter case."""
        in_any_case = (name for name in sorted(self.repositories) if name.lower() == repository.lower())
        return repository if repository in self.repositories else next(in_any_case, None)


def adapt(images: Images, image: Image, language: Language, allowed: Limits) -> tuple[Image, Survey]:
    """Add thin layers, so that tests can read the image's dependencies but not its repositories."""
    cache, key = FolderCache(user_cache()), digest(image.id, language.dependency_folders)
    if kept := cache.get("images", key):
        found = Survey.model_validate_json(kept)
    else:
        with closing(ContainerSandbox(images.client, image.id, "survey", 0, allowed)) as sandbox:
            sizes = (line.split("\t", 1) for line in sandbox.as_root("sizes", IMAGE_REPOSITORIES).splitlines())
            found = Survey(
                repositories={PurePosixPath(folder).name: 1024 * int(kib) for kib, folder in sizes},
                closed_folders=sandbox.as_root("closed", *language.dependency_folders).splitlines(),
            )
        cache.put("images", key, found.model_dump_json())
    if found.closed_folders:
        image = images.derived("opened", IMAGE=image.id, FOLDERS=" ".join(found.closed_folders))
    if found.repositories:
        image = images.derived("hidden", IMAGE=image.id, FOLDER=IMAGE_REPOSITORIES)
    return image, found
