"""A file that is nested too deeply gives a message with its name."""

import json
import shlex

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.environments.origins import own_setup
from pytest_xrepotest.errors import UsageError
from tests.support.project import task_record

TASKS = "--tasks tasks.jsonl --repos repos"
FILES = {
    "subset": (f"list {TASKS} --subset deep", "{list}"),
    "subset in lines": (f"list {TASKS} --subset deep", "0\n{list}\n"),
    "subset of records": (f"list {TASKS} --subset deep", '{{"task_id": {list}}}'),
    "sources": ("crawl deep -o out.jsonl", "{list}"),
    "matrix": ("matrix deep --dry-run", 'extra_body = {{a = {list}}}\n[[models]]\nmodel = "empty"'),
    "matrix with dotted keys": ("matrix deep --dry-run", '[[models]]\nmodel = "empty"\nextra_body.{keys} = 1'),
    "config": ("crawl repos/sums --config deep -o out.jsonl", "packages = {list}"),
    "agents": (f"run --lang ruby {TASKS} --model agent:codex --agents deep", "agents = {list}"),
    "tasks": ("show 0 --tasks deep --repos repos", '{{{task}, "more": {list}}}\n'),
    "answers": (f"run --lang ruby {TASKS} --model replay:deep", '{{"task_id": 0, "response": {list}}}\n'),
    "results": ("report deep", '{{{task}, "checks": {list}}}\n'),
}


# The first depth gets through Python's parsers, and the second does not.
@pytest.mark.parametrize("depth", [400, 2000])
@pytest.mark.parametrize("kind", FILES)
def test_the_file_is_named(project, capsys, monkeypatch, own_home, kind, depth):
    monkeypatch.chdir(project.folder)
    line, content = FILES[kind]
    task = json.dumps(task_record(0))[1:-1]
    project.write("deep", content.format(list="[" * depth + "]" * depth, keys=".".join("a" * depth), task=task))
    assert main(shlex.split(line)) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert "deep:" in said
    assert said.endswith("it is nested more than 100 levels deep")


def test_a_repositorys_own_config_and_an_option_are_named(project, capsys, monkeypatch, own_home):
    monkeypatch.chdir(project.folder)
    deep = "[" * 2000 + "]" * 2000
    with pytest.raises(UsageError, match=r"sums/xrepotest\.toml: not valid TOML: it is nested"):
        own_setup({"xrepotest.toml": f"watch = {deep}".encode()}, "sums")
    assert main(["run", "--model=m", f"--extra-body={deep}"]) == 2
    assert "--extra-body is not valid JSON: recursion limit exceeded" in capsys.readouterr().err
