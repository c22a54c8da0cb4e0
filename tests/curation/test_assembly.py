"""From a list of libraries to a pinned suite, and from that suite to a run."""

import hashlib
import json
import shlex

import pytest

from pytest_xrepotest import HarnessError, UsageError, load_tasks
from pytest_xrepotest.cli import main
from pytest_xrepotest.curation import assembly
from pytest_xrepotest.curation.registries import Registries as Finder
from pytest_xrepotest.judge.baselines import Baselines
from pytest_xrepotest.records import HumanBaseline
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.tasks import LoadingContext
from pytest_xrepotest.tasks.pinned import read_library
from tests.support.releases import Registries, archive_of

LANGUAGE = Registry([]).language
FEES = """from rates import RATE


def fee(amount, member):
    if amount < 0:
        raise ValueError(amount)
    if member:
        return amount * RATE
    return amount * RATE + 2


def other_fee(amount, member):
    if amount < 0:
        raise ValueError(amount)
    if member:
        return amount * RATE
    return amount * RATE + 3


def untested(words):
    seen = {}
    for word in words:
        seen[word] = seen.get(word, 0) + 1
    return sorted(seen, key=len)[:3]


def by_chance(coin):
    total = [1, 2]
    while coin:
        total.append(len(total) * 2)
        coin -= 1
    return sum(total)


def plain(a, b):
    with a:
        with b:
            with a:
                pass
"""
TESTS = """import contextlib, time
import fees


def test_fees():
    assert fees.fee(2, True) == fees.other_fee(2, True) == 6


def test_plain():
    fees.plain(contextlib.nullcontext(), contextlib.nullcontext())


def test_slow():
    time.sleep(1.2)
    assert fees.by_chance(1) == 7
"""
LISTED = """name = "mine"
version = 3
{top}
[[library]]
language = "python"
name = "fees"
source = "pypi:fees"
licence = "MIT"
homepage = "https://example.org/fees"
domain = "finance"
{more}
"""


@pytest.fixture
def registries(tmp_path, monkeypatch, own_home):
    with Registries(tmp_path / "served") as served:
        for name, value in served.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield served
        served.shutdown()


@pytest.fixture
def assemble(registries, tmp_path, capsys):
    files = {"fees.py": FEES, "rates.py": "RATE = 3\n", "tests/test_fees.py": TESTS, "pyproject.toml": ""}
    registries.pypi("fees", "1.0", archive_of(files))

    def run(options="", status=0, top="", more="", output="suite"):
        (tmp_path / "list.toml").write_text(LISTED.format(top=top, more=more))
        capsys.readouterr()
        assert main(shlex.split(f"assemble list.toml -o {output} --cache cache {options}")) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def measured(monkeypatch):
    """Every function gets as many mutants as it has characters, with no sandbox."""
    names = []

    def measure(self, task, limits):
        names.append(task.function_name)
        return HumanBaseline(lines=4, covered=3, mutants=len(task.focal_code), killed=1)

    monkeypatch.setattr(Baselines, "__init__", lambda self, *_: setattr(self, "remarks", {"near-duplicate": []}))
    monkeypatch.setattr(Baselines, "measure", measure)
    monkeypatch.setattr(Baselines, "close", lambda self: None)
    return names


def newest(source, language, **more):
    return Finder(LoadingContext(Settings(model="none"), LANGUAGE, None, print)).release(
        source, LANGUAGE(language), **more
    )


def test_the_newest_final_release_that_fits_the_toolchain_is_pinned(registries):
    for version, more in {
        "1.9": {},
        "1.10": {},
        "2.0rc1": {},
        "1.11": {"yanked": True},
        "3": {"requires_python": ">=4"},
    }.items():
        registries.pypi("fees", version, version.encode(), **more)
    registries.pypi("fees", "1.9", b"wheel", ending="-py3-none-any.whl")
    found = newest("pypi:fees", "python")
    assert (found.version, str(found.released)) == ("1.10", "2026-03-04")
    assert found.archive.sha256 == hashlib.sha256(b"1.10").hexdigest()
    assert newest("pypi:fees@2.0rc1", "python").version == "2.0rc1"
    assert newest("pypi:fees", "python", is_dependency=True).archive.file.endswith("fees-1.9-py3-none-any.whl")
    for version, rust in (("0.9.0", None), ("0.10.0", "1.85"), ("0.11.0", "1.86"), ("1.0.0-beta.1", None)):
        registries.crate("slabs", version, b"", rust_version=rust)
    assert newest("crates:slabs", "rust").archive.file == "crates/slabs/slabs-0.10.0.crate"
    with pytest.raises(UsageError, match="crates:slabs@7: no release fits"):
        newest("crates:slabs@7", "rust")


def test_a_debian_release_is_dated_by_its_files_and_named_for_the_snapshots(registries):
    registries.debian("ruby-fees", "1.2+dfsg", content := archive_of({"lib/fees.rb": ""}, mtime=1_700_000_000))
    found = newest("debian:ruby-fees", "ruby")
    assert (found.version, str(found.released)) == ("1.2+dfsg", "2023-11-14")
    assert found.archive.sha1 == hashlib.sha1(content).hexdigest()
    with pytest.raises(UsageError, match=r"only the version 1\.2\+dfsg is offered"):
        newest("debian:ruby-fees@1.1", "ruby")
    with pytest.raises(UsageError, match="no source package ruby-nothing"):
        newest("debian:ruby-nothing", "ruby")


def test_a_suite_holds_pointers_and_no_near_duplicates(assemble, measured, tmp_path):
    assert "dropped 1: near-duplicate" in assemble()
    assert "RATE" not in (tmp_path / "suite/python/fees.json").read_text()
    tasks = load_tasks("suite")
    assert sorted(task.function_name.removeprefix("other_") for task in tasks) == [
        "by_chance",
        "fee",
        "plain",
        "untested",
    ]
    assert (tasks[0].origin["released"], tasks[0].human_baseline["covered"]) == ("2026-03-04", 3)


def test_the_seed_decides_the_draw(assemble, measured, tmp_path):
    def drawn(seed, output):
        assemble(top=f"seed = {seed}\nmost_tasks = 2", output=output)
        return (tmp_path / output / "python/fees.json").read_text().partition('"tasks"')[2]

    assert drawn(0, "first") == drawn(0, "again")
    assert len({drawn(seed, f"seed{seed}") for seed in range(5)}) > 1
    assert len(load_tasks("first")) == 2


def test_only_what_is_missing_or_was_asked_for_anew_is_done_again(assemble, measured, registries, tmp_path):
    assemble()
    measured.clear()
    registries.pypi("fees", "2.0", archive_of({"fees.py": FEES, "rates.py": ""}))
    assert ("1 of 1 libraries are done already" in assemble(), measured) == (True, [])
    (tmp_path / "suite/python").rename(tmp_path / "python")
    assert "python/fees 1.0: kept 4" in assemble("--same-releases")
    assert "python/fees 2.0: kept 1" in assemble(more="most_tasks = 1")


def test_a_library_that_fails_is_named_and_the_others_are_kept(assemble, measured):
    broken = LISTED.partition("{top}")[2].format(more="").replace("fees", "gone")
    said = assemble(status=1, more=broken)
    assert ("python/gone failed: cannot download pypi/gone/json" in said, len(load_tasks("suite"))) == (True, 4)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"more": "most_task = 3"}, "library.0.most_task: extra inputs are not permitted"),
        ({"more": 'needs = ["six"]'}, "library.0.needs.0: string should match"),
        ({"more": LISTED.partition("{top}")[2].format(more="")}, "the library python/fees is listed twice"),
        ({"options": "--library cobra"}, "lists no cobra"),
        ({"options": "--lang go"}, "has no go tasks"),
        ({"options": "--name ../up"}, "--name: name: string should match"),
    ],
)
def test_a_mistake_in_the_list_is_named(assemble, given, complaint):
    assert complaint in assemble(status=2, **given)


def test_a_folder_that_holds_something_else_is_left_alone(assemble, tmp_path):
    (tmp_path / "suite/notes").mkdir(parents=True)
    (tmp_path / "suite/notes/mine.json").write_text("{}")
    assert "mine.json is of no library in list.toml" in assemble(status=2)
    assert [each.name for each in (tmp_path / "suite").iterdir()] == ["notes"]


def test_only_a_selected_library_is_downloaded_and_only_with_its_hash(
    assemble, measured, registries, monkeypatch, capsys
):
    registries.pypi("tolls", "1.0", archive_of({"tolls.py": FEES}))
    assemble(more=LISTED.partition("{top}")[2].format(more="").replace("fees", "tolls"))
    monkeypatch.setenv("XREPOTEST_HOME", "another")
    registries.asked.clear()
    assert main(["prompts", "--tasks=suite", "--lang=python", "--limit=1"]) == 0
    assert len(registries.asked) == 1
    monkeypatch.setenv("XREPOTEST_HOME", "a third")
    registries.put("PYPI_FILES/packages/ab/fees-1.0.tar.gz", archive_of({"fees.py": FEES}))
    with pytest.raises(HarnessError, match=r"fees-1\.0\.tar\.gz from PyPI \(it does not match its hash\)"):
        load_tasks("suite")


def test_no_file_of_an_archive_is_written_outside_its_folder(assemble, measured, registries, own_home):
    registries.pypi("fees", "2.0", archive_of({"fees.py": FEES, "../../../escaped": ""}))
    assemble()
    assert list(own_home.parent.rglob("escaped")) == []


def test_a_list_sets_limits_for_all_libraries_but_those_that_set_their_own(tmp_path):
    (tmp_path / "list.toml").write_text(LISTED.format(top="most_tasks = 7\nmost_seconds = 9", more="most_tasks = 20"))
    (listed,) = assembly.read_list(tmp_path / "list.toml").library
    assert (listed.most_tasks, listed.most_seconds) == (20, 9)


@pytest.mark.docker
def test_only_validated_functions_are_kept_and_their_baseline_is_that_of_own_tests(
    assemble, project, registries, own_home
):
    assemble(more="most_seconds = 1")
    found = read_library(project.folder / "suite/python/fees.json")
    reasons = ("near-duplicate", "no passing test reaches it", "too few mutants build", "its tests take too long")
    assert (found.dropped["no passing test reaches it"], set(found.dropped)) == (1, set(reasons))
    (human,) = (each.human for each in found.tasks)
    assert (human.lines, human.covered, 0 < human.killed < human.mutants) == (5, 3, True)
    project.environment |= {**registries.variables, "XREPOTEST_HOME": str(own_home)}
    project.run("--xrepotest-model=own-tests", "--xrepotest-tasks=suite", bare=True)
    summary = project.summary()
    assert (summary["suite"]["name"], summary["suite"]["version"]) == ("mine", "3")
    assert summary["mutation_score"] == pytest.approx(human.mutation_score, abs=0.01)
    assert json.dumps(project.rows()[0]["human_baseline"]) == json.dumps(human.model_dump())
