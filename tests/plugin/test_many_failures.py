"""A run with very many failures prints few of them, keeps them all, and holds none of their texts in memory."""

import shutil

import pytest

from tests.support import crowd

pytestmark = pytest.mark.docker
COUNT = 130


@pytest.fixture
def crowded(project):
    project.write_tasks(COUNT)
    shutil.copy(crowd.__file__, project.folder / "conftest.py")
    # pytest prints whole messages in its short summary there.
    project.environment["CI"] = "true"
    return lambda *arguments: project.run("--xrepotest-model=wordy", *arguments)


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_the_terminal_shows_ten_in_full_and_the_files_keep_all(project, crowded, workers):
    project.write("test_own.py", "def test_own():\n    assert 'left' == 'right'\n")
    ended = crowded(workers, "test_own.py", "--junitxml=junit.xml", "--xrepotest-html=report.html")
    in_full, _, in_brief = ended.output.partition("short test summary info")
    assert (in_full.count("the end of log"), "assert 'left' == 'right'" in in_full) == (10, True)
    assert f"{COUNT - 10} more are shown only in brief" in in_full
    assert (in_brief.count("failed: 1 of 1 tests failed"), in_brief.count("the end of log")) == (COUNT, 10)
    assert f"{COUNT + 1} failed" in in_brief
    cases, page = project.junit(), project.report()
    assert len(cases) == COUNT + 1
    for number in range(COUNT):
        case = cases[f"test_task[ruby-{number}-sums-add_{number}]"]
        assert (case["outcome"], case["failure"].endswith(f"größer\nthe end of log {number}.")) == ("failed", True)
        assert f"the end of log {number}." in page


def test_very_verbose_shows_all(crowded):
    assert crowded("-vv", "-rN", "--xrepotest-limit=12").output.count("the end of log") == 12
