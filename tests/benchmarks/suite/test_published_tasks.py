"""Runs on a task in TestSuiteBench's layout, fetched from a hub on loopback."""

import base64
import hashlib
import json
import os
import re
import signal
import zlib

import pytest

from pytest_xrepotest.store.archives import unpack_files
from tests.support import tools
from tests.support.project import wait_until
from tests.support.tools import ADDS, CALCULATOR, NEGATES, PICKS, TASK, reply, script

pytestmark = pytest.mark.docker
NO_HANGING = "--xrepotest-skipped-mutants=skipped.json"


@pytest.fixture(autouse=True)
def skip_list(project):
    project.write("skipped.json", json.dumps({"skipped_mutants": [{"id": "repo_3"}, {"id": "repo_5"}]}))


def verdicts(project):
    (row,) = project.rows()
    return [{**verdict, "outcome": outcome} for verdict, outcome in zip(row["verdicts"], row["outcomes"], strict=True)]


def killed(verdict):
    return [each["id"] for each in verdict["mutation"]["mutants"] if each["fate"] != "survived"]


def test_scores_are_the_worked_ones_in_every_report_and_only_what_is_needed_is_fetched(project, hub, calc):
    """Seven names: two valid, one failing, one skipped, and one of its own in each trial, which is flaky.

    Of four mutants, two are killed. One hangs, and one fails only a test that fails on the tool too.
    """
    skipped = """cases="$cases<testcase name='=later'><skipped/></testcase>" """
    suite = script(ADDS, NEGATES, "check max gives 0 max 7 1", skipped, 'check "at$(date +%s%N)" true')
    options = ("--xrepotest-timeout=4", "--xrepotest-mutant-workers=2", "--xrepotest-html=report.html")
    ended = project.run(*calc(reply(suite)), *options, bare=True)

    assert "failed: 1 of 7 tests fail on the real tool: calc.max" in ended.output
    assert re.search(r"other +1 +28\.6 +50\.0 +50\.0 +42\.9 +0\.0\n", ended.output)
    summary = project.summary()
    assert (summary["validity_rate"], summary["mutation_score"], summary["flaky_rate"]) == (200 / 7, 50, 300 / 7)
    (case,) = project.junit().values()
    measures = ("validity_rate", "mutation_score", "tests", "valid_tests", "flaky_tests", "mutants", "killed")
    assert [case[name] for name in measures] == ["28.57", "50.0", "7", "2", "3", "4", "2"]
    packed = re.findall(r">([A-Za-z0-9+/=]{40,})<", (project.folder / "report.html").read_text())
    page = "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packed)
    assert '"validity_rate":28.57,"mutation_score":50.0' in page
    assert '"diff":"fault m"' in page

    matrix = project.result_file(f"{TASK}.failure_matrix.csv").read_text().splitlines()
    assert [line for line in matrix if not line.startswith("calc.at")] == [
        "test_function,ground_truth,repo_1,repo_2,repo_3,repo_4",
        "'=later,K,K,K,-,K",
        "calc.add,.,F,.,-,.",
        "calc.max,F,F,F,-,F",
        "calc.neg,.,.,F,-,.",
        "",
        "binary_id,error_code",
        "repo_3,run_tests_timeout",
    ]
    evaluation = json.loads(project.result_file(f"{TASK}.test_eval.json").read_text())
    assert list(evaluation) == ["binary_results", "ground_truth_trials", "n_assertions", "error_code", "error_details"]
    assert [each["role"] for each in evaluation["binary_results"]] == ["ground_truth", *["candidate"] * 4]
    assert [len(each["test_results"]) for each in evaluation["ground_truth_trials"]] == [5, 5, 5]
    failed = {"name": "calc.add", "branch": "generated", "status": "failure", "extra": {}}
    assert failed in evaluation["binary_results"][1]["test_results"]
    assert sorted(re.sub("[0-9a-f]{64}", "HASH", name) for name in hub.downloads) == [
        *["HASH.gz"] * 4,
        "executable",
        "mutants.json",
    ]

    folder = project.result_file("summary.json").parent
    ended = project.run(*calc(), f"--xrepotest-model=replay:{folder}", *options[:2], "--xrepotest-out=again", bare=True)
    assert (project.summary("again")["validity_rate"], project.summary("again")["mutation_score"]) == (200 / 7, 50)


def test_a_suite_that_knows_the_real_binary_earns_no_kill_by_it(project, calc, calculator):
    size, used = len(calculator), "./executable neg 1"
    suite = script(
        "check unreadable [ ! -r executable ]",
        f"check hash [ \"$(sha256sum <executable)\" = '{hashlib.sha256(calculator).hexdigest()}  -' ]",
        f"check size [ $(stat -c %s executable) = {size} ]",
        *(f"check under{mib} [ $(stat -c %s executable) -lt {mib * 2**20} ]" for mib in (1, 2, 3, 4)),
        "check times [ $(stat -c %X.%Y.%a.%u executable) = 0.0.111.0 ]",
        'check alone [ "$(ls -A . | xargs)" = "eval executable" ]',
        'check unnamed [ -z "$( (env; ls -AR /tmp /out /xrepotest/stage; cat /proc/$PPID/cmdline) | grep -a repo_)" ]',
        "check fixed sh -c '! rm -f executable && ! chmod 555 executable'",
        f"check first [ ! -e /tmp/seen ]; touch /tmp/seen seen; {used}",
    )
    project.run(*calc(reply(suite)), NO_HANGING, bare=True)
    (verdict,) = verdicts(project)
    matrix = verdict["details"]["matrix"]
    assert killed(verdict) == []
    (marks,) = {run["marks"] for run in (*matrix["trials"], *matrix["mutants"].values())}
    failing = [name for name, mark in zip(matrix["names"], marks, strict=True) if mark != "."]
    assert failing == ["calc.hash", "calc.size", "calc.under1", "calc.under2", "calc.under3"]


def test_each_broken_suite_has_its_own_outcome(project, calc):
    cases = {
        "true": ("bad_report", "the suite left no eval/results.xml"),
        "mkfifo eval/results.xml": ("bad_report", "the suite left no eval/results.xml"),
        "truncate -s 1G eval/results.xml": ("bad_report", "eval/results.xml is over 64 MiB"),
        "echo '<testsuite>' >eval/results.xml": ("bad_report", "eval/results.xml is not JUnit XML: no element found"),
        "echo '<testsuite/>' >eval/results.xml": ("no_tests", "the report lists no test"),
        script("check idle true"): ("not_invoked", "the tests pass, but none ran the tool"),
    }
    stale = tools.archive(
        **{"eval/run.sh": "true", "eval/results.xml": "<testsuite><testcase name='old'/></testsuite>"}
    )
    replies = [
        *map(reply, cases),
        base64.b64encode(stale).decode(),
        reply("true", "eval/test.sh"),
        reply("", "../x.sh"),
    ]
    project.run(*calc(*replies), NO_HANGING, "--xrepotest-reference-trials=1", bare=True)
    found = verdicts(project)
    assert [(each["outcome"], each["reason"].partition(": line")[0]) for each in found] == [
        *cases.values(),
        ("bad_report", "the suite left no eval/results.xml"),
        ("bad_archive", "the suite is refused: it has no file eval/run.sh"),
        ("bad_archive", "the suite is refused: '../x.sh' lies outside the archive's folder"),
    ]
    assert {run["errors"][""][0] for run in found[0]["details"]["matrix"]["mutants"].values()} == {"not_run"}
    assert project.summary()["mutation_score"] == 0


def test_a_killed_run_resumes_within_its_task_with_any_number_of_workers(project, calc):
    arguments = [
        *calc(reply(script(ADDS, PICKS, "sleep 0.4"))),
        "--xrepotest-env=other:PROGRAMBENCH_SUBPROCESS_TIMEOUT=2",
    ]

    def runs():
        return {path: path.stat().st_ino for path in project.folder.glob("cache/*/runs/*/[!.]*")}

    with project.start(*arguments, bare=True) as process:
        wait_until(lambda: len(runs()) >= 3, "three runs are kept")
        os.killpg(process.pid, signal.SIGKILL)
    kept = runs()
    assert len(kept) < 8
    assert project.run(*arguments, "--xrepotest-mutant-workers=3", bare=True).status == 0
    # A probe, three trials and four mutants, and then three kills among three controls.
    assert (len(runs()), kept.items() <= runs().items()) == (14, True)
    assert not (project.folder / "data/previous").exists()
    # The mutant that hangs is ended by itself, so its test fails.
    assert killed(verdicts(project)[0]) == ["repo_1", "repo_3", "repo_4"]


def test_the_reference_tests_run_by_branch_from_folders_without_those_on_a_list(project, hub, calc):
    places = {"mutants": "mutants", "ground-truth": "reference_impl", "reference-tests": "reference_tests"}
    for place in places.values():
        (files,) = hub.datasets[f"eth-sri/tsb-{place}"].values()
        for name, content in files.items():
            project.write(f"{place}/{name}", "").write_bytes(content)
    folders = (f"--xrepotest-{option}-dir={place}" for option, place in places.items())
    assert project.run(*calc(), "--xrepotest-model=reference", *folders, NO_HANGING, "-n2", bare=True).status == 0
    (verdict,) = verdicts(project)
    assert verdict["details"]["matrix"]["names"] == ["b1/calc.add", "b1/calc.neg", "b2/calc.max"]
    assert (killed(verdict), hub.downloads) == (["repo_1", "repo_2", "repo_4"], [])


def test_a_damaged_mutant_is_our_fault_and_no_survivor(project, hub, calc):
    ((commit, files),) = hub.datasets["eth-sri/tsb-mutants"].items()
    hub.publish({"newer": b""}, "eth-sri/tsb-mutants")
    first, second = [name for name in files if name.endswith(".gz")][:2]
    files[first] = files[second]
    pinned = f"--xrepotest-mutants-dir=hf://eth-sri/tsb-mutants@{commit}"
    output = project.run(*calc(reply(script(NEGATES))), pinned, bare=True).output
    assert "does not match the hash in mutants.json" in output
    assert project.summary()["outcomes"] == {"harness_error": 1}


def test_a_download_that_does_not_match_the_hubs_hash_is_refused_and_not_kept(project, hub, calc):
    hub.garbled.add(f"{TASK}/mutants.json")
    output = project.run(*calc("No."), bare=True).output
    assert "mutants.json from the dataset eth-sri/tsb-mutants does not match its hash" in output
    assert list(project.folder.glob("hf/hub/*/blobs/*")) == []


def test_a_tool_is_built_offline_and_scored_by_the_reference_tests_that_count(project, hub, calc):
    def tool(source, build="cp src/calc.sh executable"):
        return f"{reply(build, 'compile.sh')}\n\n**`src/calc.sh`**\n```sh\n{source}```"

    offline = '[ "$(ls /sys/class/net)" = lo ] && [ ! -e executable ] && cp src/calc.sh executable'
    replies = [tool(CALCULATOR, offline), tool(CALCULATOR.replace("-$2", "$2")), tool("", "exit 3"), tool("", "true")]
    project.run(*calc(*replies, benchmark="suite-code"), bare=True)
    assert [(each["outcome"], each["reason"]) for each in verdicts(project)] == [
        ("passed", ""),
        ("failed", "1 of 3 reference tests do not pass: b1/calc.neg"),
        ("compile_error", "compile.sh failed with status 3"),
        ("compile_error", "compile.sh left no ./executable of up to 64 MiB"),
    ]
    assert project.summary()["reference_pass_rate"] == pytest.approx((100 + 200 / 3) / 4)
    evaluation = json.loads(project.result_file(f"sample2/{TASK}/{TASK}.eval.json").read_text())
    assert [(each["branch"], each["name"], each["status"]) for each in evaluation["test_results"]] == [
        ("b1", "calc.add", "passed"),
        ("b1", "calc.neg", "failure"),
        ("b2", "calc.max", "passed"),
    ]
    assert project.run(*calc(benchmark="suite-code"), "--xrepotest-model=reference", bare=True).status == 0
    assert set(hub.downloads) == {"executable", f"{TASK}.tar.gz"}


def test_a_model_sees_the_specification_alone_and_repairs_its_suite(project, calc, endpoint, served):
    endpoint.script(reply(script(NEGATES, "check max gives 1 max 7 1")), reply(script(NEGATES, PICKS)))
    assert project.run(*calc(), served, NO_HANGING, "--xrepotest-repair=1", bare=True).status == 0
    first, second = (request.prompt for request in endpoint.requests)
    assert ("It adds, negates and picks." in first, "2 + 3 = 5" in first, "fault" in first) == (True, True, False)
    assert "calc.max: it did not hold" in second
    assert [each["mutation_score"] for each in project.summary()["rounds"]] == [100 / 3, 200 / 3]


@pytest.mark.exhaustive
def test_an_agent_can_run_the_tool_but_not_read_it_and_delivers_no_key(project, calc):
    key = "made-up-key-that-no-service-knows"
    project.write("key.txt", key)
    command = f"""mkdir eval && cat >eval/run.sh <<'END'\n{script(NEGATES)}END
        echo "check seen gives $(./executable max 7 1) max 7 1" >>eval/run.sh
        {{ cat executable || chmod u+r executable || echo locked; ls; echo "$TOKEN"; }} >notes 2>/dev/null"""
    agent = f'[agents.mine]\ncommand = {json.dumps(["sh", "-c", command])}\ncredentials = [{{variable = "TOKEN"}}]\n'
    project.write("agents.toml", agent)
    options = ("--xrepotest-agents=agents.toml", "--xrepotest-api-key-file=key.txt", "--xrepotest-with-binary")
    assert project.run(*calc(), "--xrepotest-model=agent:mine", *options, NO_HANGING, bare=True).status == 0
    assert killed(verdicts(project)[0]) == ["repo_2", "repo_4"]
    assert project.summary()["model"]["with_binary"]
    delivered = unpack_files(project.result_file("tests.tar.gz").read_bytes())
    assert sorted(delivered) == ["eval/run.sh", "notes", "sums.txt"]
    assert delivered["notes"] == b"locked\neval\nexecutable\nnotes\nspec.md\nsums.txt\n[redacted]\n"
    assert project.result_file("processed.jsonl").read_text().count('"form": "archive"') == 1


def test_reference_tests_get_their_plugins_and_count_only_if_the_real_tool_passes_them(project, hub, calc):
    (files,) = hub.datasets["eth-sri/tsb-reference_tests"].values()
    adds = "import os\n\ndef test_add():\n    assert os.popen('./executable add 2 3').read() == '5\\n'\n"
    files[f"tests/{TASK}.tar.gz"] = tools.archive(
        **{
            "b1/eval/run.sh": "python3 -m pytest --timeout=60 --junitxml=eval/results.xml eval/calc.py",
            "b1/eval/calc.py": f"{adds}\ndef test_network():\n    assert False\n",
            "b2/eval/run.sh": "exit 1",
        }
    )
    branches = {"b1": {"tests": ["eval.calc.test_add", "eval.calc.test_network"]}, "b2": {"tests": ["calc.max"]}}
    project.write(f"checkout/src/programbench/data/tasks/{TASK}/tests.json", json.dumps({"branches": branches}))
    options = ("--xrepotest-model=reference", "--xrepotest-reference-trials=1")
    assert project.run(*calc(benchmark="suite-code"), *options, bare=True).status == 0
    details = verdicts(project)[0]["details"]
    assert [details[name] for name in ("tests", "tests_passed", "tests_left_out")] == [1, 1, 2]
