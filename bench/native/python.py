"""`python -m pytest --junitxml` at the top of the repository."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.languages.kit.manifests import text_of

_DJANGO_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["'], *["']([\w.]+)""")


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    scripts = "".join(text_of(checkout.files, ".", name) for name in ("runtests.py", "manage.py"))
    # A project that uses Django's own runner names its settings there.
    settings = [f"--ds={name}" for name in _DJANGO_SETTINGS.findall(scripts)[:1]]
    checkout.run(" ".join(["python -m pytest --continue-on-collection-errors --junitxml=/tmp/junit.xml", *settings]))
    modules = {path.removesuffix(".py").replace("/", "."): path for path in checkout.files if path.endswith(".py")}
    for case in ElementTree.fromstring(checkout.read("/tmp/junit.xml") or "<none/>").iter("testcase"):
        place, function = case.attrib["classname"], case.attrib["name"].partition("[")[0]
        module = max((each for each in modules if f"{place}.".startswith(f"{each}.")), key=len, default=place)
        file, name = modules.get(module, module), f"{place}.{function}".removeprefix(f"{module}.")
        # The tracer names an inherited test after the class that defines it.
        alike = [test.name for test in traced if test.file == file and f".{test.name}".endswith(f".{function}")]
        # absl numbers a test's parameters.
        alike = alike or [test.name for test in traced if (test.file, test.name) == (file, name.rstrip("0123456789"))]
        tags = {child.tag for child in case}
        status = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        yield OwnTest(file, name if name in alike or not alike else alike[0], status)
