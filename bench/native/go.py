"""`go test -json ./...` in each module."""

import posixpath
from collections.abc import Iterator, Sequence

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.languages.go.modules import own_modules
from pytest_xrepotest.store.jsonl import json_lines

_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    files = {(posixpath.dirname(test.file) or ".", test.name): test.file for test in traced}
    for module, root in own_modules(checkout.files).items():
        for event in json_lines(checkout.run("go test -json ./...", root).encode()):
            name = event.get("Test", "")
            if name and "/" not in name and event["Action"] in _STATUSES:
                folder = posixpath.normpath(root + event["Package"].removeprefix(module))
                yield OwnTest(files.get((folder, name), folder), name, _STATUSES[event["Action"]])
