"""Which image and variables a repository's tests run with."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task
from pytest_xrepotest.settings import Judging

#: Where XRepoTest's images keep their repositories.
IMAGE_REPOSITORIES = "/app/repo_data"
_OFFICIAL_IMAGES = "dungxg502/xrepotest-{lang}:latest"


@dataclass(frozen=True)
class Site:
    language: Language
    repository: str = ""
    #: The repository comes with the image, rather than from the user's machine.
    in_image: bool = False

    @classmethod
    def of(cls, language: Language, task: Task) -> "Site":
        return cls(language, task.repository, task.repository_in_image)

    def image(self, settings: Judging) -> str | None:
        """None stands for the image that we build."""
        chosen = [settings.image[scope] for scope in self._scopes() if scope in settings.image]
        if chosen or not self.in_image:
            return chosen[-1] if chosen else None
        return (os.environ.get("XREPOTEST_OFFICIAL_IMAGES") or _OFFICIAL_IMAGES).replace("{lang}", self.language.name)

    def variables(self, settings: Judging) -> Mapping[str, str]:
        return {name: value for scope in self._scopes() for name, value in settings.env.get(scope, {}).items()}

    def _scopes(self) -> tuple[str, str]:
        """The narrower one last."""
        return self.language.name, f"{self.language.name}/{self.repository.lower()}"
