"""`xrepotest doctor`: what is missing for a run, and how to get it."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import Literal

from pytest_xrepotest.cli.common import add_languages, chosen_languages, show
from pytest_xrepotest.errors import XRepoTestError
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.sandbox.apptainer.provider import ApptainerProvider
from pytest_xrepotest.sandbox.docker.engine import connect, engine_faults
from pytest_xrepotest.sandbox.docker.images import Images, tag_for
from pytest_xrepotest.sandbox.exported import ExportFolder
from pytest_xrepotest.sandbox.local import bubblewrap
from pytest_xrepotest.sandbox.local.toolchain import find_toolchain
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging, Settings
from pytest_xrepotest.store.folders import user_cache

#: Only what is `missing` keeps a run from working.
_Finding = tuple[Literal["ok", "note", "missing"], str]
_ENOUGH_FREE_BYTES = 10**9


def declare(parser: argparse.ArgumentParser) -> None:
    add_languages(parser)


def run(parsed: argparse.Namespace) -> int:
    findings = [*_sandbox(chosen_languages(parsed)), _cache(), _endpoint()]
    for state, text in findings:
        show(f"{state:8} {text}")
    return int(any(state == "missing" for state, _ in findings))


def _sandbox(languages: Sequence[Language]) -> Iterator[_Finding]:
    try:
        client = connect()
        with engine_faults("asking for its version"):
            engine = client.version()
    except XRepoTestError as error:
        yield from _without_docker(str(error), languages)
        return
    if engine["Os"] != "linux":
        yield "missing", f"Docker runs {engine['Os']} containers; switch it to Linux containers"
    yield "ok", f"Docker {engine['Version']} on {engine['Os']}/{engine['Arch']}"
    for language in languages:
        tag = tag_for(language.name, language.recipe)
        if Images(client, show).find(tag):
            yield "ok", f"{language.title}: {tag}"
        else:
            yield "note", f"{language.title}: built on first use, or by `xrepotest images build --lang={language.name}`"


def _without_docker(cause: str, languages: Sequence[Language]) -> Iterator[_Finding]:
    if shutil.which("apptainer") and ExportFolder().path.is_dir():
        yield from _exported(languages)
        return
    fault = bubblewrap.fault()
    yield "missing" if fault else "note", f"{cause}; start it, or see https://docs.docker.com/engine/install/"
    if fault:
        yield "missing", f"{fault}; on Linux, the package `bubblewrap` can stand in for Docker"
        yield "note", "without both, only the model `reference` runs, on the starter tasks"
        return
    yield "ok", "bubblewrap: tests will run on this machine's toolchains"
    for language in languages:
        try:
            yield "ok", f"{language.title}: {find_toolchain(language).version}"
        except XRepoTestError as error:
            yield "missing", f"{error}; install that, or start Docker"


def _exported(languages: Sequence[Language]) -> Iterator[_Finding]:
    yield "note", "no Docker, but Apptainer and exported images: pass --xrepotest-sandbox=apptainer"
    provider = ApptainerProvider(Judging(), show)
    for language in languages:
        try:
            provider.toolchain(spec := SandboxSpec(language))
            yield "ok", f"{language.title}: {provider.describe(spec)}"
        except XRepoTestError as error:
            yield "missing", str(error)


def _cache() -> _Finding:
    folder = user_cache()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return "missing", f"cannot write in {folder} ({error.strerror}); XREPOTEST_HOME names another folder"
    free = shutil.disk_usage(folder).free
    return "ok" if free >= _ENOUGH_FREE_BYTES else "note", f"cache: {folder}, {free / 1e9:.1f} GB free"


def _endpoint() -> _Finding:
    if not (os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_KEY")):
        return "note", "no endpoint: for a real model, set OPENAI_API_KEY or OPENAI_BASE_URL. `reference` needs none"
    try:
        address = find_address(Settings(model="MODEL"))
    except XRepoTestError as error:
        return "missing", str(error)
    return "ok", f"endpoint: {address.public_url}, {'with' if address.key else 'without'} a key (not contacted)"
