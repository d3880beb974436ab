"""Paths, file objects and URLs."""

import gzip
import io
import mmap
import os
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import zt
from numpy.testing import assert_array_equal


class Counted(io.BytesIO):
    moved = 0

    def read(self, size=-1):
        data = super().read(size)
        self.moved += len(data)
        return data


class Trickle:
    """A stream that cannot seek, and gives less than it is asked for."""

    def __init__(self, data):
        self.rest = io.BytesIO(data)

    def read(self, size):
        return self.rest.read(min(size, 7))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_need_not_be_utf8(tmp_path):
    path = os.fsdecode(os.fsencode(tmp_path) + b"/caf\xe9.npy")
    zt.save(path, [1, 2])
    assert zt.load(path).tolist() == np.load(path).tolist() == [1, 2]


def test_a_seekable_file_is_read_only_where_needed(noise):
    array = noise(1000, 4000)
    file = Counted(zt.encode(array, "npy"))
    assert_array_equal(zt.open(file)["data"][500], array[500])
    assert file.moved < array.nbytes / 20


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_file_is_read_from_its_position_and_left_there(tmp_path, in_memory):
    with open(tmp_path / "two", "wb") as file:
        np.save(file, [1])
        second = file.tell()
        np.save(file, [2, 3])
    with io.BytesIO((tmp_path / "two").read_bytes()) if in_memory else open(tmp_path / "two", "rb") as file:
        file.seek(second)
        assert zt.load(file).tolist() == [2, 3]
        assert file.tell() == second and not file.closed
        file.read()
        with pytest.raises(zt.Error, match="at its end"):
            zt.load(file)


def test_streams_are_read_whole_within_the_limit():
    encoded = zt.encode(np.arange(50), "npy")
    for stream in (Trickle(encoded), gzip.open(io.BytesIO(gzip.compress(encoded)))):
        assert zt.load(stream).tolist() == list(range(50))
    with pytest.raises(zt.Error, match="max_decoded_bytes"):
        zt.probe(Trickle(encoded), max_decoded_bytes=100)


def test_a_python_mapping_is_a_source(tmp_path):
    np.save(tmp_path / "a.npy", [4, 5])
    with open(tmp_path / "a.npy", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
        assert zt.load(view).tolist() == [4, 5]


def test_threads_share_a_file_object(noise):
    array = noise(20, 1 << 20)
    entry = zt.open(io.BytesIO(zt.encode(array, "npy")), threads=2)["data"]
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(entry.__getitem__, [...] * 4):
            assert np.array_equal(result, array)


@pytest.mark.parametrize("raised", [RuntimeError("gone"), KeyboardInterrupt()])
def test_what_a_file_object_raises_is_kept(raised):
    class Failing(io.BytesIO):
        def read(self, size):
            raise raised

    with pytest.raises(zt.Error if isinstance(raised, Exception) else KeyboardInterrupt) as caught:
        zt.load(Failing(bytes(100)))
    assert raised in (caught.value, caught.value.__cause__)


class Ranges(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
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
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_slice_of_a_remote_npz_moves_a_small_part(server):
    array = np.arange(8 << 20).reshape(8192, -1)
    buffer = io.BytesIO()
    np.savez(buffer, first=array, second=array)
    server.files["/a.npz"] = buffer.getvalue()
    url = f"{server.url}/a.npz?signature=1"
    assert [entry.shape for entry in zt.probe(url).entries] == [array.shape] * 2
    assert_array_equal(zt.open(url)["second"][4000:4010], array[4000:4010])
    assert server.moved < 0.02 * buffer.tell()


def test_frames_of_a_remote_mp4_move_a_small_part(server, fixtures):
    path = fixtures / "video" / "b_frames.mp4"
    padding = struct.pack(">I4s", 500 << 20, b"free").ljust(500 << 20, b"\0")
    server.files["/a.mp4"] = path.read_bytes() + padding
    assert_array_equal(zt.open(f"{server.url}/a.mp4")["video"][5:8], zt.load(path)[5:8])
    assert server.moved < 0.02 * len(padding)


def test_a_missing_object_is_not_found_and_its_query_stays_secret(server):
    with pytest.raises(FileNotFoundError, match="gone.npy") as caught:
        zt.load(f"{server.url}/gone.npy?signature=secret")
    assert "secret" not in repr(caught.value) + repr(vars(caught.value))
    with pytest.raises(zt.Error, match="mmap"):
        zt.load(f"{server.url}/gone.npy", mmap=True)
