"""A real local Ray instance with two workers gives what one process does."""

import ipaddress
import ntpath
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet
import pytest
import zt
from numpy.testing import assert_array_equal
from zt import _ray_files

# Runs first in each of Ray's Python processes, in case a later Ray finds another reason to call out.
LOOPBACK_ONLY = """
import sys

def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        print("refused", host, file=sys.stderr)
        raise ConnectionRefusedError(f"{host} is not loopback")

sys.addaudithook(refuse_other_hosts)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, fixtures):
    folder = tmp_path_factory.mktemp("ray") / "mixed"
    (folder / "more").mkdir(parents=True)
    picture = np.random.default_rng(0).integers(0, 256, (20, 30, 3), dtype="u1")
    for name in ("a.png", "b.jpg", "more/c.tga", "more/d.npy"):
        zt.save(folder / name, picture)
    zt.save(folder / "floats.npy", picture / 255)
    zt.save(folder / "weights.safetensors", np.ones(3, ml_dtypes.bfloat16))
    shutil.copy(fixtures / "audio" / "vbr.mp3", folder)
    shutil.copy(fixtures / "video" / "b_frames.mp4", folder)
    (folder / "cut.png").write_bytes((folder / "a.png").read_bytes()[:500])
    (folder / "empty.jpg").touch()
    (folder / "notes.txt").write_text("notes")
    (folder / ".hidden").touch()
    write_shards(folder.parent)
    return folder


def grey(level):
    return np.full((8, 12, 3), level, "u1")


def write_shards(folder):
    """Sample `n` is a picture of that level, with that label. The picture of sample 2 is cut."""
    pictures = [zt.encode(grey(level), "png")[: 40 if level == 2 else None] for level in range(5)]
    with tarfile.open(folder / "a.tar", "w") as tar, zipfile.ZipFile(folder / "b.zip", "w") as other:
        for level, picture in enumerate(pictures):
            for name, content in [(f"{level}.png", picture), (f"{level}.cls", b"%d" % level)]:
                (folder / name).write_bytes(content)
                (tar.add if level < 3 else other.write)(folder / name, name)
    with tarfile.open(folder / "a.tar") as tar:
        (folder / "cut.tar").write_bytes((folder / "a.tar").read_bytes()[: tar.next().offset_data + 10])
    images = [{"bytes": picture, "path": None} for picture in pictures]
    pyarrow.parquet.write_table(pa.table({"image": images, "label": range(5)}), folder / "files.parquet")
    (folder / "sound").mkdir()
    for length in (10, 20):
        zt.save(folder / "sound" / f"{length}.wav", np.ones((length, 1), "f4"), rate=8000)


@pytest.fixture(scope="module")
def rows(folder):
    # pytest's own folders have paths too long for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="zt", ignore_cleanup_errors=True) as name:
        home = Path(name)
        # Without this file Ray asks three clouds' metadata services where it is, even with reporting off.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        (home / "sitecustomize.py").write_text(LOOPBACK_ONLY)
        environment = {
            **{key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")},
            "HOME": name,
            "PYTHONPATH": os.pathsep.join([name, *sys.path]),
            "RAY_TMPDIR": name,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Despite its name, this is what keeps Ray to loopback on every system.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        command = [sys.executable, Path(__file__).with_name("ray_driver.py"), folder, home / "rows"]
        driver = subprocess.Popen(command, env=environment, start_new_session=True)
        try:
            assert driver.wait(timeout=400) == 0
        finally:
            if driver.poll() is None:
                os.killpg(driver.pid, signal.SIGKILL)
                driver.wait()
        return pickle.loads((home / "rows").read_bytes())


def paired(rows, folder):
    """Each row with its file."""
    paths = sorted(str(path) for path in folder.rglob("*.*") if path.name != ".hidden")
    rows = sorted(rows, key=lambda row: row["path"])
    assert [row["path"] for row in rows] == paths
    return zip(rows, paths, strict=True)


def attempt(call, path):
    try:
        return call(path), None
    except zt.Error as error:
        return None, str(error)


def test_loading_equals_one_process(rows, folder):
    for row, path in paired(rows["load"], folder):
        array, error = attempt(zt.load, path)
        assert list(row) == ["path", "format", "array", "error"] and row["error"] == error
        assert_array_equal(row["array"], array, strict=True)
        assert error or row["format"] == zt.probe(path).format
    bad = {Path(row["path"]).name for row in rows["load"] if row["error"]}
    assert bad == {"cut.png", "empty.jpg", "notes.txt"}


@pytest.mark.parametrize("call", [zt.probe, zt.verify])
def test_probing_and_verifying_equal_one_process(rows, folder, call):
    for row, path in paired(rows[call.__name__], folder):
        assert (row["info"], row["error"]) == attempt(call, path) and row["array"] is None


def test_another_filesystem_gives_the_same_arrays(rows, folder):
    assert len(rows["fsspec"]) == len(rows["load"]) + 1
    for row in rows["fsspec"]:
        array, error = attempt(zt.load, folder.parent / row["path"])
        assert_array_equal(row["array"], array, strict=True)
        assert bool(row["error"]) == bool(error)


def test_options_reach_the_workers(rows, folder):
    assert_array_equal(rows["options"][0]["array"], zt.load(folder / "a.png", color="gray", resize=(2, 3)))


def test_each_member_of_a_shard_is_a_row(rows):
    found = {(Path(row["path"]).name, row["member"]): row for row in rows["members"]}
    assert len(found) == 11 and "0.png" in found["cut.tar", None]["error"]
    assert "a.tar:2.png: damaged png" in found["a.tar", "2.png"]["error"]
    assert_array_equal(found["b.zip", "4.png"]["array"], grey(4))


def test_a_tensor_column_stacks_and_survives_parquet(rows, folder):
    (batch,) = rows["batches"]
    assert (batch["array"].dtype, batch["array"].shape) == (np.uint8, (4, 4, 6, 3))
    assert sorted(row["__key__"] for row in rows["parquet"]) == ["0", "1", "3", "4"]
    for row in rows["parquet"]:
        assert_array_equal(row["array"], grey(int(row["cls"]))[:4, :6], strict=True)
    for path in (folder.parent / "written").iterdir():
        assert "pickle" not in str(pyarrow.parquet.read_schema(path))


def test_a_tensor_column_gives_torch_its_batches(rows):
    if "torch" not in rows:
        pytest.skip("needs torch and pydantic")
    assert_array_equal(rows["torch"], [batch["array"] for batch in rows["batches"]])


def test_a_binary_column_is_decoded_beside_its_labels(rows):
    assert sorted(row["label"] for row in rows["decoded"]) == [0, 1, 3, 4]
    for row in rows["decoded"]:
        assert list(row) == ["label", "array"]
        assert_array_equal(row["array"], grey(row["label"])[:4, :6], strict=True)
    for row in rows["objects"]:
        assert_array_equal(row["array"], None if row["label"] == 2 else grey(row["label"]))
    assert [row["label"] for row in rows["objects"] if row["error"]] == [2]


def test_sound_in_a_tensor_column_is_not_padded(rows):
    assert sorted(row["array"].shape for row in rows["sound"]) == [(10, 1), (20, 1)]


def test_a_bad_file_raises_by_default(rows):
    assert "cut.png: damaged png" in rows["raised"]


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        (r"C:\Users\me\.cache\photos", "C:/Users/me/.cache/photos"),
        (r"\\server\share\.cache\photos", "//server/share/.cache/photos"),
        ("D:\\", "D:"),
    ],
)
def test_on_windows_only_what_is_below_the_folder_can_be_hidden(monkeypatch, given, listed):
    class Windows(pa.fs.LocalFileSystem):
        def get_file_info(self, asked):
            if isinstance(asked, str):
                return pa.fs.FileInfo(asked, pa.fs.FileType.Directory)
            names = ["a.png", ".b.png", ".git/c.png", "more/d.png"]
            return [pa.fs.FileInfo(f"{listed}/{name}", pa.fs.FileType.File) for name in names]

    monkeypatch.setattr(_ray_files, "os", SimpleNamespace(sep="\\", path=ntpath))
    files = _ray_files.list_files(given, Windows(), {})
    assert [file["location"] for file in files] == [f"{listed}/a.png", f"{listed}/more/d.png"]


def test_two_workers_ran_on_loopback(rows):
    assert len({row["worker"] for row in rows["workers"]}) >= 2
    assert [ipaddress.ip_address(address).is_loopback for address in rows["addresses"]] == [True]


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "other"},
        {"colour": "rgb"},
        {"on_error": "ignore"},
        {"tensor": True, "resize": 9},
        {"tensor": True, "seed": 1},
    ],
)
def test_wrong_arguments_fail_before_anything_runs(folder, monkeypatch, options):
    monkeypatch.setattr("ray.data.from_items", lambda *_, **__: pytest.fail("Ray was reached"))
    with pytest.raises(zt.Error):
        zt.ray.read(folder, **options)
