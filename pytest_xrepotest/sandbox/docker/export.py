"""Writes an engine's images as files, for a machine that has no engine."""

import gzip
import json
import tarfile
import tempfile
from functools import partial
from typing import IO, Any

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.sandbox.docker.engine import connect, engine_faults
from pytest_xrepotest.sandbox.docker.images import Image
from pytest_xrepotest.sandbox.exported import ExportedImage, ExportFolder
from pytest_xrepotest.store.files import storage_faults, write_atomically

_CHUNK = 1 << 20
#: The engine says nothing while it gathers a large image.
_PATIENCE = 3600


def export(image: Image, folder: ExportFolder) -> int:
    """Write what the folder lacks of it, and return how many bytes that was."""
    client: Any = connect(_PATIENCE)
    with client, engine_faults(f"exporting {image.tag}"):
        archives = client.inspect_image(image.id)["RootFS"]["Layers"]
        if missing := {each for each in archives if not folder.archive(each).is_file()}:
            with storage_faults(folder.path):
                folder.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder.path) as saved:
                for chunk in client.get_image(image.id, _CHUNK):
                    with storage_faults(folder.path):
                        saved.write(chunk)
                saved.seek(0)
                _split(saved, [each if each in missing else None for each in archives], folder)
    facts = {"tag": image.tag, "id": image.id, "architecture": image.architecture, "labels": dict(image.labels)}
    folder.add(ExportedImage(**facts, variables=dict(image.variables), archives=archives))
    return sum(folder.archive(each).stat().st_size for each in missing)


def _split(saved: IO[bytes], wanted: list[str | None], folder: ExportFolder) -> None:
    with tarfile.open(fileobj=saved) as whole:

        def opened(name: str) -> IO[bytes]:
            if (file := whole.extractfile(name)) is None:
                raise HarnessError(f"the engine's copy of an image lacks {name}")
            return file

        for name, sha256 in zip(json.load(opened("manifest.json"))[0]["Layers"], wanted, strict=True):
            if sha256:
                # The containerd store keeps pulled layers compressed. Their hashes are those of the plain archives.
                plain = gzip.open(opened(name)) if opened(name).read(2) == b"\x1f\x8b" else opened(name)  # noqa: SIM115
                write_atomically(folder.archive(sha256), iter(partial(plain.read, _CHUNK), b""), durable=True)
