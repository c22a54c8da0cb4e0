"""Decides what a repository's image layer holds, and what tells it from every other."""

import fnmatch
import hashlib
import re
import shlex
import threading
from functools import cache, partial
from pathlib import Path

from pytest_xrepotest.environments.origins import Origin, origin_of, own_setup
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Language, Repositories, Supplement
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.spec import INSTALL_SCRIPT, Layer, SandboxSpec
from pytest_xrepotest.store.archives import pack_files, pack_folder, unpack_files
from pytest_xrepotest.store.digests import digest

_PYTHON_PACKAGES = Supplement(
    "the tests' Python packages", Path(__file__).with_name("add-python-packages.sh"), r"PIP_(\w*INDEX_URL|TRUSTED_HOST)"
)


class SandboxSpecs:
    def __init__(self, repositories: Repositories) -> None:
        self._repositories = repositories
        self._lock = threading.Lock()
        self._known: dict[tuple[str, ...], SandboxSpec] = {}

    def of(self, language: Language, task: Task) -> SandboxSpec:
        if task.repository_in_image:
            return SandboxSpec(language, task.repository, in_image=True, layer=_supplementary(language.supplement))
        origin = origin_of(task)
        if origin.image or origin.at_workspace:
            packages = origin.python_packages if origin.image else ()
            layer = _supplementary(_PYTHON_PACKAGES, *packages) if packages else None
            return SandboxSpec(
                language, task.repository, layer=layer, own_image=origin.image, at_workspace=origin.at_workspace
            )
        key = (language.name, task.repository, self._repositories.digest(task), origin.subfolder, repr(origin.setup))
        with self._lock:
            if key not in self._known:
                self._known[key] = SandboxSpec(language, task.repository, layer=self._layer(language, task, origin))
            return self._known[key]

    def _layer(self, language: Language, task: Task, origin: Origin) -> Layer | None:
        files = unpack_files(self._repositories.archive(task))
        setup = origin.setup or own_setup(files, task.repository)
        installer = language.installer if setup.install else None
        projects = installer.projects(files, partial(_is_wanted, origin.subfolder)) if installer else ()
        installer = installer if projects else None
        steps = [
            *([shlex.join(["install-packages", *setup.packages])] if setup.packages else []),
            *setup.before_install,
            *([shlex.join([INSTALL_SCRIPT, *projects])] if projects else []),
            *setup.after_install,
        ]
        if not steps and not setup.env:
            return None
        patterns = [*map(fnmatch.translate, setup.watch), *([f".*({installer.manifests})"] if installer else [])]
        watched = (path for path in files if any(re.fullmatch(pattern, path) for pattern in patterns))
        return Layer(
            manifests=digest({path: hashlib.sha256(files[path]).hexdigest() for path in watched}),
            steps=tuple(steps),
            script=installer.script.read_bytes() if installer else b"",
            variables={**(installer.variables if installer else {}), **setup.env},
            host_variables=language.installer.host_variables if language.installer else "",
            archive=partial(self._repositories.archive, task),
            companions=_files_of(installer.companions) if installer and installer.companions else {},
        )


@cache
def _supplementary(supplement: Supplement | None, *arguments: str) -> Layer | None:
    if supplement is None:
        return None
    return Layer(
        manifests="",
        steps=(shlex.join([INSTALL_SCRIPT, *arguments]),),
        script=supplement.script.read_bytes(),
        variables={},
        host_variables=supplement.host_variables,
        archive=partial(pack_files, {}),
        supplement=supplement.name,
    )


def _files_of(folder: Path) -> dict[str, bytes]:
    return {f"{folder.name}/{path}": content for path, content in unpack_files(pack_folder(folder)).items()}


def _is_wanted(subfolder: str, project: str) -> bool:
    """A project that holds the subfolder, or one inside it that is no test or example."""
    if project == "." or f"{subfolder}/".startswith(f"{project}/"):
        return True
    return (not subfolder or project.startswith(f"{subfolder}/")) and role_of(f"{project}/", None, subfolder) == "code"
