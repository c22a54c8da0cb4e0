"""A Python project gets its own interpreter, and what its tests need at the locked versions."""

import secrets

import pytest

from pytest_xrepotest import Judge, Outcome, load_tasks
from pytest_xrepotest.languages.python import language
from pytest_xrepotest.languages.python.setup.xrepotest_setup.projects import Project
from pytest_xrepotest.languages.python.setup.xrepotest_setup.requirements import poetry_range
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from tests.support.shops import crawl, write_files

NAMED = '[project]\nname = "till"\nversion = "1"\n'
PRICE = "def price(count):\n    if count > 9:\n        return 2 * count\n    return 3 * count\n"
CHECKS = "    assert [price(9), price(10)] == [27, 20]\n"


@pytest.mark.parametrize(
    ("files", "projects"),
    [
        ({"pyproject.toml": NAMED + 'requires-python = ">=3.9,<4"'}, []),
        ({"pyproject.toml": NAMED + 'requires-python = ">=3.9,<3.12"'}, ["."]),
        ({"pyproject.toml": NAMED + 'requires-python = ">=3.14"'}, ["."]),
        ({"pyproject.toml": '[dependency-groups]\ntest = ["freezegun"]'}, ["."]),
        ({"requirements/test.txt": "six", "docs/requirements.txt": "sphinx"}, ["."]),
        ({"api/tests/requirements.txt": "six"}, ["api"]),
        ({"requirements.txt": "# Nothing yet.\n"}, []),
    ],
)
def test_a_layer_is_made_only_for_what_the_image_lacks(files, projects):
    encoded = {path: text.encode() for path, text in files.items()}
    assert language().installer.projects(encoded, lambda folder: folder != "docs") == projects


@pytest.mark.parametrize(
    ("written", "standard"),
    [("^1.2", ">=1.2,<2"), ("^0.2.3", ">=0.2.3,<0.3"), ("~1.2.3", ">=1.2.3,<1.3"), ("1.4", "==1.4"), ("*", "")],
)
def test_poetrys_ranges(written, standard):
    assert poetry_range(written) == standard


def test_what_tests_need_comes_first_and_what_other_chores_need_stays_out(tmp_path, monkeypatch):
    pytest.importorskip("tomllib", reason="for lack of Python 3.11")
    groups = 'dev = ["ruff", "rich"]\ntest = ["mock", {include-group = "base"}]\nbase = ["six"]\n'
    others = 'docs = ["myst-parser"]\ntests-min = ["six==1.0"]\n'
    extras = '[project.optional-dependencies]\ndocker = ["docker"]\ndocs = ["myst-parser"]\n'
    monkeypatch.chdir(
        write_files(tmp_path, {"pyproject.toml": f"{NAMED}{extras}[dependency-groups]\n{groups}{others}"})
    )
    wanted = [line for _, lines in Project(tmp_path).optional() for line in lines]
    assert list(dict.fromkeys(wanted)) == ["mock", "six", "rich", "docker"]


@pytest.mark.parametrize(
    "line",
    ["-rneeds.txt", "-Urneeds.txt", "-Ur {toxinidir}/needs.txt", "--upgrade -r needs.txt", "-U six", "-U\n  six"],
)
def test_toxs_lines_may_ask_for_an_upgrade(tmp_path, monkeypatch, line):
    pytest.importorskip("tomllib", reason="for lack of Python 3.11")
    monkeypatch.chdir(write_files(tmp_path, {"tox.ini": f"[testenv]\ndeps =\n  {line}\n", "needs.txt": "six\n"}))
    assert [each for _, lines in Project(tmp_path).optional() for each in lines] == ["six"]


@pytest.fixture
def verdict_in(tmp_path):
    """Of an answer for the function `price`, in a repository with these files."""
    folder = tmp_path / f"till{secrets.token_hex(4)}"

    def judge(files, answer, **options):
        crawl(tmp_path / "tasks.jsonl", write_files(folder, {"till.py": PRICE, **files}), "--no-filters")
        task = next(each for each in load_tasks(tmp_path / "tasks.jsonl") if each.function_name == "price")
        with Judge(sandbox="docker", timeout=120, **options) as judging:
            verdict = judging.judge(task, answer)
        assert verdict.outcome is Outcome.PASSED and "left out" not in verdict.log, verdict.log
        return verdict

    yield judge
    Images(connect(), print).prune(lambda tag: folder.name in tag)


UV_LOCK = "".join(
    f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = {{ registry = "https://pypi.org/simple" }}\n'
    for name, version in (("six", "1.15.0"), ("pytest", "7.4.4"))
)
PINNED = "import pytest, six\nfrom till import price\n\ndef test_price():\n"
PINNED += f"    assert (six.__version__, pytest.__version__) == ('1.15.0', '7.4.4')\n{CHECKS}"
PROJECTS = {
    "uv, with a group that cannot be had in full": {
        "pyproject.toml": NAMED + '[dependency-groups]\ntest = ["iniconfig>=999", "six", "pytest"]\n',
        "uv.lock": UV_LOCK,
    },
    "poetry, with no package": {
        "pyproject.toml": '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\nsix = "^1.10"\n'
        '[tool.poetry.group.dev.dependencies]\npytest = "^7"\n',
        "poetry.lock": UV_LOCK.replace('source = { registry = "https://pypi.org/simple" }\n', ""),
    },
    "an application that does not build, and an extra": {
        "pyproject.toml": NAMED + 'dependencies = ["pytest==7.4.4"]\n'
        '[project.optional-dependencies]\nold = ["six==1.15.0"]\n',
        "web/__init__.py": "",
        "worker/__init__.py": "",
    },
    "no manifest": {"xrepotest.toml": 'after_install = ["pip install six==1.15.0 pytest==7.4.4"]\n'},
}


@pytest.mark.docker
@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", PROJECTS)
def test_a_project_gets_its_own_versions(verdict_in, kind):
    assert verdict_in(PROJECTS[kind], PINNED, mutation=True).mutation_score > 80


@pytest.mark.docker
@pytest.mark.exhaustive
@pytest.mark.parametrize("version", ["3.8", "3.11", "3.14"])
def test_another_python_measures_beside_the_tests_own_trace_function(verdict_in, version):
    answer = (
        "import sys\nfrom till import price\n\ndef test_price():\n"
        f"    assert sys.version.startswith('{version}.') and sys.gettrace() is None\n"
        "    calls = []\n    sys.settrace(lambda frame, *_: calls.append(frame.f_code.co_name))\n"
        "    nine = price(9)\n    sys.settrace(None)\n    assert (calls, nine, price(10)) == (['price'], 27, 20)\n"
    )
    verdict = verdict_in({"pyproject.toml": f'{NAMED}requires-python = "=={version}.*"\n'}, answer, mutation=True)
    assert (verdict.line_coverage, verdict.coverage.branch_percent) == (100, 100)
    assert verdict.mutation_score > 80


@pytest.mark.docker
@pytest.mark.exhaustive
def test_django_is_set_up_with_the_settings_of_its_manage_file(verdict_in):
    files = {
        "till.py": "",
        "site/requirements.txt": "django>=5.2,<6\n",
        "site/manage.py": 'import os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "options")\n',
        "site/options.py": 'INSTALLED_APPS = ["orders"]\n'
        'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}\n',
        "site/orders/__init__.py": "",
        "site/orders/models.py": "from django.db import models\n\nclass Order(models.Model):\n    pass\n\n"
        "def price():\n    return 3 * Order.objects.count()\n",
    }
    answer = (
        "from django.test import TestCase\nfrom orders.models import Order, price\n\nclass Prices(TestCase):\n"
        "    def test_price(self):\n        Order.objects.create()\n        self.assertEqual(price(), 3)\n"
    )
    assert verdict_in(files, answer, mutation=True).mutation_score > 60


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_function_that_numba_compiles_is_seen_and_mutated(verdict_in):
    files = {"requirements.txt": "numba\n", "till.py": f"import numba\n\n@numba.njit\n{PRICE}"}
    # Only compiled code overflows.
    answer = f"from till import price\n\ndef test_price():\n{CHECKS}    assert price(2**62) < 0\n"
    verdict = verdict_in(files, answer, mutation=True)
    assert (verdict.line_coverage, verdict.mutation_score > 80) == (100, True)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_library_that_only_comes_with_a_linter_is_installed_if_it_is_imported(verdict_in):
    files = {
        "pyproject.toml": '[dependency-groups]\ndev = ["mypy", "pre-commit"]\n',
        "tests/test_till.py": "import typing_extensions\nimport yaml\n",
    }
    answer = "import importlib.util, typing_extensions, yaml\nfrom till import price\n\ndef test_price():\n"
    verdict_in(files, answer + CHECKS + "    assert not any(map(importlib.util.find_spec, ['mypy', 'virtualenv']))\n")


@pytest.mark.docker
@pytest.mark.exhaustive
def test_pygraphviz_gets_the_system_libraries_that_its_wheel_needs(verdict_in):
    answer = "import pygraphviz\nfrom till import price\n\ndef test_price():\n"
    verdict_in({"requirements.txt": "pygraphviz\n"}, answer + CHECKS)
