"""Runs an empty test under the repository's set-up, and reports what such a test can use."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .job import Job

_TEST_LIBRARIES = re.compile(
    r"pytest(-.*)?|absl-py|aioresponses|anyio|dirty-equals|django|factory-boy|faker|flexmock|freezegun|httpretty|httpx"
    r"|hypothesis|inline-snapshot|mock|model-bakery|moto|parameterized|pretend|pyfakefs|requests-mock|responses|respx"
    r"|syrupy|testfixtures|testtools|time-machine|trio|vcrpy|webtest"
)
#: They work on a whole suite, and offer a test nothing.
_FOR_SUITES = ("pytest-cov", "pytest-xdist", "pytest-xrepotest", "pytest-randomly", "pytest-sugar")


class Survey:
    """A pytest plugin."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.found: dict[str, Any] = {"works": False, "modules": [], "django": ""}

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when != "call" or not report.passed:
            return
        self.found["works"] = True
        for name in self._job.modules:
            with suppress(BaseException):
                importlib.import_module(name)
                self.found["modules"].append(name)
        settings = getattr(sys.modules.get("django.conf"), "settings", None)
        if settings is not None and settings.configured:
            self.found["django"] = getattr(settings, "SETTINGS_MODULE", None) or "the project's settings"


def main(job: Job) -> None:
    installed = {
        re.sub(r"[-_.]+", "-", each.metadata["Name"] or "").lower(): ".".join(each.version.split(".")[:2])
        for each in importlib.metadata.distributions()
    }
    libraries = {name: installed[name] for name in installed if _TEST_LIBRARIES.fullmatch(name)}
    survey = Survey(job)
    survey.found["version"] = "{}.{}".format(*sys.version_info)
    survey.found["libraries"] = {name: libraries[name] for name in libraries if name not in _FOR_SUITES}
    job.enter()
    from .session import run_pytest

    with suppress(BaseException):
        run_pytest(job, survey)
    Path(job.report).write_text(json.dumps(survey.found))
    os._exit(0)
