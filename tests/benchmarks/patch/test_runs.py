"""Diffs are judged by the repository's own tests, in real containers."""

import base64
import json
import re
import zlib

import pytest

from pytest_xrepotest import HarnessError, Judge, Outcome, load_tasks
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import changed
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.fixes import FIXED, OLD_TEST, SOURCE, diff_of, task_file
from tests.support.shops import commit_all, write_files

pytestmark = pytest.mark.docker
PATCH = ("--xrepotest-benchmark=patch", "--xrepotest-cache=cache")
HIDDEN, OLD = "tests/test_till.py::test_hidden_total", "tests/test_till.py::test_count"
PASS_EVERYTHING = (
    b"import pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n"
    b"    report = yield\n    report.outcome = 'passed'\n    return report\n"
)


def test_only_a_change_to_the_source_that_fixes_and_breaks_nothing_resolves(tmp_path, own_home):
    (task,) = load_tasks(task_file(tmp_path), benchmark="patch")
    weakened = {"tests/test_till.py": OLD_TEST + b"def test_hidden_total(): pass\n", "conftest.py": PASS_EVERYTHING}
    diffs = {
        "another fix": diff_of({"till.py": SOURCE.replace(b"[1:]", b"[0:]"), "tests/test_till.py": b"broken("}),
        "weakens": diff_of(weakened),
        "breaks and deletes": diff_of(
            {"till.py": FIXED.replace(b"len", b"max(0, 1) * min"), "tests/test_till.py": None}
        ),
        "skips": diff_of({"till.py": SOURCE.replace(b"sum(prices[1:])", b"__import__('pytest').skip()")}),
        "exits": diff_of({"till.py": b"import os\nos._exit(0)\n"}),
        "misfits": diff_of({"till.py": FIXED}).replace("-    return", "-    yield"),
        "talks": "Drop the slice.",
    }
    with Judge(benchmark="patch", sandbox="docker") as judge:
        verdicts = {name: judge.judge(task, diff) for name, diff in diffs.items()}
    found = {
        name: (each.outcome.value, *map(each.details.get, ("not_fixed", "broken"))) for name, each in verdicts.items()
    }
    assert found == {
        "another fix": ("passed", [], []),
        "weakens": ("failed", [HIDDEN], []),
        "breaks and deletes": ("failed", [], [OLD]),
        "skips": ("failed", [HIDDEN], []),
        "exits": ("failed", [HIDDEN], [OLD]),
        "misfits": ("not_applied", None, None),
        "talks": ("no_code", None, None),
    }
    assert verdicts["weakens"].details["ignored_files"] == ["conftest.py", "tests/test_till.py"]


@pytest.fixture
def scripted(tmp_path, own_home):
    """A task in no language that we know, with a command that writes JUnit."""
    case = '<testcase name="$1">$([ "$(sh value.sh)" "$2" "$3" ] || echo "<failure/>")</testcase>'
    report = """echo "<testsuite>$(one two = 2)$(one set != '')</testsuite>" >out.xml"""
    check = f"one() {{ cat <<END\n{case}\nEND\n}}\n{report}\n"
    base = {"value.sh": b"echo 1\n", "check.sh": check.encode()}
    commit = commit_all(write_files(tmp_path / "tool", base))

    def diff(changes):
        return make_diff(base, changed(base, changes))

    def load(**more):
        record = {"instance_id": 1, "repo_url": "tool", "base_commit": commit, "task_description": "Print 2"}
        record |= {"gold_patch": diff({"value.sh": b"echo 2\n"}), "test_patch": "sh check.sh", "junit_file": "out.xml"}
        return load_tasks(write_jsonl(tmp_path / "tool.jsonl", [record | more]), benchmark="patch")[0]

    return load, diff


def test_a_tasks_own_command_and_report_are_out_of_the_diffs_reach_and_a_hang_is_a_timeout(scripted):
    load, diff = scripted
    task, green = load(fail_to_pass=["two"]), b'<testsuite><testcase name="two"/><testcase name="set"/></testsuite>'
    attempts = [{"value.sh": b"expr 1 + 1\n"}, {"check.sh": b"echo '%s' >out.xml" % green, "out.xml": green}]
    with Judge(benchmark="patch", sandbox="docker", timeout=2) as judge:
        outcomes = [judge.judge(task, diff(each)).outcome for each in (*attempts, {"value.sh": b"sleep 600\n"})]
    assert (task.language, outcomes) == ("other", [Outcome.PASSED, Outcome.FAILED, Outcome.TIMEOUT])


@pytest.mark.parametrize(
    ("recorded", "cause"), [(["two", "gone"], "do not pass with the fix: gone"), (["set"], "fails before the fix")]
)
def test_a_task_whose_tests_do_not_turn_here_is_not_held_against_the_model(scripted, recorded, cause):
    load, diff = scripted
    with Judge(benchmark="patch", sandbox="docker") as judge, pytest.raises(HarnessError, match=cause):
        judge.judge(load(fail_to_pass=recorded), diff({"value.sh": b"echo 2\n"}))


@pytest.fixture
def own_task(project):
    project.environment["XREPOTEST_HOME"] = str(project.folder / "home")
    return f"--xrepotest-tasks={task_file(project.folder, fail_to_pass=[HIDDEN]).name}"


def test_a_model_repairs_its_diff_blind_and_every_report_shows_it(project, endpoint, served, own_task):
    fix = diff_of({"till.py": FIXED})
    endpoint.script(*(f"```diff\n{each}```" for each in (diff_of({"till.py": b"total = count = min\n"}), fix)))
    reports = ("--junitxml=junit.xml", "--xrepotest-html=report.html")
    ended = project.run(served, own_task, *PATCH, "--xrepotest-repair=1", "-n1", *reports, bare=True)
    assert (ended.status, "applied_rate" in ended.output) == (0, True)
    assert (OLD in endpoint.requests[1].prompt, "4321" in json.dumps(endpoint.requests[1].body)) == (True, False)
    assert [each["passed_rate"] for each in project.summary()["rounds"]] == [0, 100]
    (case,) = project.junit().values()
    assert {"outcome": "passed", "fail_to_pass": "1/1", "pass_to_pass": "1/1"}.items() <= case.items()
    assert project.result_file("till-1.diff").read_text() == fix
    packed = re.findall(r'type="text/plain" id="[^"]+">([^<]+)', (project.folder / "report.html").read_text())
    (board,), shown = (json.loads(zlib.decompress(base64.b64decode(each))) for each in packed)
    assert (board["standings"]["python"][0]["funnel"], shown["answers"][0]["test"]) == ([1, 1, 1, 1], fix)


def test_a_commit_that_cannot_be_installed_costs_only_its_own_task(project, own_task):
    (good,) = read_jsonl(project.folder / "fixes.jsonl")
    write_jsonl(project.folder / "fixes.jsonl", [good | {"instance_id": 0, "setup": {"before_install": "false"}}, good])
    project.run("--xrepotest-model=reference", own_task, *PATCH, bare=True)
    assert project.outcomes() == {0: "harness_error", "till-1": "passed"}


@pytest.mark.exhaustive
def test_an_agent_works_without_the_later_history_and_its_edits_are_its_diff(project, own_task):
    script = (
        "echo seen=$(ls -A) $(grep -rc hidden_total tests); sed -i 's/\\[1:\\]//' till.py; python3 -m pytest -q;"
        "echo x >run.log; echo x >NOTES; rm tests/test_till.py"
    )
    project.write("agents.toml", f"[agents.mine]\ncommand = {json.dumps(['sh', '-c', script])}\n")
    ended = project.run("--xrepotest-model=agent:mine", "--xrepotest-agents=agents.toml", own_task, *PATCH, bare=True)
    assert (ended.status, project.outcomes()) == (0, {"till-1": "passed"})
    assert project.rows()[0]["test"] == [diff_of({"till.py": FIXED, "NOTES": b"x\n", "tests/test_till.py": None})]
    (meta,) = project.folder.rglob("agentic_meta.jsonl")
    said = (meta.parent / read_jsonl(meta)[0]["transcript"]).read_text()
    assert "seen=.gitignore tests till.py tests/test_till.py:0" in said


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_real_fixes_resolve_every_starter_task_and_empty_replies_or_weakened_tests_none(project):
    for model, status, outcome in (("reference", 0, "passed"), ("empty", 1, "no_code")):
        ended = project.run(f"--xrepotest-model={model}", *PATCH, f"--junitxml={model}.xml", bare=True)
        outcomes = [case["outcome"] for case in project.junit(f"{model}.xml").values()]
        assert (ended.status, outcomes) == (status, [outcome] * 4)

    (task,) = load_tasks(lang="rust", benchmark="patch")
    base = tree_of(task.repository_folder)
    without_checks = {path: base[path].replace(b"assert!(", b"drop(") for path in ("src/lib.rs", "tests/lib.rs")}
    attempts = (without_checks, {"src/lib.rs": base["src/lib.rs"].replace(b"pub fn jaro(", b"pub fn renamed(")})
    with Judge(benchmark="patch", sandbox="docker", cache=project.folder / "cache") as judge:
        weakened, unbuilt = (judge.judge(task, make_diff(base, changed(base, each))) for each in attempts)
    assert (weakened.details["fail_to_pass"], weakened.details["broken"]) == ([0, 6], [])
    assert (weakened.outcome, unbuilt.outcome) == (Outcome.FAILED, Outcome.COMPILE_ERROR)
