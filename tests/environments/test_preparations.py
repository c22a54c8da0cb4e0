"""A sandbox takes over what an earlier one made ready for the same repository."""

from contextlib import closing

import pytest

from pytest_xrepotest import Judge, Outcome, load_tasks
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.languages.kit.preparing import build_once
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.cache import cache_in
from tests.support.project import spec
from tests.support.shops import ANSWERS, copy_shop, total_task, write_files

pytestmark = pytest.mark.docker
STEPS = {
    "php": ["survey.php", "dump-autoload", "SetUp"],
    "python": ["drive.py prepare", "compileall", '"source":'],
    "ruby": ["prepare.rb"],
}


@pytest.fixture
def commands(monkeypatch):
    """Those of every build, and the request to every driver."""
    seen, build, drive = [], ContainerSandbox.build, ContainerSandbox.drive
    monkeypatch.setattr(ContainerSandbox, "build", lambda self, *a, **k: seen.append(a[0]) or build(self, *a, **k))
    monkeypatch.setattr(ContainerSandbox, "drive", lambda self, *a, **k: seen.append(a[1]) or drive(self, *a, **k))
    return seen


def judged(task, answer, cache, **options):
    with Judge(sandbox="docker", cache=cache, **options) as judge:
        return judge.judge(task, answer)


def tasks_in(project):
    return load_tasks(project.folder / "tasks.jsonl", repos=project.folder / "repos")


@pytest.mark.parametrize("language", STEPS)
def test_a_later_run_repeats_no_step_and_gives_the_same_verdict(tmp_path, commands, language):
    task, seen = total_task(tmp_path, copy_shop(language, tmp_path)), []
    # Another limit makes it another verdict.
    for timeout in (30, 31):
        commands.clear()
        verdict = judged(task, ANSWERS[language], tmp_path / "cache", mutation=True, timeout=timeout)
        seen.append(
            (verdict.model_copy(update={"log": ""}), [step for step in STEPS[language] if step in str(commands)])
        )
    (first, steps), later = seen
    assert (first.outcome, first.mutation_score > 0, steps) == (Outcome.PASSED, True, STEPS[language])
    assert later == (first, [])


def test_a_file_that_a_gemspec_writes_is_taken_over_until_the_repository_changes(project, commands):
    for number, word in enumerate(["old", "old", "new"]):
        gemspec = (
            f'File.write(File.join(__dir__, "made.txt"), "{word}") unless File.exist?(File.join(__dir__, "made.txt"))\n'
            'Gem::Specification.new { |s| s.name = "sums"; s.version = "1"; s.summary = "a"; s.authors = ["a"] }\n'
        )
        write_files(project.folder / "repos/sums", {"sums.gemspec": gemspec})
        commands.clear()
        answer = spec(number, before=f'expect(File.read("made.txt")).to eq("{word}")')
        verdict = judged(tasks_in(project)[number], answer, project.folder / "kept")
        assert (verdict.outcome, "prepare.rb" in str(commands)) == (Outcome.PASSED, number != 1), verdict.log


def test_nothing_is_kept_of_a_step_that_failed_or_that_could_see_an_answer(project):
    provider, cache = providers.choose(Judging(sandbox="docker"), print), cache_in(project.folder / "kept")
    with (
        closing(Environments(provider, RepositoryFolders(), cache)) as pool,
        pool.lend(Registry([]).language("ruby"), tasks_in(project)[0]) as environment,
    ):
        sandbox = environment.sandbox

        def runs(ending):
            command = f"echo ran; touch {sandbox.paths.tools}/made; {ending}"
            return [bool(build_once(sandbox, command, sandbox.paths.tools, ["made"]).output) for _ in range(2)]

        assert runs("false") == [True, True]
        sandbox.write({f"{sandbox.paths.repo}/lib/sums.rb": b"# a model's code"})
        assert runs("true") == [True, True]
        sandbox.reset()
        assert runs("true") == [True, False]
