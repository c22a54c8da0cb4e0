"""A sandbox and a language that work in memory, so that the logic of a run is tested in moments and anywhere.

The language reads Ruby, and judges the specs of `project.spec` by their arithmetic. This module is also the pytest
plugin that puts both in place.
"""

import re
from dataclasses import replace

import pytest

from pytest_xrepotest.languages.ruby import Ruby
from pytest_xrepotest.protocols import Completed, Evidence, Paths, Runner, Tally
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.store.archives import unpack_files


class MemorySandbox:
    paths = Paths(repo="/repo", cache="/cache", tools="/tools", stage="/stage", out="/out")

    def __init__(self):
        self._files = {}

    def unpack(self, archive, folder):
        self._files |= {f"{folder}/{path}": content for path, content in unpack_files(archive).items()}

    def read(self, path):
        return self._files.get(path)

    def protect(self, path):
        pass

    def reset(self):
        pass

    def close(self):
        pass


class MemoryProvider(Provider):
    name = "local"
    has_images = False
    is_interactive = False

    def describe(self, spec):
        return "memory"

    def toolchain(self, spec):
        return "memory"

    def open(self, spec, repository_bytes, preparations=None):
        return MemorySandbox()


class ArithmeticRunner(Runner):
    #: Called with each test's code before it is judged, and with "" for a control test.
    before = staticmethod(lambda code: None)

    def judge(self, focal, code, timeout):
        self.before(code)
        if code.count("(") != code.count(")"):
            return Evidence(compiled=False, log="syntax error")
        calls = [map(int, each) for each in re.findall(r"add_(\d+)\((\d+)\)\)\.to eq\((\d+)\)", code)]
        wrong = [
            f"expected: {wanted}, got: {value + added}" for added, value, wanted in calls if value + added != wanted
        ]
        evidence = _evidence(focal, "\n".join(wrong), invoked=f"{focal.function.name.rpartition('.')[2]}(" in code)
        return replace(evidence, asserts="expect" in code)

    def control(self, focal, timeout):
        self.before("")
        return _evidence(focal, "cannot load such file" if b"not_installed" in focal.source else "", invoked=False)

    def viable(self, focal, mutants):
        return set()

    def run_mutants(self, focal, code, mutants, clean, timeout):
        return {}


def _evidence(focal, failure, invoked):
    tally = Tally(failed=1) if failure else Tally(passed=1)
    return Evidence(
        True, failure, Completed(tally.failed, failure, 0), tally, invoked, {focal.function.start_line: True}
    )


class Arithmetic(Ruby):
    drivers = installer = support = own_tests = None

    def runner(self, sandbox):
        return ArithmeticRunner()


def pytest_xrepotest_languages():
    return {"ruby": Arithmetic}


def choose(*_arguments, **_options):
    return MemoryProvider()


@pytest.hookimpl(tryfirst=True)
def pytest_configure():
    providers.choose = choose
