import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest


@pytest.fixture
def npy():
    """The bytes of a random cloud's file."""

    def make(seed, points=32, scale=1.0, shift=0.0, dtype="float32"):
        file = io.BytesIO()
        np.save(file, (np.random.default_rng(seed).random((points, 3)) * scale + shift).astype(dtype))
        return file.getvalue()

    return make


@pytest.fixture
def tree(tmp_path):
    """Write {relative path: bytes} as a folder, or as a zip file if the name says so."""

    def write(files, name="shapes"):
        root = tmp_path / name
        root.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".zip"):
            with zipfile.ZipFile(root, "w") as archive:
                for member, data in files.items():
                    archive.writestr(member, data)
            return root
        for member, data in files.items():
            (root / member).parent.mkdir(parents=True, exist_ok=True)
            (root / member).write_bytes(data)
        return root

    return write


class Handler(BaseHTTPRequestHandler):
    """Serves `files` with `headers`.

    Each of `faults` spoils one request: a status, `cut`, or (status, headers, body).
    """

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        fault = self.server.faults.pop(0) if self.server.faults else None
        data = self.server.files.get(self.path)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.ranges else 0
        if isinstance(fault, tuple):
            status, headers, body = fault
        elif isinstance(fault, int) or data is None:
            status, headers, body = fault or 404, {}, b""
        else:
            status, headers, body = 416 if start >= len(data) else 206 if start else 200, {}, data[start:]
            headers = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}", **self.server.headers}
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a server on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setattr("pointdrift.data.sources.download.PAUSES", (0, 0))
    servers = []

    def start(files, faults=(), ranges=True, headers=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.files, server.faults, server.ranges, server.seen = files, list(faults), ranges, []
        server.headers = headers or {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
