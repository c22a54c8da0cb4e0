"""Registries on loopback, which answer as PyPI, crates.io and a Debian mirror do, with releases made up here."""

import functools
import gzip
import hashlib
import io
import json
import lzma
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

_SERVERS = ("DEBIAN_MIRROR", "DEBIAN_SNAPSHOTS", "PYPI_INDEX", "PYPI_FILES", "CRATES_INDEX", "CRATES_FILES")


def archive_of(files, top="release", mtime=0):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{top}/{path}")
            entry.size, entry.mtime = len(text.encode()), mtime
            archive.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.asked.append(self.path)


class Registries(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), functools.partial(_Handler, directory=folder))
        self.folder, self.asked, self._listed = folder, [], {}
        self.variables = {f"XREPOTEST_{name}": f"http://127.0.0.1:{self.server_port}/{name}" for name in _SERVERS}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)
        return hashlib.sha256(content).hexdigest()

    def pypi(self, name, version, content, day="2026-03-04", ending=".tar.gz", **more):
        file = f"{name}-{version}{ending}"
        offer = {
            "filename": file,
            "url": f"https://files.example/packages/ab/{file}",
            "digests": {"sha256": self.put(f"PYPI_FILES/packages/ab/{file}", content)},
            "upload_time": f"{day}T10:00:00",
            "requires_python": None,
            "yanked": False,
        }
        releases = self._listed.setdefault(f"pypi/{name}", {})
        releases.setdefault(version, []).append({**offer, **more})
        self.put(f"PYPI_INDEX/pypi/{name}/json", json.dumps({"releases": releases}).encode())

    def crate(self, name, version, content, **more):
        checksum = self.put(f"CRATES_FILES/crates/{name}/{name}-{version}.crate", content)
        offer = {"name": name, "vers": version, "cksum": checksum, "yanked": False, "pubtime": "2026-05-06T01:00:00Z"}
        lines = self._listed.setdefault(f"crates/{name}", [])
        lines.append(json.dumps({**offer, **more}))
        self.put(f"CRATES_INDEX/{name[:2]}/{name[2:4]}/{name}", "\n".join(lines).encode())

    def debian(self, name, version, content):
        file = f"{name}_{version}.orig.tar.gz"
        checksum = self.put(f"DEBIAN_MIRROR/pool/{name}/{file}", content)
        stanzas = self._listed.setdefault("debian", [])
        stanzas.append(
            f"Package: {name}\nVersion: {version}-1\nChecksums-Sha256:\n {'0' * 64} 9 {name}_{version}-1.dsc\n"
            f" {checksum} {len(content)} {file}\n {'1' * 64} 9 {file}.asc\nDirectory: pool/{name}\n"
        )
        self.put("DEBIAN_MIRROR/dists/trixie/main/source/Sources.xz", lzma.compress("\n".join(stanzas).encode()))
