"""A stand-in for the Hugging Face Hub on loopback, which the real client talks to."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: By dataset, then by commit, the newest last.
        self.datasets = {}
        self.token = None
        self.downloads = []
        #: Files that arrive damaged.
        self.garbled = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, files, dataset="solis-soict/xrepotest"):
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.datasets.setdefault(dataset, {})[commit] = files
        return commit

    def serve_to(self, project):
        kept = {name: value for name, value in project.environment.items() if not name.startswith("HF_")}
        own = {"HF_ENDPOINT": self.url, "HF_HOME": str(project.folder / "hf"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        project.environment = {**kept, **own}

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._send_headers()

    def do_GET(self):
        if content := self._send_headers():
            self.server.downloads.append(self.path.rpartition("/")[2])
            self.wfile.write(content)

    def _send_headers(self):
        found = re.fullmatch(r"/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", self.path)
        dataset, revision, name = found.groups() if found else (None, None, None)
        commits = self.server.datasets.get(dataset)
        if not commits or (self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}"):
            return self._respond(401, {"X-Error-Code": "RepoNotFound"})
        commit = list(commits)[-1] if revision == "main" else revision
        if commit not in commits:
            return self._respond(404, {"X-Error-Code": "RevisionNotFound"})
        content = commits[commit].get(name)
        if content is None:
            return self._respond(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        # As on the real hub, a large file goes by its SHA-256 and a small one by its name in git.
        as_git_does = hashlib.sha1(b"blob %d\0%s" % (len(content), content))
        etag = f'"{(hashlib.sha256(content) if len(content) > 10_000 else as_git_does).hexdigest()}"'
        self._respond(200, {"X-Repo-Commit": commit, "ETag": etag, "Content-Length": len(content)})
        return content[::-1] if name in self.server.garbled else content

    def _respond(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
