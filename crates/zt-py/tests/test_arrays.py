"""Dtypes, strides and the ownership of memory."""

import gc
import io
import json
import runpy
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import zt
from numpy.testing import assert_array_equal

DTYPES = [
    *"? i1 i2 >i4 i8 u1 >u2 u4 u8 f2 f4 >f8 c8 >c16 S5 >U3 V7 M8[ns] >M8[10ms] m8[D]".split(),
    [("a", "<i2"), ("b", ">f8", (2, 3)), ("nested", [("x", "u1"), ("when", ">M8[s]")])],
    [(("a title", "name"), "f4"), ("größe", "U2")],
    np.dtype([("a", "u1"), ("b", "f8")], align=True),
]

VIEWS = {
    "strided": lambda a: a[::2, 1:, ::3],
    "reversed": lambda a: a[::-1, :, ::-2],
    "transposed": lambda a: a.transpose(2, 0, 1),
    "broadcast": lambda a: np.broadcast_to(a[:1, :, :1], (3, 5, 4)),
    "windows": lambda a: np.lib.stride_tricks.sliding_window_view(a.ravel(), 4),
    "scalar": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[::-1, :0],
}


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def sample(dtype):
    dtype = np.dtype(dtype)
    array = np.zeros((4, 3), dtype)
    if dtype.names:
        for name in dtype.names:
            array[name] = np.arange(12).reshape(4, 3, *[1] * dtype[name].ndim)
    else:
        array[...] = np.arange(12).reshape(4, 3).astype("S2" if dtype.kind == "V" else dtype)
    return array


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_maps_both_ways(dtype):
    array = sample(dtype)
    for result in (zt.load(npy(array)), np.load(io.BytesIO(zt.encode(array, "npy")))):
        assert result.dtype == array.dtype.newbyteorder("=")
        assert_array_equal(result, array.astype(result.dtype))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"])
def test_narrow_floats_use_ml_dtypes(name):
    array = np.array([0.5, 1, 2, 4], getattr(ml_dtypes, name))
    encoded = zt.encode({"w": array}, "safetensors")
    assert bytes(safetensors.deserialize(encoded)[0][1]["data"]) == array.tobytes()
    assert_array_equal(zt.load(encoded), array, strict=True)
    assert zt.probe(encoded).entries[0].dtype == name


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides_are_saved(view):
    array = VIEWS[view](np.arange(120, dtype=">i4").reshape(4, 5, 6))
    assert_array_equal(np.load(io.BytesIO(zt.encode(array, "npy"))), array.astype("<i4"), strict=True)


def test_a_strided_array_is_saved_without_a_copy_by_numpy(tmp_path):
    array = np.ones((2000, 2000), "f4")[::-1, ::2]
    tracemalloc.start()
    zt.save(tmp_path / "a.npy", array)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 10


@pytest.mark.parametrize("array", [np.array([{}, 1], object), np.zeros(2, ml_dtypes.int4)], ids=str)
def test_dtypes_that_no_file_holds_are_refused(array):
    with pytest.raises(zt.Error, match="cannot be written"):
        zt.encode(array, "npy")


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, lambda data: np.frombuffer(data, "u1")])
def test_a_result_is_writable_and_apart_from_its_source(wrap):
    encoded = npy(np.arange(4))
    source = wrap(bytes(bytearray(encoded)))
    result = zt.load(source)
    result[:] = 9
    assert bytes(source) == encoded


def test_a_view_never_follows_a_bytearray():
    source = bytearray(npy(np.arange(4)))
    result = zt.load(source, mmap=True)
    source[-32:] = bytes(32)
    assert result.tolist() == [0, 1, 2, 3]


def test_mapped_arrays_are_views_whatever_their_layout(tmp_path):
    grid = np.arange(12).reshape(3, 4)
    arrays = {"unaligned": grid.astype("f8"), "f": np.asfortranarray(grid), "be": grid.astype(">i4")}
    np.savez(tmp_path / "a.npz", **arrays)
    views = zt.load_all(tmp_path / "a.npz", mmap=True)
    (tmp_path / "a.npz").unlink()
    gc.collect()
    for name, array in arrays.items():
        assert_array_equal(views[name], array, strict=True)
        assert views[name].strides == array.strides
        with pytest.raises(ValueError, match="WRITEABLE"):
            views[name].setflags(write=True)


def test_what_cannot_be_mapped_is_decoded(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", a=np.arange(5))
    assert zt.load(tmp_path / "a.npz", mmap=True).tolist() == [0, 1, 2, 3, 4]


def test_out_is_filled_and_returned():
    out = np.zeros((2, 2, 3), "i8")
    row = out[1]
    assert zt.load(npy(np.arange(6).reshape(2, 3)), out=row) is row
    assert out.ravel().tolist() == [0] * 6 + [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((3, 2), "i8"),
        np.zeros((2, 3), "f8"),
        np.zeros((2, 3), ">i8"),
        np.zeros((2, 3), "i8", order="F"),
        np.zeros((2, 3), object),
        np.frombuffer(bytes(48), "i8").reshape(2, 3),
        np.zeros(49, "u1")[1:].view("i8").reshape(2, 3),
        [[0] * 3] * 2,
    ],
)
def test_a_wrong_out_is_refused_untouched(out):
    with pytest.raises(zt.Error, match="out must be"):
        zt.load(npy(np.ones((2, 3), "i8")), out=out)
    assert not np.any(out)


def test_dlpack_shares_the_result():
    result = zt.load(npy(np.arange(3)))
    assert np.shares_memory(np.from_dlpack(result), result)


@pytest.mark.parametrize("threads", [1, 2])
def test_load_all_keeps_the_order(tmp_path, noise, threads):
    arrays = {name: noise(1000, 1000) for name in "zyxa"}
    np.savez(tmp_path / "a.npz", **arrays)
    loaded = zt.load_all(tmp_path / "a.npz", threads=threads)
    assert list(loaded) == list(arrays)
    assert all(np.array_equal(loaded[name], arrays[name]) for name in arrays)


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("family", ["numpy", "png", "safetensors", "torch", "gguf", "hdf5", "onnx", "audio"])
def test_arrays_have_the_digests_of_the_reference_libraries(fixtures, family, mmap):
    describe = runpy.run_path(fixtures / "expected.py")["describe"]
    for file, entries in json.loads((fixtures / family / "expected.json").read_text()).items():
        for name, expected in entries.items():
            array = zt.load(fixtures / family / file, name or None, mmap=mmap)
            assert describe(array)["sha256"] == expected["sha256"], (file, name)


def test_quantized_blocks_come_as_their_bytes(fixtures):
    with zt.open(fixtures / "gguf" / "quantized.gguf") as model:
        entry = next(entry for entry in model.values() if entry.dtype == "q4_0" and entry.ndim == 2)
        rows, columns = entry.shape
        blocks = entry[...]
        assert (blocks.dtype, blocks.shape) == (np.uint8, (rows, columns // 32 * 18))
        assert_array_equal(entry[-1], blocks[-1])
        assert_array_equal(list(entry), blocks)
        for key in (np.s_[:, :5], np.s_[0, [1]], np.s_[None]):
            with pytest.raises(zt.Error):
                entry[key]
