"""Whole verdicts for tests that change the repository's files, as they may in a checkout."""

import pytest

from pytest_xrepotest import Outcome, load_tasks
from tests.support.cases import write_jsonl
from tests.support.needs import require_on_host

pytestmark = pytest.mark.slow

# Each answer passes only on an untouched fixture, spoils it, and checks nothing of the function.
PROJECTS = {
    "go": (
        {"go.mod": "module sums\n\ngo 1.21\n"},
        ("sums.go", "package sums\n\n{}\n", "Add", "func Add(n int) int {\n\treturn n + 1\n}"),
        """package sums
import ("os"; "testing")
func TestAdd(t *testing.T) {
    Add(1)
    if text, _ := os.ReadFile("data/fixture"); string(text) != "new" { t.Fatal(text) }
    if os.WriteFile("data/fixture", []byte("old"), 0) != nil || os.Chmod("data/fixture", 0o600) != nil { t.Fail() }
}""",
    ),
    "php": (
        {"composer.json": '{"autoload": {"files": ["src/sums.php"]}}'},
        ("src/sums.php", "<?php\n\n{}\n", "add", "function add($n)\n{\n    return $n + 1;\n}"),
        """<?php
class AddTest extends PHPUnit\\Framework\\TestCase {
    public function testAdd(): void {
        add(1);
        $this->assertSame('new', file_get_contents('data/fixture'));
        $this->assertSame(3, file_put_contents('data/fixture', 'old'));
    }
}""",
    ),
    "python": (
        {},
        ("sums.py", "{}\n", "add", "def add(n):\n    return n + 1"),
        """import pathlib, sums
def test_add():
    sums.add(1)
    assert pathlib.Path("data/fixture").read_text() == "new"
    pathlib.Path("data/fixture").write_text("old")
""",
    ),
    "ruby": (
        {},
        ("lib/sums.rb", "{}\n", "add", "def add(n)\n  n + 1\nend"),
        """require "sums"
RSpec.describe "add" do
  it "runs" do
    add(1)
    expect(File.read("data/fixture")).to eq("new")
    File.write("data/fixture", "old")
  end
end""",
    ),
}
THROUGH_A_MAP = """import mmap, sums
def test_add():
    sums.add({})
    with open("data/fixture", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        assert mapped[:] == b"new"
        mapped[:] = b"old"
"""


def task_in(project, language):
    files, (path, template, name, function), _ = PROJECTS[language]
    for file, text in {**files, path: template.format(function), "data/fixture": "new"}.items():
        project.write(f"repos/own/{file}", text)
    record = {"task_id": 0, "function_name": name, "file_path": f"own/{path}", "focal_code": function}
    write_jsonl(project.folder / "tasks.jsonl", [{**record, "language": language}])
    return load_tasks(project.folder / "tasks.jsonl", repos=project.folder / "repos")[0]


@pytest.mark.parametrize(
    ("language", "sandbox"),
    [
        pytest.param("php", "docker", marks=pytest.mark.docker),
        pytest.param("go", "docker", marks=[pytest.mark.docker, pytest.mark.exhaustive]),
        pytest.param("python", "docker", marks=[pytest.mark.docker, pytest.mark.exhaustive]),
        ("ruby", "local"),
    ],
)
def test_a_changed_fixture_is_back_for_each_mutant_and_the_next_answer(judges, project, language, sandbox):
    if sandbox == "local":
        require_on_host("ruby", "rspec")
    task, test = task_in(project, language), PROJECTS[language][2]
    for reply in (f"```{language}\n{test}\n```", f"```{language}\n{test.replace('(1)', '(2)')}\n```"):
        verdict = judges(sandbox=sandbox, mutation=True).judge(task, reply)
        assert verdict.outcome is Outcome.PASSED, verdict.log
        assert ({mutant.fate.value for mutant in verdict.mutation.mutants}, verdict.mutation.note) == ({"survived"}, "")


@pytest.mark.docker
def test_a_write_that_changes_no_time_stamp_is_gone_for_the_next_answer(judges, project):
    task = task_in(project, "python")
    for number in (1, 2):
        verdict = judges().judge(task, f"```python\n{THROUGH_A_MAP.format(number)}```")
        assert verdict.outcome is Outcome.PASSED, verdict.log
