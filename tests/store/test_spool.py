"""What is spooled comes back as it was, and takes no memory meanwhile."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_xrepotest.store import spool


def text(number):
    return f"größer {number} " * 10_000


def test_values_leave_memory_and_come_back_across_threads(own_home, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 300_000)
    kept = spool.SpooledDict()
    tracemalloc.start()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: kept.update({number: [text(number)]}), range(200)))
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert all(pool.map(lambda number: kept[number] == [text(number)], range(200)))
    assert (held < 2_000_000, list(own_home.iterdir())) == (True, [])


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_without_a_disk_memory_serves(own_home, monkeypatch, fault):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    if fault == "no folder":
        own_home.write_text("a file")
    else:
        monkeypatch.setattr(spool.tempfile, "TemporaryFile", lambda **_: open("/dev/full", "r+b", 0))  # noqa: PTH123, SIM115
    assert spool.Spool().put(text(1)).get() == text(1)
