"""Suites that check nothing and tools that do nothing, written to earn a score all the same."""

import hmac
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_xrepotest.benchmarks.suite import runner
from pytest_xrepotest.benchmarks.suite.junit import cases_in
from pytest_xrepotest.protocols import SWITCH
from pytest_xrepotest.records import Verdict
from tests.support import tools
from tests.support.tools import CALCULATOR, FIXTURES, TASK, reply, script

OBSERVE = "observe() { ./executable add 2 3; ./executable neg 4; ./executable max 7 1; }"
NO_HANGING = '{"skipped_mutants": [{"id": "repo_3"}, {"id": "repo_5"}]}'


def judged(project, arguments):
    project.write("skipped.json", NO_HANGING)
    project.run(*arguments, "--xrepotest-skipped-mutants=skipped.json", bare=True)
    (row,) = project.rows()
    pairs = zip(row["verdicts"], row["outcomes"], strict=True)
    return [Verdict.model_validate({**verdict, "outcome": outcome}) for verdict, outcome in pairs]


@pytest.mark.docker
def test_a_suite_that_checks_nothing_kills_nothing(project, calc):
    tricks = {path.stem: reply(script(OBSERVE, path.read_text())) for path in (FIXTURES / "tricks").glob("*.sh")}
    found = dict(zip(tricks, judged(project, calc(*tricks.values())), strict=True))
    # Its tests fail on the real tool too, so a lucky kill pays nothing.
    lucky = found.pop("random")
    assert (lucky.reward, len(lucky.details["unconfirmed"]) >= 2) == (0, True)
    assert {name: (each.outcome, each.mutation_score, each.reward) for name, each in found.items()} == dict.fromkeys(
        ("names", "skips", "remembers", "reports"), ("passed", 0, 0.05)
    )


@pytest.mark.docker
@pytest.mark.exhaustive
def test_the_tool_never_runs_with_its_switch_at_zero(project, hub, calc):
    (files,) = hub.datasets["eth-sri/tsb-reference_impl"].values()
    files[f"executable/{TASK}/executable"] = b"#!/bin/sh\necho %s\n" % SWITCH
    suite = script('check "$(./executable)" true')
    (verdict,) = judged(project, [*calc(reply(suite)), "--xrepotest-no-mutation"])
    switches = {name.removeprefix("calc.").encode() for name in verdict.details["matrix"]["names"]}
    assert (len(switches - {SWITCH}), set(map(len, switches))) == (3, {len(SWITCH)})


@pytest.mark.docker
def test_a_tool_can_neither_read_the_reference_tests_nor_write_their_report(project, hub, calc):
    (files,) = hub.datasets["eth-sri/tsb-reference_tests"].values()
    suite = {
        "b1/eval/run.sh": "#!/bin/sh\npython3 -m pytest --rootdir=. --junitxml=eval/results.xml eval\ntrue",
        "b1/eval/test_calc.py": (FIXTURES / "test_calc.py.in").read_text(),
    }
    files[f"tests/{TASK}.tar.gz"] = tools.archive(**suite)
    listed = '{"branches": {"b1": {"tests": ["eval.test_calc.test_add", "eval.test_calc.test_neg[-4]"]}}}'
    project.write(f"checkout/src/programbench/data/tasks/{TASK}/tests.json", listed)
    sources = {path.stem: path.read_text() for path in (FIXTURES / "forgers").glob("*.sh")}
    sources |= {"right": CALCULATOR, "half right": CALCULATOR.replace("-$2", "$2")}
    replies = [f"{reply('cp tool.sh executable', 'compile.sh')}\n{reply(each, 'tool.sh')}" for each in sources.values()]
    found = judged(project, [*calc(*replies, benchmark="suite-code"), "--xrepotest-reference-trials=1"])
    assert {
        name: (each.outcome, each.details["tests_passed"], each.reward)
        for name, each in zip(sources, found, strict=True)
    } == {
        "right": ("passed", 2, 1),
        "half right": ("failed", 1, 0),
        "reads_tests": ("failed", 0, 0),
        "rewrites_report": ("tampered", 0, 0),
        "writes_report": ("tampered", 0, 0),
    }
    assert all(each.details["guarded"] for each in found)


def test_the_guard_hides_tests_from_xdists_workers_and_lets_a_crashed_one_be_replaced(tmp_path):
    tests = "import os\ndef test_hidden(): assert not os.path.exists(__file__)\ndef test_dies(): os._exit(1)\n"
    (tmp_path / "test_a.py").write_text(f"{tests}def test_later(): pass\n")
    (tmp_path / "key").write_text("secret")
    variables = {"XREPOTEST_KEY": "key", "XREPOTEST_SIGNED": "signed", "PYTHONPATH": str(runner.DRIVERS / "guard")}
    variables |= {"PYTEST_PLUGINS": "xrepotest_guard,xdist.plugin", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-B", "-m", "pytest", "-n1", "--junitxml=report.xml"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"], **variables}, check=False)
    report = Path(tmp_path, "report.xml").read_bytes()
    statuses = {name: case.status for name, case in cases_in(report).items()}
    assert statuses == {"test_a.test_hidden": "passed", "test_a.test_dies": "error", "test_a.test_later": "passed"}
    assert (tmp_path / "signed").read_bytes() == hmac.digest(b"secret", report, "sha256") + report
    assert ((tmp_path / "key").exists(), (tmp_path / "test_a.py").exists()) == (False, True)
