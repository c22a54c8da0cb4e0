"""A stand-in for an image registry on loopback, with one image of one layer."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

_TYPE = "application/vnd.docker."


class ImageRegistry(HTTPServer):
    def __init__(self, name, config, layer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_TYPE}distribution.manifest.v2+json",
            "config": _descriptor("container.image.v1+json", config),
            "layers": [_descriptor("image.rootfs.diff.tar.gzip", layer)],
        }
        encoded = json.dumps(manifest).encode()
        self.files = {
            "/v2/": b"{}",
            **{f"/v2/{name}/manifests/{reference}": encoded for reference in ("latest", _digest(encoded))},
            **{f"/v2/{name}/blobs/{_digest(blob)}": blob for blob in (config, layer)},
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _descriptor(kind, content):
    return {"mediaType": _TYPE + kind, "size": len(content), "digest": _digest(content)}


class _Handler(BaseHTTPRequestHandler):
    # The engine tries TLS first, whose greeting may never end a line.
    timeout = 1

    def do_GET(self):
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Type", f"{_TYPE}distribution.manifest.v2+json")
        self.send_header("Content-Length", len(content or b""))
        self.send_header("Docker-Content-Digest", _digest(content or b""))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content or b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
