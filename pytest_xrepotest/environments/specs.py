"""Decides which image and which layer a repository's sandbox gets."""

import fnmatch
import hashlib
import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_xrepotest.environments.origins import Origin, own_setup
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Language, Supplement
from pytest_xrepotest.sandbox.spec import INSTALL_SCRIPT, Layer, SandboxSpec
from pytest_xrepotest.store.archives import tree_of, unpack_files
from pytest_xrepotest.store.digests import digest

_PYTHON_PACKAGES = Supplement(
    "the tests' Python packages", Path(__file__).with_name("add-python-packages.sh"), r"PIP_(\w*INDEX_URL|TRUSTED_HOST)"
)


def spec_for(language: Language, repository: Repository) -> SandboxSpec:
    name, origin, layer = repository.name, repository.origin, None
    if repository.archive is None:
        layer = _supplement(language.supplement) if language.supplement else None
        return SandboxSpec(language, name, in_image=True, layer=layer)
    if origin.image and origin.python_packages:
        layer = _supplement(_PYTHON_PACKAGES, *origin.python_packages)
    elif not origin.image and not origin.at_workspace:
        layer = _dependencies(language, name, origin, repository.archive)
    return SandboxSpec(language, name, layer=layer, own_image=origin.image, at_workspace=origin.at_workspace)


def _dependencies(language: Language, name: str, origin: Origin, archive: Callable[[], bytes]) -> Layer | None:
    files = unpack_files(archive())
    setup = origin.setup or own_setup(files, name)
    steps = [shlex.join(["install-packages", *setup.packages])] if setup.packages else []
    steps += setup.before_install
    patterns = [*map(fnmatch.translate, setup.watch)]
    installer = language.installer
    layer = Layer(variables=setup.env, host_variables=installer.host_variables if installer else "", archive=archive)
    if installer and setup.install and (projects := installer.projects(files, partial(_is_wanted, origin.subfolder))):
        steps.append(shlex.join([INSTALL_SCRIPT, *projects]))
        patterns.append(f".*({installer.manifests})")
        layer = replace(layer, script=installer.script.read_bytes(), variables={**installer.variables, **setup.env})
        if folder := installer.companions:
            layer = replace(layer, companions={f"{folder.name}/{path}": text for path, text in tree_of(folder).items()})
    steps += setup.after_install
    watched = (path for path in files if any(re.fullmatch(pattern, path) for pattern in patterns))
    manifests = digest({path: hashlib.sha256(files[path]).hexdigest() for path in watched})
    return replace(layer, steps=tuple(steps), manifests=manifests) if steps or setup.env else None


def _supplement(supplement: Supplement, *arguments: str) -> Layer:
    steps, script = (shlex.join([INSTALL_SCRIPT, *arguments]),), supplement.script.read_bytes()
    return Layer(steps, script, host_variables=supplement.host_variables, supplement=supplement.name)


def _is_wanted(subfolder: str, project: str) -> bool:
    """Whether a project holds the crawled subfolder, or lies inside it and is no test or example."""
    if project == "." or f"{subfolder}/".startswith(f"{project}/"):
        return True
    return (not subfolder or project.startswith(f"{subfolder}/")) and role_of(f"{project}/", None, subfolder) == "code"
