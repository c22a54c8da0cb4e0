"""Reports as a language's drivers write them."""

import json

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Completed

ENDED = Completed(0, "", 1)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def report_of(*records):
    return Report.parse(ENDED, jsonl(*records))
