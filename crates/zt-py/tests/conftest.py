import io
import os
import subprocess
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parents[3] / "tests" / "fixtures"


@pytest.fixture
def noise():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.integers(0, 256, shape, dtype=np.uint8)


@pytest.fixture
def run_script():
    """Runs Python in a process of its own, so that a hang or a signal cannot reach pytest."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


class Counted(io.BytesIO):
    moved = 0

    def read(self, size=-1):
        data = super().read(size)
        self.moved += len(data)
        return data

    def readinto(self, buffer):
        size = super().readinto(buffer)
        self.moved += size
        return size


@pytest.fixture
def counted():
    """Makes a file object that counts the bytes read from it."""
    return Counted


class Ranges(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if self.server.refusals:
            return self.send_error(self.server.refusals.pop())
        data = self.server.files.get(self.path.partition("?")[0])
        if data is None:
            return self.send_error(404)
        first, _, last = self.headers["Range"].removeprefix("bytes=").partition("-")
        part = memoryview(data)[int(first) : int(last or len(data)) + 1]
        self.server.moved += len(part)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        server.files, server.moved, server.url = {}, 0, f"http://127.0.0.1:{server.server_port}"
        server.requests, server.refusals = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
