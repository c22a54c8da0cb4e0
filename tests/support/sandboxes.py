"""Sandboxes of each kind with a small repository, and ways for a test to change it."""

import pytest

from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.apptainer.container import Apptainer, find_program
from pytest_xrepotest.sandbox.apptainer.unpacking import unpacked
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.export import export
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.sandbox.exported import ExportFolder
from pytest_xrepotest.sandbox.local.bubblewrap import Bubblewrap
from pytest_xrepotest.sandbox.local.sandbox import LocalSandbox
from pytest_xrepotest.store.archives import pack_files

#: Its images come from Docker.
APPTAINER = [pytest.mark.docker, pytest.mark.needs("apptainer")]
ALLOWED = limits.Limits(memory_mib=1200, build_timeout=60)
FILES = {"main.txt": b"source", "deep/er.txt": b"more"}
CHECKOUT = {
    "data/a/fixture": b"first",
    "data/b/fixture": b"other",
    "src/focal": b"function",
    "src/beside": b"helper",
    "src/vendor/library": b"dependency",
}
#: Prints all that a test could notice of the repository's files.
STATE = "find . -type d -printf '%p %m\\n' -o -printf '%p %y %m %T@ %l ' -exec cat {} \\; -printf '\\n' | sort"
CHANGES = [
    "echo new >main.txt",
    "echo more >>data/a/fixture",
    ": >src/beside",
    "chmod 0 main.txt data/a",
    "touch -d 2001-01-01 data/a/fixture data/b",
    "cp -p main.txt was && printf SOURCE 1<>main.txt && touch -r was main.txt && rm was",
    "mv main.txt data/a/fixture",
    "rm main.txt",
    "rm -r data",
    "mv data/a data/c && mv data/b data/a && mv data/c data/b",
    "rm main.txt && ln -s deep/er.txt main.txt",
    "rm -r deep && echo file >deep",
    "mkdir -p data/node_modules/new && chmod 0 data/node_modules",
]


def exported_base():
    image = Images(connect(), print).ensure_base()
    export(image, ExportFolder())
    return ExportFolder().find(image.tag)


def open_sandbox(kind, files=FILES):
    if kind == "docker":
        client = connect()
        sandbox = ContainerSandbox(client, Images(client, print).ensure_base().id, "a repo", 0, ALLOWED)
    elif kind == "apptainer":
        image = exported_base()
        root = unpacked(image, None, ExportFolder(), print)
        sandbox = LocalSandbox("a repo", ALLOWED, Apptainer(find_program(), root, image.variables))
    else:
        isolation = Bubblewrap(()) if kind == "bubblewrap" else None
        sandbox = LocalSandbox("a repo", ALLOWED, isolation, {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"})
    sandbox.unpack(pack_files(files), sandbox.paths.repo)
    return sandbox
