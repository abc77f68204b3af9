"""A local server with as much of the Hugging Face hub as its client needs to download a model."""

import hashlib
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlparse

from huggingface_hub import constants


@contextmanager
def local_hub(monkeypatch, cache):
    """Yields a dict to fill: for each repository, a dict from commit to folder. The last commit is `main`."""
    repositories = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def do_HEAD(self):
            path = urlparse(self.path).path.removeprefix("/api/models")
            owner, name, action, revision, *file = [*path.split("/")[1:], "revision", "main"]
            commits = repositories.get(f"{owner}/{name}", {})
            commit = next(reversed(commits), None) if revision == "main" else revision
            if commit not in commits:
                self.send_error(404)
                return b""
            files = {each.name: each.read_bytes() for each in commits[commit].iterdir()}
            listed = [{"type": "file", "path": n, "size": len(b), "oid": _hash(b)} for n, b in files.items()]
            described = {"id": f"{owner}/{name}", "sha": commit, "siblings": [{"rfilename": n} for n in files]}
            answer = listed if action == "tree" else described
            body = files[file[0]] if action == "resolve" else json.dumps(answer).encode()
            self.send_response(200)
            for header in {"Content-Length": len(body), "X-Repo-Commit": commit, "ETag": f'"{_hash(body)}"'}.items():
                self.send_header(*header)
            self.end_headers()
            return body

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_HOME", str(cache))  # where an isolated process copies a model's code
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield repositories
        server.shutdown()


def _hash(content):
    return hashlib.sha1(content).hexdigest()
