"""A mock of the Hugging Face Hub that serves one repository."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

MODEL_NAME = "sentence-transformers/tiny"
# The values of `MockHub.failure` that are not HTTP status codes.
DISCONNECT, HANG = "disconnect", "hang"
_ROUTE = re.compile(
    r"/(?:api/models/)?(?P<name>[^/]+/[^/]+)(?:/(?P<action>revision|tree|resolve)/(?P<revision>[^/]+)/?(?P<path>.*))?"
)


@dataclass
class MockHub:
    url: str = ""
    # By commit hash, the files' contents by path.
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    # The response to each request whose path ends in `failing_suffix`.
    failure: object = None
    failing_suffix: str = ""

    def add_commit(self, files):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit] = files
        self.refs["main"] = commit
        return commit

    def create_response(self, url_path):
        """Return the status, headers and body."""
        route = _ROUTE.fullmatch(url_path)
        if not route or route["name"] != MODEL_NAME:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        revision = unquote(route["revision"] or "main")
        commit = self.refs.get(revision, revision)
        if commit not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files = self.commits[commit]
        if route["action"] == "tree":
            entries = [{"type": "file", "path": path, "size": len(files[path]), "oid": "0"} for path in files]
            return 200, {}, json.dumps(entries).encode()
        if route["action"] != "resolve":
            siblings = [{"rfilename": path} for path in files]
            return 200, {}, json.dumps({"id": MODEL_NAME, "sha": commit, "siblings": siblings}).encode()
        content = files.get(unquote(route["path"]))
        if content is None:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        return 200, {"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": commit}, content


def read_files(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@contextmanager
def serve_hub():
    hub = MockHub()
    stopped = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url_path = urlsplit(self.path).path
            hub.requests.append(f"{self.command} {url_path}")
            failure = hub.failure if url_path.endswith(hub.failing_suffix) else None
            if failure == HANG:
                stopped.wait()
            if failure in (DISCONNECT, HANG):
                return
            status, headers, body = (failure, {}, b"") if failure else hub.create_response(url_path)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            stopped.set()
            server.shutdown()
