"""A third party's benchmark, with an option of its own, works wherever a built-in one does."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_xrepotest import Judge, UsageError
from pytest_xrepotest.benchmarks import BenchmarkSpec
from pytest_xrepotest.options import Group, Options, option
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Judging, Settings
from tests.support.project import finish

#: The right name comes first, second, and not at all.
REPLIES = ("add_0 plus", "plus add_1", "plus minus")
TWO_GUESSES = {0: "passed", 1: "passed", 2: "failed"}
JUDGE = """
from pytest_xrepotest import Judge, load_tasks

task = load_tasks("tasks.jsonl", repos="repos", benchmark="naming")[1]
for guesses in (1, 2):
    with Judge(benchmark="naming", guesses=guesses, cache="cache") as judge:
        print(judge.judge(task, "plus add_1").outcome)
"""


@pytest.fixture
def package(project, pytestconfig):
    site = shutil.copytree(pytestconfig.rootpath / "examples/benchmark_plugin", project.folder / "site")
    project.environment["PYTHONPATH"] = str(site)
    return site / "xrepotest_naming"


@pytest.fixture
def installed(project, package):
    project.write("site/naming-1.dist-info/METADATA", "Name: naming\nVersion: 1\n")
    project.write("site/naming-1.dist-info/entry_points.txt", "[pytest11]\nxrepotest_naming = xrepotest_naming\n")


@pytest.mark.docker
def test_in_a_conftest_with_workers_and_a_report(project, package):
    project.write("conftest.py", "from xrepotest_naming import pytest_xrepotest_benchmarks\n")
    project.write("pytest.ini", "[pytest]\nxrepotest_guesses = 2\n")
    options = (project.replay(*REPLIES), "--xrepotest-benchmark=naming")
    project.run(*options, "-n2", "--strict-config", "--xrepotest-html=report.html")
    assert project.outcomes() == TWO_GUESSES
    assert json.loads(project.result_file("experiment.json").read_text())["guesses"] == 2
    assert "passed_rate counts the answers that pass" in project.report()
    # Neither another value of the option nor other code may be served a cached verdict.
    assert "2 failed, 1 passed" in project.run(*options, "--xrepotest-guesses=1").output
    code = package / "benchmark.py"
    code.write_text(code.read_text().replace("name in guesses", "name not in guesses"))
    assert "2 failed, 1 passed" in project.run(*options).output


@pytest.mark.docker
def test_installed_in_the_commands_and_the_api(project, installed):
    project.replay(*REPLIES)
    tasks = "--benchmark naming --tasks tasks.jsonl --repos repos --cache cache"
    project.command(f"run --model replay:answers.jsonl {tasks} --guesses 2")
    assert project.outcomes() == TWO_GUESSES
    assert "66.7" in project.command("report data")
    assert finish(project.start_program("python", "-c", JUDGE)).output.split()[-2:] == ["failed", "passed"]


def test_plain_pytest_knows_its_option_and_imports_nothing_heavy(project, installed):
    heavy = '{"pydantic", "xrepotest_naming.benchmark"}'
    project.write("test_own.py", f"import sys\n\ndef test_light():\n    assert not {heavy} & sys.modules.keys()\n")
    assert project.run("--xrepotest-guesses=2", bare=True).status == 0
    ended = project.run("--xrepotest-model=empty", "--xrepotest-guesses=many")
    assert "--xrepotest-guesses=many: input should be a valid integer" in ended.output


def test_a_run_imports_only_its_own_benchmark(project):
    code = (
        "import sys; from pathlib import Path; from pytest_xrepotest.registry import Registry; registry = Registry([]);"
        "registry.benchmark(registry.settings({'model': 'empty', 'benchmark': 'patch'}, Path())); print(*sys.modules)"
    )
    modules = finish(project.start_program(sys.executable, "-c", code)).output.split()
    inside = {name.split(".", 2)[2] for name in modules if name.count(".") > 2 and ".benchmarks." in name}
    assert {name for name in inside if not name.startswith("patch.")} == {"suite.options", "unit.options"}


def registry_with(options):
    return Registry([SimpleNamespace(pytest_xrepotest_benchmarks=lambda: {"own": BenchmarkSpec("", options)})])


class Own(Options):
    strict: bool = option(False, "", "changes verdicts")
    threads: int = option(1, "N", "changes only the speed", decisive=False)
    index: Path | None = option(None, "FILE", "lists the tasks", Group.BENCHMARK)


def test_settings_refuse_a_key_that_nothing_declares():
    with pytest.raises(ValueError, match="unknown option 'timout'"):
        Judging(timout=5)
    with pytest.raises(ValueError, match="unknown option 'timout'"):
        Settings(model="empty", timout=5)
    with pytest.raises(UsageError, match="unknown option 'strikt'"):
        registry_with(Own).settings({"model": "empty", "strict": True, "strikt": True}, Path())


def test_only_a_given_option_that_can_change_a_verdict_enters_the_fingerprint():
    def decisive(registry, **values):
        settings = registry.settings({"model": "empty", **values}, Path())
        return Judging.model_validate_json(settings.judging.model_dump_json()).decisive()

    usual = {"benchmark": "unit", "timeout": 60, "build_timeout": 900, "memory": 4096}
    usual |= {"mutation": False, "mutation_tool": None, "reruns": 0}
    assert decisive(registry_with(Own), threads=2, index="a", strict=False) == usual
    assert decisive(registry_with(Own), strict=True) == {**usual, "strict": True}
    suite = {"benchmark": "suite", "timeout": 3600, "mutation": True, "reference_trials": 3}
    assert decisive(Registry([]), benchmark="suite", mutant_workers=2, image_tag="a") == {**usual, **suite}


def test_its_options_are_attributes_of_the_settings_and_keep_their_types():
    registry = registry_with(Own)
    settings = registry.settings({"model": "empty", "index": registry.options["index"].parsed("a", Path("/b"))}, Path())
    assert (settings.threads, settings.with_binary, settings.judging.options(Own).index) == (1, False, Path("/b/a"))


def test_an_option_may_not_take_the_name_of_another():
    class Clashing(Options):
        seed: int = option(0, "N", "is taken")

    with pytest.raises(UsageError, match="Clashing declares --xrepotest-seed, which already exists"):
        registry_with(Clashing)


def test_a_hook_that_gives_a_bare_class_is_told_so():
    with pytest.raises(UsageError, match="must give a BenchmarkSpec for 'own'"):
        Registry([SimpleNamespace(pytest_xrepotest_benchmarks=lambda: {"own": object})])


@pytest.mark.parametrize("name", ["time_out", "mutants_dir"])
def test_a_judge_refuses_an_option_that_it_would_not_read(name):
    with pytest.raises(UsageError, match=f"unknown option '{name}'"):
        Judge(benchmark="suite", **{name: "1"})
