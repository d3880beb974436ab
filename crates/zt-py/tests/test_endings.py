"""Calls that end early: for want of memory or of permission, or by a signal."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pytest
import zt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits, owners and signals")

NOBODY = 65534
TARGETS = [("a.npy", {}), ("a.zarr", {}), ("a.safetensors", {"max_shard_bytes": 8})]


FORMATS = ["npy", "npz", "safetensors", "lz4", "nii", "zarr", "tiff", "png", "jpeg", "webp"]


@pytest.mark.parametrize("format", [*FORMATS, "npz compressed", "zt compressed"])
@pytest.mark.parametrize("room", [0.1, 0.5, 1.2])
def test_encoding_without_memory_raises(format, room, run_script):
    script = """
        import re, resource, sys, numpy as np, zt
        array = np.random.default_rng(0).integers(0, 256, (4096, 4096, 3), "u1")
        format, *compressed = sys.argv[1].split()
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        resource.setrlimit(resource.RLIMIT_AS, (used + int(float(sys.argv[2]) * array.nbytes),) * 2)
        try:
            zt.encode(array, format, compress=bool(compressed), threads=1)
        except MemoryError:
            print("raised")
    """
    assert run_script(script, format, room) == "raised"


@pytest.mark.parametrize(("name", "options"), TARGETS)
def test_a_read_only_target_is_refused(name, options, run_script):
    script = f"""
        import os, sys, numpy as np, zt, zt._errors
        os.chdir(sys.argv[1])
        zt.encode(np.arange(3), "npy")  # The user below may not be able to import.
        if os.geteuid() == 0:
            os.setuid({NOBODY})
        save = lambda value: zt.save({name!r}, {{"a": np.full(8, value)}}, **{options})
        save(1)
        before = os.listdir()
        os.chmod({name!r}, 0o555)
        try:
            save(2)
        except PermissionError:
            print(zt.load({name!r})[0], os.listdir() == before)
        os.chmod({name!r}, 0o755)
    """
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        assert run_script(script, folder) == "1 True"


@pytest.mark.skipif(sys.platform == "linux" and os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(("name", "options"), TARGETS)
def test_root_leaves_a_file_with_its_owner(name, options, tmp_path):
    def data(count):
        return np.arange(count) if name == "a.npy" else {f"w{i}": np.arange(4) for i in range(count)}

    zt.save(tmp_path / name, data(2), **options)
    for path in tmp_path.rglob("*"):
        os.chown(path, NOBODY, NOBODY)
    zt.save(tmp_path / name, data(3), **options)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")} == {(NOBODY, NOBODY)}


def start(script, *arguments):
    # A shell starts the jobs of its background with SIGINT ignored.
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def has_begun_in(folder, process):
    try:
        files = [os.readlink(path) for path in Path(f"/proc/{process}/fd").iterdir()]
    except FileNotFoundError:
        return False
    return any(folder.iterdir()) or any(file.startswith(str(folder)) for file in files)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("name", "options"), [("a.npz", {"compress": True}), *TARGETS[1:]])
def test_a_signal_ends_a_save_and_leaves_nothing_behind(number, name, options, tmp_path):
    script = f"""
        import sys, numpy as np, zt
        zt.save(sys.argv[1], {{"a": np.broadcast_to(np.arange(1 << 20), (1 << 12, 1 << 20))}}, **{options})
    """
    if number == signal.SIGTERM and name == "a.npz":
        try:
            os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            pytest.skip("this file system has no unnamed files")
    with start(script, tmp_path / name) as child:
        while not has_begun_in(tmp_path, child.pid):
            assert child.poll() is None
        child.send_signal(number)
    assert (child.returncode, list(tmp_path.iterdir())) == (-number, [])


BODY = b"HTTP/1.1 206 -\r\nContent-Range: bytes 0-99/100\r\nContent-Length: 100\r\n\r\nabc"
PAUSE = b"HTTP/1.1 429 -\r\nRetry-After: 300\r\nContent-Length: 0\r\n\r\n"


@pytest.mark.parametrize("answer", [BODY, PAUSE])
@pytest.mark.parametrize("count", [1, 2])
def test_ctrl_c_is_heard_while_every_thread_waits_for_a_server(answer, count, server):
    script = """
        import sys, zt
        zt.load_batch([sys.argv[1]] * int(sys.argv[2]), (2, 2), threads=2, timeout=3600)
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        child = start(script, f"http://127.0.0.1:{listener.getsockname()[1]}/a.png", count)
        try:
            connections = [listener.accept()[0] for _ in range(count)]
            for connection in connections:
                with connection.makefile("rb") as request:
                    while request.readline().strip():
                        pass
                connection.sendall(answer)
            child.send_signal(signal.SIGINT)
            assert child.wait(120) == -signal.SIGINT
        finally:
            child.kill()
        for connection in connections:
            connection.close()


@pytest.mark.parametrize("file", ["video/clusters.mkv", "audio/vorbis.ogg", "audio/vbr.mp3", "dicom/rle.dcm"])
def test_a_child_forked_during_a_scan_can_read(file, fixtures, run_script):
    script = """
        import io, os, signal, sys, threading, zt

        class Gated(io.BytesIO):
            def seek(self, *place):
                if threading.current_thread().name == "scan":
                    inside.set()
                    forked.wait()
                return super().seek(*place)

        inside, forked = threading.Event(), threading.Event()
        entry = next(iter(zt.open(Gated(open(sys.argv[1], "rb").read()), threads=1).values()))
        scan = threading.Thread(target=lambda: entry[-1], name="scan")
        scan.start()
        assert inside.wait(60)
        if not (child := os.fork()):
            signal.alarm(60)
            entry[-1]
            os._exit(0)
        forked.set()
        print(os.waitpid(child, 0)[1])
    """
    assert run_script(script, fixtures / file) == "0"
