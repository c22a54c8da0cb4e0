import json

import pytest

# The two languages that start fastest.
QUICK = ("--lang=php,ruby",)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_the_empty_model_passes_no_starter_task(project):
    ended = project.run("--xrepotest-model=empty", "--xrepotest-cache=off", "--tb=no", "-rN", *QUICK, bare=True)
    summaries = [json.loads(file.read_text()) for file in sorted(project.folder.rglob("summary.json"))]
    assert ended.status == pytest.ExitCode.TESTS_FAILED
    assert [summary["language"] for summary in summaries] == ["php", "ruby"]
    assert all(summary["outcomes"] == {"no_code": summary["suite"]["tasks"]} for summary in summaries)


def test_tasks_are_listed_with_no_engine_and_no_download(project):
    project.environment.update(
        DOCKER_HOST=f"unix://{project.folder}/none.sock", XREPOTEST_HOME=str(project.folder / "home")
    )
    ended = project.run(
        "--xrepotest-model=gpt-4o", "--lang=Go,RUST", "--lang", "php", "--collect-only", "-q", bare=True
    )
    listed = {line.partition("[")[2].partition("-")[0] for line in ended.output.splitlines() if "::" in line}
    assert (ended.status, listed) == (0, {"go", "rust", "php"})
    assert not (project.folder / "home").exists()
