"""The count of tests that a driver reports as a `tally` record."""

import re
from collections.abc import Iterable

from pytest_xrepotest.protocols import Tally

_TALLY = re.compile(rb"tally (\d{1,9}) (\d{1,9}) (\d{1,9})")


def tally_in(records: Iterable[bytes]) -> Tally | None:
    tallies = [record for record in records if record.startswith(b"tally")]
    # The driver writes one. With two, there is no telling which is the test's own.
    counts = _TALLY.fullmatch(tallies[0]) if len(tallies) == 1 else None
    return Tally(*map(int, counts.groups())) if counts else None
