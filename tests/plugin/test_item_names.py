"""An item's id names its task, so that it can be pasted back."""

import pytest

from tests.support.cases import write_jsonl
from tests.support.project import task_record

LISTING = ("--xrepotest-model=empty", "--collect-only", "-q")
OWN_IDS = "def pytest_make_parametrize_id():\n    return 'mine'\n"


@pytest.mark.parametrize(("padding", "conftest"), [("x" * 50, ""), ("", OWN_IDS)], ids=["long", "hook"])
def test_neither_its_length_nor_a_projects_hook_renames_an_item(project, padding, conftest):
    project.write("conftest.py", conftest)
    repository, function = f"sums{padding}", f"add{padding}"
    project.write(f"repos/{repository}/lib/sums.rb", "")
    record = {**task_record(0), "file_path": f"{repository}/lib/sums.rb", "function_name": function}
    write_jsonl(project.folder / "tasks.jsonl", [record, task_record(1)])
    node_id = f"xrepotest/empty/standard::test_task[ruby-0-{repository}-{function}]"
    assert project.run(*LISTING, node_id).output.splitlines()[:2] == [node_id, ""]
