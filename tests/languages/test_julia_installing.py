"""Julia's installer makes the environment that `Pkg.test` would, from a registry on loopback."""

import pytest

from pytest_xrepotest import Judge, Outcome, build_prompt
from pytest_xrepotest.languages.julia.installing import INSTALLER
from tests.environments.test_layers import registry, repository, tasks_of  # noqa: F401
from tests.support import packages
from tests.support.shops import write_files

TILL = 'name = "Till"\nuuid = "0b6c8f0e-52f1-4c7e-8a11-2f0d6d1f0a09"\n'
MONEY, GONE = 'Money = "0b6c8f0e-52f1-4c7e-8a11-2f0d6d1f0a02"\n', 'Gone = "0b6c8f0e-52f1-4c7e-8a11-2f0d6d1f0a03"\n'
SOURCE = {"src/Till.jl": "module Till\nprice(euros) = 100euros\nend\n"}
TARGET = {"Project.toml": f'{TILL}[extras]\n{GONE}{MONEY}[targets]\ntest = ["Gone", "Money"]\n'}
OWN_PROJECT = {"Project.toml": TILL, "test/Project.toml": f"[deps]\n{GONE}{MONEY}"}


@pytest.mark.parametrize(
    ("manifests", "projects"),
    [
        (TARGET, ["."]),
        (OWN_PROJECT, ["."]),
        ({"Project.toml": f'{TILL}[extras]\n{MONEY}[targets]\ntest = ["Test"]\n'}, []),
        ({**TARGET, "test/Project.toml": '[deps]\nTest = "1"\nTill = "2"\n'}, []),
    ],
)
def test_a_layer_is_made_only_for_what_pkg_test_would_install(manifests, projects):
    files = {path: content.encode() for path, content in manifests.items()}
    assert INSTALLER.projects(files, lambda folder: folder != "test") == projects


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("manifests", [TARGET, OWN_PROJECT])
def test_the_test_dependencies_that_can_be_had_are_installed(registry, repository, monkeypatch, capsys, manifests):  # noqa: F811
    customer = packages.julia(registry)
    monkeypatch.setenv("JULIA_PKG_SERVER", registry.url)
    home = write_files(repository.with_name("home"), customer.secret_files)
    set_up = {"test/runtests.jl": "using Test, Gone, Money, Till\n@test Till.price(1) == 100\n"}
    (task,) = tasks_of(write_files(repository, {**SOURCE, **manifests, **set_up}))
    with Judge(install_secret=[f"{home / path}={path}" for path in customer.secret_files], sandbox="docker") as judge:
        verdict = judge.judge(task, "@test Till.price(2) == Money.cents(2)")
    assert verdict.outcome is Outcome.PASSED, verdict.log
    assert "the test dependency Gone is not installed" in capsys.readouterr().err
    assert "Installed for tests: Test, Money 1.0.0." in build_prompt(task).user


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_test_dependency_in_the_repository_needs_no_registry(registry, repository, monkeypatch):  # noqa: F811
    # As a proxy it refuses everything, so Pkg cannot turn to its own registry either.
    monkeypatch.setenv("JULIA_PKG_SERVER", registry.url)
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://{registry.host}")
    files = {
        "Project.toml": f'{TILL}[extras]\n{MONEY}[sources]\nMoney = {{path = "test/Money"}}\n'
        '[targets]\ntest = ["Money"]\n',
        "test/Money/Project.toml": 'name = "Money"\nversion = "1.0.0"\n' + MONEY.replace("Money", "uuid"),
        "test/Money/src/Money.jl": "module Money\ncents(euros) = 100euros\nend\n",
    }
    (task,) = tasks_of(write_files(repository, {**SOURCE, **files}))
    with Judge(sandbox="docker") as judge:
        verdict = judge.judge(task, "using Money\n@test Till.price(2) == Money.cents(2)")
    assert verdict.outcome is Outcome.PASSED, verdict.log
