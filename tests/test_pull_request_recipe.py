"""The workflow in `docs/gain.md` runs as it is written, but for its steps that install and upload."""

import re
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import pytest

from tests.support.project import clean_environment
from tests.support.shops import ANSWERS, commit_all, copy_shop, git

PAGE = Path(__file__).parent.parent / "docs/gain.md"
REPLY = ANSWERS["python"].replace("total", "receipt").replace("119", "7121")


def run_workflow(checkout, folder, endpoint):
    (workflow,) = re.findall(r"(?s)```yaml\n(.*?)```", PAGE.read_text())
    scripts = re.findall(r"(?m)^ +run: \|\n((?: {10}.*\n)+)", workflow)
    assert len(scripts) == 3
    variables = clean_environment(
        GITHUB_BASE_REF="main",
        GITHUB_STEP_SUMMARY=str(folder / "summary.md"),
        RUNNER_TEMP=str(folder),
        OPENAI_BASE_URL=endpoint.url,
        OPENAI_API_KEY="not-a-key",
    )
    variables["PATH"] = f"{sysconfig.get_path('scripts')}:{variables['PATH']}"
    for script in scripts:
        subprocess.run(["bash", "-e", "-c", textwrap.dedent(script)], cwd=checkout, env=variables, check=True)
    return (folder / "summary.md").read_text(), folder / re.search(r"path: \${{ runner.temp }}/(\S+)", workflow)[1]


@pytest.fixture
def checkout(tmp_path):
    commit_all(copy_shop("python", tmp_path / "origin"))
    git(tmp_path, "clone", "origin/shop")
    git(tmp_path / "shop", "checkout", "-b", "work")
    return tmp_path / "shop"


@pytest.mark.docker
def test_a_branch_gets_a_summary_and_a_patch_for_its_changes(checkout, tmp_path, endpoint):
    till = checkout / "src/shop/till.py"
    till.write_text(till.read_text().replace("7001", "7002"))
    commit_all(checkout)
    endpoint.respond = lambda request: f"```python\n{REPLY}\n```"
    summary, patch = run_workflow(checkout, tmp_path, endpoint)
    assert "| receipt | shop/src/shop/till.py | 0 | 3 | 1 |" in summary
    assert "| receipt | tests/test_till_receipt.py | 3 |" in summary
    assert "bugs included" in summary
    assert git(checkout, "status", "--porcelain") == ""
    git(checkout, "apply", patch)
    assert (checkout / "tests/test_till_receipt.py").read_text() == f"{REPLY}\n"


def test_a_branch_that_changes_no_function_passes_without_a_call(checkout, tmp_path, endpoint):
    summary, patch = run_workflow(checkout, tmp_path, endpoint)
    assert ("No function" in summary, patch.exists(), endpoint.requests) == (True, False, [])
