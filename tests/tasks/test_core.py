"""The suite that we ship. Validating all of it takes hours, so only a sample runs here."""

import pytest

from pytest_xrepotest.curation import assembly
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.tasks.pinned import hard_ids, libraries_in

FOLDER = shipped("tasks") / "core"
PERMISSIVE = {"MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "Unlicense"}
#: One library of each language whose tests are quick.
SAMPLE = {
    "go": "xstrings",
    "rust": "pico-args",
    "julia": "UUIDs.jl",
    "php": "promises",
    "ruby": "pastel",
    "python": "furl",
}


@pytest.mark.parametrize("language", SAMPLE)
def test_a_language_has_enough_tasks_and_no_library_dominates(language):
    libraries = libraries_in(FOLDER, language)
    sizes, tasks = [len(own.tasks) for own in libraries], [each for own in libraries for each in own.tasks]
    assert len({each.id for each in tasks}) == len(tasks) >= 200
    assert (len(sizes) >= 8, min(sizes) > 0, max(sizes) <= len(tasks) / 5) == (True, True, True)
    assert min(each.human.mutants for each in tasks) >= 5
    assert len(hard_ids(libraries)) == len(tasks) // 5


@pytest.mark.parametrize("language", SAMPLE)
def test_each_library_can_be_used_under_a_permissive_licence(language):
    for own in libraries_in(FOLDER, language):
        choices = [set(each.split(" AND ")) for each in own.library.licence.split(" OR ")]
        assert any(each <= PERMISSIVE for each in choices), own.library.name


def test_the_files_are_those_that_the_list_asks_for():
    listed = assembly.read_list(FOLDER / assembly.LIST)
    asked = {(each.language, each.name): assembly.recipe_of(each, listed.seed) for each in listed.library}
    assert {(name, own.library.name): own.recipe for name in SAMPLE for own in libraries_in(FOLDER, name)} == asked


@pytest.mark.docker
@pytest.mark.exhaustive("rust", "julia", "go")
@pytest.mark.parametrize("language", SAMPLE)
def test_own_tests_give_the_shipped_baseline_and_an_empty_answer_fails(language, project):
    (own,) = (each for each in libraries_in(FOLDER, language) if each.library.name == SAMPLE[language])
    pointers = sorted(own.tasks, key=lambda each: each.human.mutants)[:2]
    project.write("sample.txt", "".join(f"{each.id}\n" for each in pointers))
    chosen = [
        "--xrepotest-tasks=core",
        f"--lang={language}",
        "--xrepotest-subset=sample.txt",
        "--xrepotest-cache=cache",
    ]
    project.run("--xrepotest-model=own-tests", *chosen, bare=True)
    assert project.outcomes() == {each.id: "passed" for each in pointers}
    for metric in ("line_coverage", "mutation_score"):
        shipped_mean = sum(getattr(each.human, metric) for each in pointers) / len(pointers)
        assert project.summary()[metric] == pytest.approx(shipped_mean, abs=0.01)
    project.run("--xrepotest-model=empty", "--xrepotest-out=empty", *chosen, bare=True)
    assert (project.summary("empty")["judged"], project.summary("empty")["passed_rate"]) == (2, 0)
