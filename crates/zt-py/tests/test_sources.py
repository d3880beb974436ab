"""Paths and file objects."""

import gzip
import io
import mmap
import os
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zt
from numpy.testing import assert_array_equal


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


def test_a_seekable_file_is_read_only_where_needed(noise, counted):
    array = noise(1000, 4000)
    file = counted(zt.encode(array, "npy"))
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


@pytest.fixture
def shard(tmp_path, noise):
    """A function from a mode to a tar of pictures, and the pictures."""
    pictures = noise(200, 64, 64, 3)

    def write(compression):
        with tarfile.open(tmp_path / "a.tar", f"w:{compression}") as tar:
            for number, picture in enumerate(pictures):
                member = tarfile.TarInfo(f"{number}.bmp")
                member.size = len(encoded := zt.encode(picture, "bmp"))
                tar.addfile(member, io.BytesIO(encoded))
        return tmp_path / "a.tar"

    return write, pictures


@pytest.mark.parametrize("compression", ["", "gz"])
def test_members_that_share_a_handle_keep_their_own_pixels_on_threads(shard, compression):
    write, pictures = shard
    with tarfile.open(write(compression)) as tar:
        for _ in range(3 if compression else 30):
            members = [tar.extractfile(member) for member in tar]
            assert np.array_equal(zt.load_batch(members, (64, 64), threads=4).array, pictures)
        members = [tar.extractfile(member) for member in tar]
        with ThreadPoolExecutor(4) as pool:
            assert np.array_equal(list(pool.map(zt.load, members[:20])), pictures[:20])


@pytest.mark.parametrize("mode", ["r", "r|"])
def test_a_tar_may_move_on_once_a_member_is_taken(shard, mode):
    write, pictures = shard
    path = write("")
    with tarfile.open(path, mode) as tar:
        assert_array_equal(zt.load(tar.extractfile(tar.next())), pictures[0])
    with tarfile.open(path, mode) as tar:
        assert np.array_equal(zt.load_batch(map(tar.extractfile, tar), (64, 64)).array, pictures)
    with tarfile.open(path, mode) as tar:
        batches = zt.batches(map(tar.extractfile, tar), 16, resize=(64, 64))
        assert np.array_equal(np.concatenate([batch.array for batch in batches]), pictures)


def test_one_file_object_may_be_given_many_times(noise):
    picture = noise(64, 64, 3)
    file = io.BytesIO(zt.encode(picture, "bmp"))
    assert (zt.load_batch([file] * 500, (64, 64), threads=4).array == picture).all()
