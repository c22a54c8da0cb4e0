"""Shards, remote workers and the matrix each give the summary of a single run."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.store.folders import user_cache
from tests.support import cluster
from tests.support.cases import read_jsonl
from tests.support.engine import Relay
from tests.support.project import Project, finish, free_port, spec, wait_until

pytestmark = [pytest.mark.docker, pytest.mark.xdist_group("machines")]
TASKS = 9
PRICES = ("--xrepotest-input-price=1000", "--xrepotest-output-price=1000")


def reply(request, before=""):
    number = int(re.search(r"tests for `add_(\d+)`", request.prompt)[1])
    return spec(number, expected=99 if number % 4 == 1 else None, before=before)


@pytest.fixture
def single(project, served, endpoint):
    """The summary of one plain run."""
    project.write_tasks(TASKS)
    endpoint.respond = reply
    project.run(served, *PRICES, "--xrepotest-out=single", "--xrepotest-html=single/report.html")
    assert "Content-Security-Policy" in (project.folder / "single/report.html").read_text()
    return project.summary("single")


@pytest.mark.exhaustive
def test_three_shards_merge_into_a_single_run_and_a_missing_or_foreign_one_is_named(project, served, single):
    for number in (1, 2, 3):
        project.run(
            served,
            *PRICES,
            f"--xrepotest-shard={number}/3",
            f"--xrepotest-out=parts/{number}",
            f"--junitxml=parts/{number}/junit.xml",
        )
        assert len(project.rows(f"parts/{number}")) == 3
    assert "fail-under: met" in project.command("merge parts --out whole --fail-under test_pass_rate=77")
    assert (project.summary("whole"), project.rows("whole")) == (single, project.rows("single"))
    for name in ("prompts_responses.jsonl", "prompts.jsonl", "processed.jsonl"):
        assert read_jsonl(next((project.folder / "whole").rglob(name))) == read_jsonl(
            next((project.folder / "single").rglob(name))
        )
    assert (
        sorted(case["outcome"] for case in project.junit("whole/junit.xml").values()) == ["failed"] * 2 + ["passed"] * 7
    )

    assert "shard 2/3 is missing" in project.command(
        "merge parts/1 parts/3 --out partial --fail-under test_pass_rate=0", 1
    )
    project.result_file("detailed_results.jsonl", "parts/3").unlink()
    assert "parts/3 lacks 3 of its 3 ruby tasks" in project.command("merge parts --out partial", 1)
    shutil.copytree(project.folder / "parts/1", project.folder / "again")
    assert re.search(r"shard 1/3 in \S+again is also in", project.command("merge parts again --out none", 2))
    project.run(served, *PRICES, "--xrepotest-shard=2/3", "--xrepotest-out=parts/2", "--xrepotest-timeout=30")
    assert re.search(r"shard 2/3 in .* differs from .* in ruby's timeout", project.command("merge parts --out none", 2))
    assert not (project.folder / "none").exists()


class Machine:
    """A socket worker with a folder, a cache and an address for Docker of its own, and no endpoint."""

    def __init__(self, folder, environment):
        self.address = f"127.0.0.1:{free_port()}"
        self.engine, self.folder = Relay(), folder
        folder.mkdir()
        own = {
            **environment,
            "XREPOTEST_HOME": str(folder / "home"),
            "DOCKER_HOST": self.engine.url,
            "OPENAI_BASE_URL": "",
        }
        command = [sys.executable, "-u", "-m", "execnet.script.socketserver", self.address]
        self.process = subprocess.Popen(command, cwd=folder, env=own, stdout=subprocess.PIPE, start_new_session=True)
        assert b"Accept" in self.process.stdout.readline()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


@pytest.mark.parametrize("one_is_killed", [False, True])
@pytest.mark.exhaustive(False)
def test_two_socket_workers(project, served, endpoint, single, tmp_path_factory, one_is_killed):
    machines = [Machine(tmp_path_factory.mktemp("machine") / "work", project.environment) for _ in range(2)]
    endpoint.respond = lambda request: reply(request, before="sleep 0.5")
    try:
        workers = (f"--tx=socket={machine.address}" for machine in machines)
        run = project.start(served, *PRICES, "--dist=load", *workers, "--xrepotest-cache=off", "--junitxml=junit.xml")
        if one_is_killed:
            wait_until(lambda: machines[1].engine.containers_created, "the second worker judges")
            machines[1].kill()
        ended = finish(run)
    finally:
        for machine in machines:
            machine.kill()
            machine.engine.close()
    assert (ended.status, project.summary(), len(project.junit())) == (1, single, TASKS)
    assert [machine.engine.containers_created for machine in machines] == [1, 1]
    assert not any(list(machine.folder.rglob("*.jsonl")) for machine in machines)


@pytest.mark.exhaustive
@pytest.mark.needs("sshd", "ssh", "apptainer")
def test_ssh_workers_judge_with_apptainer(project, served, single, tmp_path_factory):
    project.command("images export tasks.jsonl --repos repos")
    project.environment["DOCKER_HOST"] = f"unix://{project.folder}/none.sock"
    far = tmp_path_factory.mktemp("node")
    with cluster.sshd(far, shutil.which("sshd")) as settings:
        variables = f"env:PATH={os.environ['PATH']}//env:XREPOTEST_HOME={user_cache()}"
        workers = f"--tx=2*ssh=-F {settings} node//python={sys.executable}//chdir={far}/work//{variables}"
        ended = project.run(
            served, *PRICES, "--dist=load", workers, "--xrepotest-sandbox=apptainer", "--xrepotest-cache=off"
        )
    assert (ended.status, rates(project.summary())) == (1, rates(single))


@pytest.mark.exhaustive
@pytest.mark.needs("munged", "slurmctld", "slurmd", "sbatch", "apptainer")
def test_the_slurm_array_of_the_docs_merges_into_a_single_run(project, served, single, pytestconfig):
    project.command("images export tasks.jsonl --repos repos")
    options = (
        "--xrepotest-tasks=tasks.jsonl",
        "--xrepotest-repos=repos",
        "--xrepotest-cache=off",
        "--xrepotest-no-mutation",
    )
    with cluster.slurm() as variables:
        variables |= {"DOCKER_HOST": "unix:///none", "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
        command = ["sbatch", "--wait", "--cpus-per-task=1", pytestconfig.rootpath / "examples/cluster/shards.sbatch"]
        subprocess.run(
            [*command, served, *PRICES, *options], cwd=project.folder, env=project.environment | variables, check=True
        )
    project.command("merge shards --out data")
    assert (rates(project.summary()), len(project.junit("data/junit.xml"))) == (rates(single), TASKS)


def rates(summary):
    """All of a summary but what names the sandbox."""
    return {key: value for key, value in summary.items() if key not in ("sandbox", "fingerprint")}


@pytest.mark.exhaustive
def test_a_worker_keeps_to_its_repositories(project, relay):
    records = []
    for name in "abcdef":
        own = Project(project.folder / name)
        (own.folder / "repos/sums").rename(project.folder / "repos" / name)
        listed = read_jsonl(own.folder / "tasks.jsonl")
        records += [
            {**each, "task_id": len(records) + at, "file_path": f"{name}/lib/sums.rb"} for at, each in enumerate(listed)
        ]
    project.write("tasks.jsonl", json.dumps(records))
    # The prompts look into each repository once. That is cached, so only the workers' containers are counted.
    project.command("prompts --lang ruby --tasks tasks.jsonl --repos repos --cache cache")
    project.environment["DOCKER_HOST"] = relay.url
    ended = project.run(project.replay(*(spec(at % 3) for at in range(18))), "-n2", "-v")
    # Whoever ends first takes over the other's last tasks, which can be of two repositories.
    assert (ended.status, "WorkStealing" in ended.output, relay.containers_created <= 8) == (0, True, True)


def test_a_matrix_is_forecast_run_resumed_and_reported(project, endpoint, monkeypatch, capsys):
    models = "".join(
        f'[[models]]\nmodel = "{name}"\napi_base = "{endpoint.url}"\n{more}\n'
        for name, more in (
            ("one", 'input_price = 0\noutput_price = 1000\napi_key_env = "ONE"'),
            ("two", "temperature = 0.5"),
        )
    )
    shared = 'tasks = "tasks.jsonl"\nrepos = "repos"\ncache = "cache"\nlanguages = ["Ruby"]\n'
    shared += 'modes = ["standard", "file_context"]\n'
    project.write("runs.toml", shared + models)
    project.environment["ONE"] = "key-of-one"
    assert "12 calls, for about 6.00 and those without prices" in project.command("matrix runs.toml --dry-run")
    assert endpoint.requests == []

    endpoint.respond = reply
    project.write("runs.toml", f"limit = 2\n{shared}{models}")
    project.command("matrix runs.toml")
    project.write("runs.toml", shared + models)
    assert "4 calls, for about 0.06" in project.command("matrix runs.toml --dry-run")
    project.command("matrix runs.toml --markdown board.md")
    sent = {(each.body["model"], each.body["temperature"], each.headers["authorization"]) for each in endpoint.requests}
    assert (len(endpoint.requests), sent) == (12, {("one", 0, "Bearer key-of-one"), ("two", 0.5, "Bearer EMPTY")})
    assert len(re.findall(r"\| (one|two) \(\w+\) \| 3 \| \*\*66.7", (project.folder / "board.md").read_text())) == 4
    assert (project.folder / "data/report.html").is_file()

    monkeypatch.setenv("ONE", "key")
    for mistake, message in (("temprature = 1", "model 2: unknown key 'temprature'"), (models, "one runs twice")):
        assert main(["matrix", str(project.write("runs.toml", f"{shared}{models}{mistake}"))]) == 2
        assert message in capsys.readouterr().err
