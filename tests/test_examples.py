"""The examples that the docs point to work as they are."""

import shutil

import pytest

from tests.support.cases import read_jsonl, write_jsonl
from tests.support.project import spec

pytestmark = pytest.mark.docker


def test_the_prompt_mode_in_the_root_conftest(project, served, endpoint, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "conftest.py", project.folder)
    endpoint.script(spec(0))
    assert project.run(served, "--xrepotest-mode=edge_cases", "-k", "add_0").status == 0
    assert endpoint.requests[0].prompt.endswith("list the edge cases of add_0. Test each.")


def test_the_language_plugin_crawls_prompts_and_judges(project, pytestconfig):
    site = shutil.copytree(pytestconfig.rootpath / "examples/language_plugin", project.folder / "site")
    project.write("site/shell-1.dist-info/METADATA", "Name: shell\nVersion: 1\n")
    project.write("site/shell-1.dist-info/entry_points.txt", "[pytest11]\nxrepotest_shell = xrepotest_shell\n")
    project.environment["PYTHONPATH"] = str(site)
    project.write("tools/words.sh", 'shout() {\n  echo "${1^^}"\n}\n\ngreet() {\n  shout "hi $1"\n}\n')
    project.command("crawl tools --no-filters --output shell.jsonl")
    checks = ('[ "$(greet x)" = "HI X" ]', '[ "$(greet x)" = "hi x" ]', "true", "if")
    replies = [f"```bash\ntest_it() {{\n  {check}\n}}\n```" for check in checks]
    greet = read_jsonl(project.folder / "shell.jsonl")[1]["task_id"]
    write_jsonl(project.folder / "answers.jsonl", [{"task_id": greet, "response": replies}])
    options = (
        "--xrepotest-tasks=shell.jsonl",
        "--xrepotest-mode=sliced",
        "--xrepotest-samples=4",
        "--xrepotest-cache=off",
        "--xrepotest-mutation",
    )
    project.run("--xrepotest-model=replay:answers.jsonl", *options, "-k", "greet", bare=True)
    assert project.rows()[0]["outcomes"] == ["passed", "failed", "not_invoked", "compile_error"]
    mutants = project.rows()[0]["verdicts"][0]["mutation"]["mutants"]
    assert [(each["operator"], each["fate"]) for each in mutants] == [("replace_body", "assertion")]
    assert "shout() {" in read_jsonl(next(project.folder.rglob("prompts.jsonl")))[0]["prompt"]
