"""What is on disk survives a crash, a torn write and a full disk."""

import errno
import os
import resource
import signal
from contextlib import contextmanager

import pytest

from pytest_xrepotest.errors import StorageError
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.archives import pack_folder, unpack_files
from pytest_xrepotest.store.cache import FolderCache
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.jsonl import read_intact


@contextmanager
def room_for(size):
    """The kernel writes a file up to this size and then fails, just as on a full disk."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    file = tmp_path / "summary.json"
    write_atomically(file, [b"old"])
    with pytest.raises(StorageError, match=os.strerror(errno.EFBIG)), room_for(10):
        write_atomically(file, [b"new" * 100])
    assert [(path, path.read_bytes()) for path in tmp_path.iterdir()] == [(file, b"old")]


def test_a_torn_event_costs_only_itself(tmp_path):
    log = journal.Journal(target := tmp_path / "rows.jsonl")
    log.append({"number": 1})
    with pytest.raises(StorageError), room_for(30):
        log.append({"number": 2, "text": "x" * 100})
    log.append({"number": 3})
    assert journal.abandoned_journals(target) == []
    log.close()
    assert journal.abandoned_journals(target) == [log.path]
    assert list(read_intact(log.path)) == [{"number": 1}, {"number": 3}]


def test_a_damaged_cache_entry_counts_as_absent(tmp_path):
    cache = FolderCache(tmp_path)
    cache.put("answers", "abc", "größer")
    assert cache.get("answers", "abc") == "größer"
    (entry,) = tmp_path.rglob("abc")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert cache.get("answers", "abc") is None


def test_an_archive_leaves_out_history_build_caches_and_private_files(tmp_path):
    for name in ("src/a.rs", ".git/config", "target/CACHEDIR.TAG", "target/big", "data/results/x"):
        write_atomically(tmp_path / name, [b"text"])
    before = pack_folder(tmp_path, leave_out={tmp_path / "data/results"})
    assert unpack_files(before) == {"src/a.rs": b"text"}
    os.utime(tmp_path / "src/a.rs", (1, 1))
    assert pack_folder(tmp_path, leave_out={tmp_path / "data/results"}) == before
