from contextlib import closing

import docker
import pytest

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging
from tests.support import tools
from tests.support.cases import write_jsonl
from tests.support.hub import Hub


@pytest.fixture(scope="session")
def calculator():
    """Its program. Our Python image stands in for its own, under the name that TestSuiteBench would give that."""
    provider, language = providers.choose(Judging(sandbox="docker"), print), Registry([]).language
    provider.toolchain(python := SandboxSpec(language("python")))
    with closing(docker.from_env()) as client:
        name = f"{tools.OWNER}/{tools.TASK.replace('__', '_1776_')}"
        assert client.images.get(provider.describe(python)).tag(name, "task_cleanroom")
    with closing(provider.open(SandboxSpec(language("rust"), "calc"), 0)) as sandbox:
        sandbox.write({f"{sandbox.paths.repo}/calc.c": (tools.FIXTURES / "calc.c").read_bytes()})
        assert sandbox.build("cc -o calc calc.c").ok
        return sandbox.read(f"{sandbox.paths.repo}/calc")


@pytest.fixture
def hub(project):
    with closing(Hub()) as server:
        server.serve_to(project)
        yield server


@pytest.fixture
def calc(project, hub, calculator):
    """Gives the arguments of a run on the calculator, with one sample for each reply."""
    tools.write_checkout(project)
    for name, files in tools.datasets(calculator).items():
        hub.publish(files, name)
    project.environment["PROGRAMBENCH_DOCKER_ORG"] = tools.OWNER

    def arguments(*replies, benchmark="suite"):
        write_jsonl(project.folder / "answers.jsonl", [{"task_id": tools.TASK, "response": list(replies)}])
        replayed = ["--xrepotest-model=replay:answers.jsonl", f"--xrepotest-samples={len(replies)}"] * bool(replies)
        usual = ["--xrepotest-tasks=checkout", "--xrepotest-cache=cache", "--lang=other", "--junitxml=junit.xml"]
        return [f"--xrepotest-benchmark={benchmark}", *usual, *replayed]

    return arguments
