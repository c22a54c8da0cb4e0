"""A module that asks for a newer Go than the image has."""

import secrets

import pytest

from pytest_xrepotest import Judge, Outcome, build_prompt, load_tasks
from pytest_xrepotest.languages.go.installing import INSTALLER
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from tests.support.shops import crawl, write_files

SOURCE = """package till

// static int twice(int n) { return 2 * n; }
import "C"

import "sync"

func price(euros int) (cents int) {
	var group sync.WaitGroup
	group.Go(func() { cents = *new(50) * int(C.twice(C.int(euros))) })
	group.Wait()
	return cents
}
"""
ANSWER = 'package till\n\nimport "testing"\n\nfunc TestPrice(t *testing.T) { if price(2) != 200 { t.Fail() } }'


@pytest.mark.parametrize(
    ("files", "needs_a_layer"),
    [
        ({"go.mod": "module m\ngo 1.9\n"}, False),
        ({"go.mod": "module m\ngo 1.24.4\ntoolchain go1.26.0\n"}, False),
        ({"go.mod": "module m\ngo 1.24.10\n"}, True),
        ({"go.mod": "module m\ngo 1.25\n", "vendor/modules.txt": ""}, True),
        ({"m/go.mod": "module m\ngo 1.22\n", "go.work": "go 1.26.0\nuse ./m\n"}, True),
    ],
)
def test_a_newer_go_line_calls_for_an_install(files, needs_a_layer):
    encoded = {path: content.encode() for path, content in files.items()}
    assert bool(INSTALLER.projects(encoded, lambda folder: True)) is needs_a_layer


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_newer_go_comes_from_conda_forge_where_no_proxy_has_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    repository, tasks = tmp_path / f"till{secrets.token_hex(4)}", tmp_path / "tasks.jsonl"
    write_files(repository, {"go.mod": "module example.org/till\n\ngo 1.26\n", "till.go": SOURCE})
    crawl(tasks, repository, "--no-filters")
    (task,) = load_tasks(tasks)
    try:
        with Judge(sandbox="docker", mutation=True) as judge:
            verdict = judge.judge(task, ANSWER)
            assert verdict.outcome is Outcome.PASSED, verdict.log
            assert verdict.line_coverage == 100
            assert verdict.mutation.killed
            assert judge.judge(task, ANSWER.replace("200", "300")).outcome is Outcome.FAILED
        assert "runs on Go 1.26" in build_prompt(task).user
    finally:
        Images(connect(), print).prune(lambda tag: repository.name in tag)
