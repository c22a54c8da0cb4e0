"""The local sandbox on the host's own toolchains, and misbehaving tests from end to end in both sandboxes."""

import pytest

from pytest_xrepotest import Judge, Outcome, load_tasks
from tests.support.cases import cases_of, check_verdict
from tests.support.needs import require_on_host
from tests.support.project import spec

HOST_PROGRAMS = {"php": ("php", "phpunit", "composer"), "ruby": ("ruby", "rspec")}


@pytest.mark.slow
@pytest.mark.parametrize("language", HOST_PROGRAMS)
def test_the_contract_cases_get_the_same_verdicts(judges, task_for, language):
    require_on_host(*HOST_PROGRAMS[language])
    for case in cases_of(language, "cases.toml"):
        judge = judges(sandbox="local", mutation="mutation" in case, timeout=4)
        verdict = judge.judge(task_for(language, case), case["reply"])
        check_verdict(case, verdict)
        low, high = case.get("mutation", (0, 0))
        assert low <= verdict.mutation_score / 100 <= high


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [pytest.param("docker", marks=pytest.mark.docker), "local"])
@pytest.mark.exhaustive("docker")
def test_a_misbehaving_test_gets_its_outcome_and_spares_the_next(project, sandbox):
    if sandbox == "local":
        require_on_host(*HOST_PROGRAMS["ruby"])
    task = load_tasks(project.folder / "tasks.jsonl", repos=project.folder / "repos")[0]
    outcomes = {
        'trap("TERM") {}; sleep': "timeout",
        'loop { puts "x" * 100_000 }': "timeout",
        "loop { fork { sleep } }": "timeout",
        'spawn("sleep 1000")': "passed",
        'kept = Array.new(90) { "x" * 10_000_000 }; sleep': "crashed",
        'File.open("/tmp/fill", "w") { |file| loop { file.write("x" * 10_000_000) } }': "failed",
    }
    with Judge(sandbox=sandbox, timeout=5, memory=700) as judge:
        for misbehaviour, outcome in outcomes.items():
            verdict = judge.judge(task, spec(0, before=f'puts "began"; $stdout.flush; {misbehaviour}'))
            assert (verdict.outcome.value, "began" in verdict.log) == (outcome, True), misbehaviour
            assert judge.judge(task, spec(0)).outcome is Outcome.PASSED


def test_it_stands_in_for_a_missing_engine(project):
    require_on_host(*HOST_PROGRAMS["ruby"])
    project.environment["DOCKER_HOST"] = f"unix://{project.folder}/none.sock"
    ended = project.run(project.replay(spec(0), spec(1), spec(2)), "-n2")
    assert (ended.status, project.summary()["sandbox"], "warning" in ended.output) == (0, "local", False)


def test_without_bubblewrap_it_runs_only_by_name_and_warns(project):
    require_on_host(*HOST_PROGRAMS["ruby"])
    project.write("bin/bwrap", "#!/bin/sh\necho no user namespaces >&2\nexit 1\n").chmod(0o755)
    project.environment["PATH"] = f"{project.folder}/bin:{project.environment['PATH']}"
    project.environment["DOCKER_HOST"] = f"unix://{project.folder}/none.sock"
    model = project.replay(spec(0, before='File.write("lib/sums.rb", "")'), spec(1), spec(2))
    assert project.run(model).status == pytest.ExitCode.USAGE_ERROR
    ended = project.run(model, "--xrepotest-sandbox=local")
    assert "warning: bubblewrap does not work here (no user namespaces)" in ended.output
    assert project.outcomes() == {0: "tampered", 1: "passed", 2: "passed"}
