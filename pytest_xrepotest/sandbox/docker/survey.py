"""Images that others made, such as XRepoTest's: pulled on demand, and looked into once."""

from pathlib import PurePosixPath

import docker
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
        """XRepoTest spells some names in two ways."""
        in_any_case = (name for name in sorted(self.repositories) if name.lower() == repository.lower())
        return repository if repository in self.repositories else next(in_any_case, None)


def survey(client: docker.APIClient, image: Image, language: Language, allowed: Limits) -> Survey:
    cache, key = FolderCache(user_cache()), digest(image.id, language.dependency_folders)
    if kept := cache.get("images", key):
        return Survey.model_validate_json(kept)
    sandbox = ContainerSandbox(client, image.id, "survey", 0, allowed)
    try:
        sizes = (line.split("\t", 1) for line in sandbox.as_root("sizes", IMAGE_REPOSITORIES).splitlines())
        found = Survey(
            repositories={PurePosixPath(folder).name: 1024 * int(kib) for kib, folder in sizes},
            closed_folders=sandbox.as_root("closed", *language.dependency_folders).splitlines(),
        )
    finally:
        sandbox.close()
    cache.put("images", key, found.model_dump_json())
    return found


def runnable(images: Images, image: Image, found: Survey) -> Image:
    """The image itself, or a thin layer on it where tests could not read its dependencies."""
    return images.opened(image, found.closed_folders) if found.closed_folders else image
