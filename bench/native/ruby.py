"""`bundle exec rspec` at the top of the repository."""

import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.languages.ruby.tracing import TestNames

_FORMATTER = Path(__file__).with_name("places.rb")
_STATUSES = {"passed": "passed", "failed": "failed", "pending": "skipped"}


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    checkout.run(f"printf %s {shlex.quote(_FORMATTER.read_text())} >/tmp/places.rb")
    rspec = "bundle exec rspec" if "Gemfile" in checkout.files else "rspec"
    checkout.run(f"{rspec} --require /tmp/places.rb --format progress --format Places --out /tmp/report.json")
    names = TestNames(checkout.files)
    for example in json.loads(checkout.read("/tmp/report.json") or "{}").get("examples", ()):
        file = example["id"].rpartition("[")[0]
        lines = [int(place.split(":")[1]) for place in example["places"] if place.startswith(f"{file}:")]
        file = file.removeprefix("./")
        yield OwnTest(file, names.of(file, lines), _STATUSES[example["status"]])
