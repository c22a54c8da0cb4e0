"""Cached verdicts are renewed by all that can change a verdict, and by nothing else."""

import importlib
import re
import shutil
import sys

import pytest

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store import code_digests
from pytest_xrepotest.store.toml import read_toml


def forget():
    for name in ("_own_code", "_own_files", "_parser_versions", "plugin_digest"):
        getattr(code_digests, name).cache_clear()


@pytest.fixture
def renews(tmp_path, monkeypatch):
    """Whether text added to a file changes the key of a language's verdicts."""
    monkeypatch.syspath_prepend(tmp_path)

    def check(language, file, text="\n"):
        forget()
        before = code_digests.judging_digest(language)
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / file).open("a") as opened:
            opened.write(text)
        forget()
        importlib.invalidate_caches()
        return code_digests.judging_digest(language) != before

    yield check
    forget()


def test_the_harness(renews, tmp_path, monkeypatch):
    monkeypatch.setattr(code_digests, "_PACKAGE", shutil.copytree(code_digests._PACKAGE, tmp_path / "own"))
    expected = {
        "analysis/html_report/style.css": False,
        "cli/doctor.py": False,
        "models/endpoint.py": False,
        "prompts/templates/file.md.jinja": False,
        "benchmarks/unit/templates/task.md.jinja": False,
        "languages/ruby/rules.md": False,
        "results/terminal.py": False,
        "languages/ruby/drivers/bin/judge.rb": True,
        "benchmarks/unit/judging.py": True,
        "sandbox/docker/supervisor/main.pl": True,
        "judge/__init__.py": True,
        "judge/brand_new.py": True,
        "brand/new.py": True,
    }
    assert {file: renews(Registry([]).language("other"), f"own/{file}") for file in expected} == expected


def test_what_judges_imports_nothing_that_is_left_out():
    waiting, seen = ["judge/__init__.py"], set()
    while waiting:
        seen.add(name := waiting.pop())
        for module in re.findall(
            r"from pytest_xrepotest\.((?:run|judge|results)\.\w+)", (code_digests._PACKAGE / name).read_text()
        ):
            waiting += {f"{module.replace('.', '/')}.py"} - seen
    assert len(seen) > 1
    assert list(filter(code_digests._DECIDES_NOTHING.fullmatch, seen)) == []


def test_a_plugins_package_drivers_and_grammar(renews, tmp_path, pytestconfig, monkeypatch):
    shutil.copytree(pytestconfig.rootpath / "examples/language_plugin/xrepotest_shell", tmp_path / "xrepotest_shell")
    plugin = importlib.import_module("xrepotest_shell")
    monkeypatch.setitem(sys.modules, "xrepotest_shell", sys.modules.pop("xrepotest_shell"))
    registry = Registry([plugin])
    (name,) = set(registry.language_names) - set(Registry([]).language_names)
    language = registry.language(name)
    assert renews(language, "xrepotest_shell/drivers/judge.sh")
    assert renews(language, "xrepotest_shell/reports.py")
    assert renews(language, "tree_sitter_bash-9.dist-info/METADATA", "Name: tree-sitter-bash\nVersion: 9\n")
    assert not renews(language, "unrelated-9.dist-info/METADATA", "Name: unrelated\nVersion: 9\n")
    language.drivers = tmp_path / "elsewhere"
    assert renews(language, "elsewhere/judge.sh")
    assert not renews(registry.language("ruby"), "xrepotest_shell/drivers/judge.sh")


def test_every_grammar_is_pinned(pytestconfig):
    needed = read_toml(pytestconfig.rootpath / "pyproject.toml", "project")["project"]["dependencies"]
    grammars = [each for each in needed if each.startswith("tree-sitter-")]
    assert len(grammars) == 6
    assert all("==" in each for each in grammars)
