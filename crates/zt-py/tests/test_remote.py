"""HTTP, from a server on loopback, and the filesystems of fsspec."""

import io
import json
import pickle
import select
import socket
import socketserver
import struct
import tarfile
import threading
import zipfile

import fsspec
import h5py
import numpy as np
import pytest
import safetensors.numpy
import zt
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from numpy.testing import assert_array_equal

NPY = zt.encode(np.arange(5), "npy")
SHARDS = {
    f"m{number}.safetensors": safetensors.numpy.save({f"w{number}": np.full(3, number)}) for number in (1, 2)
}
INDEX = json.dumps({"weight_map": {f"w{number}": f"m{number}.safetensors" for number in (1, 2)}}).encode()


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


def test_probing_many_datasets_fetches_no_more_than_the_file(server):
    with h5py.File(file := io.BytesIO(), "w") as hdf5:
        for number in range(20_000):
            hdf5[f"{number * 7919 % 20_000}"] = np.arange(3)
    server.files["/a.h5"] = data = file.getvalue()
    assert len(zt.probe(f"{server.url}/a.h5").entries) == 20_000
    assert server.moved <= len(data) and len(server.requests) <= len(data) // 65536 + 1


def test_a_socks_proxy_is_used_and_never_bypassed(server, monkeypatch):
    server.files["/a.npy"], greetings = NPY, []

    def refuse():
        with proxy.accept()[0] as connection:
            greetings.append(connection.recv(2, socket.MSG_WAITALL))
            connection.recv(greetings[0][1], socket.MSG_WAITALL)
            connection.sendall(b"\5\xff")  # RFC 1928: no method is acceptable.

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(60)
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.getsockname()[1]}")
        (thread := threading.Thread(target=refuse)).start()
        with pytest.raises(OSError):
            zt.load(f"{server.url}/a.npy", retries=0)
        thread.join()
    assert greetings[0][0] == 5 and not server.requests
    monkeypatch.setenv("NO_PROXY", "a.test, 127.0.0.1")
    assert zt.load(f"{server.url}/a.npy").tolist() == [0, 1, 2, 3, 4]


def tunnel_to(connection):
    """Answers a CONNECT, or RFC 1928's greeting and request for an IPv4 address. Returns the port."""
    # A message may arrive in any number of pieces.
    with connection.makefile("rb", buffering=0) as lines:
        start = connection.recv(2, socket.MSG_WAITALL)
        if start == b"CO":
            method, target, _ = (start + lines.readline()).split()
            assert method == b"CONNECT" and target.startswith(b"127.0.0.1:")
            while lines.readline().strip():
                pass
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            return int(target.partition(b":")[2])
    version, method_count = start
    assert version == 5 and 0 in connection.recv(method_count, socket.MSG_WAITALL)
    connection.sendall(b"\5\0")
    request = connection.recv(10, socket.MSG_WAITALL)
    assert request[:8] == b"\5\1\0\1\x7f\0\0\1"
    connection.sendall(b"\5\0\0\1" + bytes(6))
    return int.from_bytes(request[8:], "big")


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", tunnel_to(self.request))) as origin:
            others = {self.request: origin, origin: self.request}
            while data := (ready := select.select(list(others), [], [])[0][0]).recv(1 << 16):
                self.server.relayed += data
                others[ready].sendall(data)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_file_arrives_through_a_proxy(scheme, server, monkeypatch):
    server.files["/a.npy"] = NPY
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads, proxy.relayed = True, b""
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        assert zt.load(f"{server.url}/a.npy").tolist() == [0, 1, 2, 3, 4]
        assert NPY in proxy.relayed


def test_a_missing_object_is_not_found_and_its_query_stays_secret(server):
    with pytest.raises(FileNotFoundError, match="gone.npy") as caught:
        zt.load(f"{server.url}/gone.npy?signature=secret")
    assert "secret" not in repr(caught.value) + repr(vars(caught.value))
    with pytest.raises(zt.Error, match="mmap"):
        zt.load(f"{server.url}/gone.npy", mmap=True)


def test_headers_reach_the_server_from_every_call(server):
    server.files["/a.npy"], server.files["/a.tar"] = NPY, tar_of({"a.npy": NPY})
    url, headers = f"{server.url}/a.npy", {"Authorization": "Bearer secret"}
    for call in (zt.load, zt.load_all, zt.probe, zt.verify, zt.open):
        call(url, headers=headers)
    pickle.loads(pickle.dumps(zt.open(url, headers=headers)))["data"][...]
    zt.load_batch([url], name="data", headers=headers)
    list(zt.members(f"{server.url}/a.tar", headers=headers))
    assert len(server.requests) >= 9
    assert {sent["Authorization"] for _, sent in server.requests} == {"Bearer secret"}


@pytest.mark.parametrize(
    "headers", [{"Authorization": b"secret"}, "secret", {"Authorization": "secret\nmore"}]
)
def test_a_malformed_header_is_not_shown(server, headers):
    server.files["/a.npy"] = NPY
    with pytest.raises(zt.Error) as caught:
        zt.load(f"{server.url}/a.npy", headers=headers)
    assert "secret" not in str(caught.value)


def test_retries_bound_the_requests(server):
    server.files["/a.npy"], server.refusals = NPY, [503, 503]
    with pytest.raises(OSError, match="503"):
        zt.load(f"{server.url}/a.npy", retries=0)
    assert zt.load(f"{server.url}/a.npy", retries=1).tolist() == [0, 1, 2, 3, 4]
    assert len(server.requests) == 3


def test_a_silent_server_times_out(server):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(OSError, match="timed out"):
        zt.load(f"http://127.0.0.1:{silent.getsockname()[1]}/a.npy", timeout=0.05, retries=0)


def tar_of(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Bucket(AbstractFileSystem):
    """An object store in memory, which wants a token and notes each range."""

    protocol, async_impl, mirror_sync_methods, cachable = "bucket", True, False, False
    objects, ranges = {}, []

    def __init__(self, token=None):
        super().__init__()
        self.token = token

    def info(self, path):
        if self.token != "key":
            raise PermissionError("no token")
        if path not in self.objects:
            raise FileNotFoundError(path)
        return {"name": path, "size": len(self.objects[path]), "type": "file"}

    def cat_file(self, path, start=None, end=None):
        self.ranges.append((path, len(part := self.objects[path][start:end])))
        return part

    def _open(self, path, mode, block_size, **_):
        return AbstractBufferedFile(self, path, mode, block_size)


@pytest.fixture
def bucket():
    fsspec.register_implementation("bucket", Bucket, clobber=True)
    Bucket.objects, Bucket.ranges = {}, []
    return Bucket


KEY = {"storage_options": {"token": "key"}}


def test_a_filesystem_is_read_by_ranges(bucket, noise):
    array = noise(4000, 10_000)
    bucket.objects["b/a.npy"] = zt.encode(array, "npy")
    entry = pickle.loads(pickle.dumps(zt.open("bucket://b/a.npy", **KEY)))["data"]
    assert_array_equal(entry[2000], array[2000])
    assert sum(size for _, size in bucket.ranges) < array.nbytes / 10
    assert np.array_equal(entry[...], array)


def test_a_shard_is_fetched_only_when_it_is_read(bucket):
    bucket.objects = {
        f"b/m/{name}": data for name, data in {**SHARDS, "m.safetensors.index.json": INDEX}.items()
    }
    assert zt.load("bucket://b/m/m.safetensors.index.json", "w2", **KEY).tolist() == [2, 2, 2]
    assert {path for path, _ in bucket.ranges} == {"b/m/m.safetensors.index.json", "b/m/m2.safetensors"}


def test_a_filesystems_failures_keep_their_meaning(bucket):
    with pytest.raises(PermissionError):
        zt.load("bucket://b/a.npy")
    with pytest.raises(FileNotFoundError) as caught:
        zt.load("bucket://b/a.npy", **KEY)
    assert isinstance(caught.value, zt.Error) and caught.value.path == "bucket://b/a.npy"
    with pytest.raises(zt.UnsupportedError, match="fsspec"):
        zt.load("nosuchscheme://b/a.npy")
    with pytest.raises(zt.UnsupportedError) as caught:
        zt.load("zip://a.npy::nosuchscheme://user:secret@b/a.zip?secret")
    assert caught.value.path == "zip://a.npy::nosuchscheme://b/a.zip"


def test_batches_and_members_take_a_filesystems_urls(bucket, noise):
    pictures = noise(20, 4, 4, 3)
    files = {f"b/{number}.png": zt.encode(picture, "png") for number, picture in enumerate(pictures)}
    bucket.objects = {**files, "b/a.tar": tar_of(files)}
    urls = [f"bucket://{name}" for name in ["b/gone.png", *files]]
    first, second = zt.batches(urls, 10, resize=(4, 4), on_error="skip", **KEY)
    assert_array_equal(np.vstack([first.array, second.array]), pictures)
    assert [type(error) for _, error in first.errors] == [zt.NotFoundError]
    abandoned = zt.batches(urls[1:] * 50, 10, **KEY)
    next(abandoned)
    abandoned.close()
    assert_array_equal([zt.load(member) for _, member in zt.members("bucket://b/a.tar", **KEY)], pictures)


def test_a_program_may_end_while_a_stream_reads_from_a_filesystem(run_script):
    script = """
        import itertools, threading, fsspec, numpy as np, zt
        fsspec.filesystem("memory").pipe("/a.png", zt.encode(np.zeros((300, 300, 3), "u1"), "png"))
        is_waiting = threading.Event()

        def stalled():
            is_waiting.set()
            yield threading.Event().wait()

        threading.Thread(target=next, args=[zt.batches(stalled(), 2)], daemon=True).start()
        is_waiting.wait()
        stream = zt.batches(itertools.repeat("memory://a.png"), 200)
        print(len(next(stream).array))
    """
    assert [run_script(script) for _ in range(3)] == ["200"] * 3


def test_chained_and_local_filesystems_are_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as folder:
        folder.writestr("a.npy", NPY)
    (tmp_path / "a.npy").write_bytes(NPY)
    for url in (f"zip://a.npy::{tmp_path / 'a.zip'}", (tmp_path / "a.npy").as_uri()):
        assert zt.load(url).tolist() == [0, 1, 2, 3, 4]
