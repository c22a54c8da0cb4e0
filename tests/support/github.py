"""A stand-in for GitHub's REST API on loopback, which the real client talks to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class GitHubApi(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: By path. A list is served in pages.
        self.resources = {}
        self.requests = []
        self.tokens = set()
        self._faults = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def host(self, name, folder, stars=0):
        path = f"/repos/{name}"
        found = {"full_name": name, "url": self.url + path, "clone_url": folder.as_uri(), "stargazers_count": stars}
        self.resources |= {path: found, f"{path}/pulls": []}

    def pull(self, name, number, merge_commit, title="Mend the till", body="", commits=()):
        """Without a merge commit, it was closed unmerged. `commits` are pairs of a date and a message."""
        path = f"/repos/{name}/pulls/{number}"
        merged = {"merged_at": merge_commit and "2024-06-02T00:00:00Z", "merge_commit_sha": merge_commit}
        links = {"url": self.url + path, "html_url": f"{self.url}/{name}/pull/{number}"}
        said = {"number": number, "title": title, "body": body, "created_at": "2024-06-01T00:00:00Z"}
        self.resources[f"/repos/{name}/pulls"].insert(0, {**said, **merged, **links})
        self.resources[f"{path}/commits"] = [
            {"commit": {"author": {"date": date}, "message": message}} for date, message in commits
        ]
        self.issue(name, number, title, body, pull_request=links)

    def issue(self, name, number, title, body, **more):
        path = f"/repos/{name}/issues/{number}"
        self.resources[path] = {"number": number, "title": title, "body": body, "url": self.url + path, **more}

    def fail(self, pattern, status, body=b"", headers=None, times=1):
        """The next requests that match get this reply."""
        self._faults += [(pattern, (status, body, headers or {}))] * times

    def reply(self, target):
        self.requests.append(target)
        if fault := next((each for each in self._faults if re.search(each[0], target)), None):
            self._faults.remove(fault)
            return fault[1]
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if (found := self.resources.get(path)) is None:
            return 404, {"message": "Not Found"}, {}
        if not isinstance(found, list):
            return 200, found, {}
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
        following = {"Link": f'<{self.url}{path}?{urlencode({**query, "page": page + 1})}>; rel="next"'}
        return 200, found[(page - 1) * size : page * size], following if page * size < len(found) else {}

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.add(self.headers["Authorization"])
        status, body, headers = self.server.reply(self.path)
        # As on the day when a later version becomes the default.
        if self.headers["X-GitHub-Api-Version"] != "2022-11-28" and isinstance(body, list):
            body = [{key: value for key, value in each.items() if key != "merge_commit_sha"} for each in body]
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
