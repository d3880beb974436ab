"""ztensor 2.1 and ztensor 1.2.3 read what zt writes for them."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import ztensor

# Two releases cannot share a process, so the old one answers from another.
DUMP_WITH_1_2 = """
import pickle, sys, ztensor
reader = ztensor.Reader(sys.argv[1])
objects = {name: reader.read(name, copy=True) for name in reader.keys()}
found = {name: (o.format, list(o.shape), o.attributes, dict(o.components)) for name, o in objects.items()}
sys.stdout.buffer.write(pickle.dumps(found))
"""

compressions = pytest.mark.parametrize("flags", [(), ("--compress",)], ids=["raw", "zstd"])


@pytest.fixture(scope="session")
def read_with_1_2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ztensor-1.2.3")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        folder,
        "ztensor==1.2.3",
    ]
    subprocess.run(install, check=True)
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return lambda path: pickle.loads(
        subprocess.check_output([sys.executable, "-c", DUMP_WITH_1_2, path], env=environment)
    )


def read_with_2(path):
    with ztensor.open(str(path)) as source:
        assert source.verify(deep=True).undigested == 0
        objects = {
            name: (
                t.layout,
                t.shape,
                {part: (t[part].dtype, t[part].logical, t[part].tobytes()) for part in t.parts},
            )
            for name, t in source.items()
        }
        return objects, source.attributes


@pytest.fixture
def arrays(tmp_path):
    found = {
        code: np.arange(12).reshape(3, 4).astype(code)
        for code in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 bool".split()
    }
    found |= {
        "several_frames": np.arange(3_000_001, dtype="i4"),
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3)),
    }
    np.savez(tmp_path / "in.npz", **found)
    return found


@compressions
def test_2_1_reads_dense_tensors(zt, arrays, flags, tmp_path):
    zt("convert", tmp_path / "in.npz", tmp_path / "out.zt", *flags)

    def described(a):
        names = ("u8", "bool") if a.dtype == bool else (f"{a.dtype.kind}{a.itemsize * 8}", None)
        return "dense", list(a.shape), {"data": (*names, a.tobytes())}

    assert read_with_2(tmp_path / "out.zt")[0] == {name: described(array) for name, array in arrays.items()}


@compressions
def test_1_2_3_reads_dense_tensors(zt, arrays, flags, read_with_1_2, tmp_path):
    zt("convert", tmp_path / "in.npz", tmp_path / "out.zt", "--zt-version", "1.2", *flags)
    found = read_with_1_2(tmp_path / "out.zt")
    assert found.keys() == arrays.keys()
    for name, (layout, shape, _, parts) in found.items():
        want = arrays[name]
        assert (layout, tuple(shape), parts["data"].dtype) == ("dense", want.shape, want.dtype)
        assert parts["data"].tobytes() == want.tobytes()


def test_2_1_reads_logical_types_and_attributes(zt, fixtures, tmp_path):
    zt("convert", fixtures / "safetensors" / "dtypes.safetensors", tmp_path / "out.zt")
    objects, attributes = read_with_2(tmp_path / "out.zt")
    types = {name: parts["data"][:2] for name, (_, _, parts) in objects.items()}
    assert types["bfloat16"] == ("bf16", None)
    assert types["complex64"] == ("f32", "complex64")
    assert types["float8_e4m3fn"] == ("u8", "f8_e4m3fn")
    assert types["float8_e8m0fnu"] == ("u8", "f8_e8m0")
    assert attributes == {"format": "pt"}


@compressions
def test_2_1_finds_its_own_objects_again(zt, fixtures, flags, tmp_path):
    original = fixtures / "ztensor" / "v2.zt"
    zt("convert", original, tmp_path / "out.zt", *flags)
    assert read_with_2(tmp_path / "out.zt") == read_with_2(original)


@compressions
def test_1_2_3_finds_its_own_objects_again_after_a_trip_through_2(
    zt, fixtures, flags, read_with_1_2, tmp_path
):
    original = fixtures / "ztensor" / "v1_2.zt"
    zt("convert", original, tmp_path / "new.zt", *flags)
    assert read_with_2(tmp_path / "new.zt")[0]["csr"][0] == "zt.sparse_csr/1"
    zt("convert", tmp_path / "new.zt", tmp_path / "old.zt", "--zt-version", "1.2", *flags)
    np.testing.assert_equal(read_with_1_2(tmp_path / "old.zt"), read_with_1_2(original))


def test_1_2_3_reads_a_file_converted_from_2(zt, fixtures, read_with_1_2, tmp_path):
    zt("convert", fixtures / "ztensor" / "v2.zt", tmp_path / "old.zt", "--zt-version", "1.2")
    found = read_with_1_2(tmp_path / "old.zt")
    np.testing.assert_array_equal(found["csr"][3]["indptr"], np.array([0, 1, 3], "u8"), strict=True)
    assert found["group"][2]["packing"] == {"word": "u32", "order": "lsb_first", "per_word": 8}


def test_quantized_blocks_from_gguf_keep_their_bytes(zt, tmp_path):
    import gguf

    blocks = gguf.quantize(np.linspace(-1, 1, 128, dtype="f4").reshape(2, 64), gguf.GGMLQuantizationType.Q8_0)
    writer = gguf.GGUFWriter(tmp_path / "in.gguf", "llama")
    writer.add_tensor("w", blocks, raw_dtype=gguf.GGMLQuantizationType.Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    zt("convert", tmp_path / "in.gguf", tmp_path / "out.zt")
    assert read_with_2(tmp_path / "out.zt")[0] == {
        "w": ("gguf.q8_0/1", [2, 64], {"data": ("u8", None, blocks.tobytes())})
    }
    zt("diff", tmp_path / "in.gguf", tmp_path / "out.zt")
