"""A starter library stays the same when Debian's point release replaces its package."""

import functools
import hashlib
import re
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pytest_xrepotest import HarnessError
from pytest_xrepotest.store.downloads import Downloads, Pin
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.tasks.libraries import pins

OLD = b"version 1"
PIN = Pin(file="pool/sums_1_all.deb", sha256=hashlib.sha256(OLD).hexdigest(), sha1=hashlib.sha1(OLD).hexdigest())
IN_MIRROR, IN_SNAPSHOTS = f"mirror/{PIN.file}", f"snapshots/file/{PIN.sha1}"


@pytest.fixture
def debian(project, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=project.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("mirror", "snapshots"):
            monkeypatch.setenv(f"XREPOTEST_DEBIAN_{name.upper()}", f"http://127.0.0.1:{server.server_port}/{name}")
        yield Downloads()
        server.shutdown()


@pytest.mark.parametrize(
    "files", [{IN_MIRROR: OLD}, {IN_SNAPSHOTS: OLD}, {IN_MIRROR: b"version 2", IN_SNAPSHOTS: OLD}], ids=str
)
def test_the_pinned_version_comes_from_the_mirror_or_the_snapshots(project, debian, files):
    for name, content in files.items():
        project.write(name, content.decode())
    assert debian.pinned(PIN) == OLD


def test_no_other_content_is_taken(project, debian):
    project.write(IN_SNAPSHOTS, "version 2")
    with pytest.raises(HarnessError, match=r"sums_1_all\.deb from Debian \(404 .*snapshots \(it does not match"):
        debian.pinned(PIN)


def test_every_starter_package_is_pinned():
    listings = "".join(file.read_text() for file in shipped("tasks").glob("*/*.toml"))
    assert set(re.findall(r'debian_package = "(.*)"', listings)) == set(pins())
