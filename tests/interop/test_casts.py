"""Casts give what NumPy and ml_dtypes do, and dequantizing what the `gguf` and `onnx` packages do."""

import gguf
import ml_dtypes
import numpy as np
import onnx
import pytest

INTEGERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
NARROW = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
PACKED = ["int2", "uint2", "int4", "uint4", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def save_onnx(path, arrays):
    """ONNX is the one format whose reference library writes every one of these types."""
    tensors = [onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], tensors)), path)


def cast(zt, folder, source, name, target):
    """The result's bytes are the end of a safetensors file of one tensor."""
    output = folder / "out.safetensors"
    zt("convert", source, output, "--name", name, "--dtype", target)
    data = output.read_bytes()
    return np.frombuffer(data, dtype(target), offset=8 + int.from_bytes(data[:8], "little"))


def assert_same(got, want, what):
    """Equal to the last bit and the sign of zero, although one NaN is as good as another."""
    is_nan = np.isnan(want.astype("f8"))
    assert np.array_equal(np.isnan(got.astype("f8")), is_nan), what
    assert got[~is_nan].tobytes() == want[~is_nan].tobytes(), what


def samples(name):
    """Every value of a type of up to two bytes, and random bits and small numbers of a wider one."""
    size = dtype(name).itemsize
    if name == "bool":
        return np.array([False, True])
    if size <= 2:
        return np.arange(256**size).astype(f"u{size}").view(dtype(name))
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 256, 20_000 * size, "u1").view(name)
    # Multiples of a small power of two include the ties of every narrower float.
    small = rng.integers(-(2**12), 2**12, 20_000) * 2.0 ** rng.integers(-28, 8, 20_000)
    return np.concatenate([bits, small.astype(name)])


@pytest.mark.parametrize("source", [*INTEGERS, *FLOATS, *NARROW, "float8_e8m0fnu"])
def test_every_pair_of_types_casts_as_astype_does(zt, tmp_path, source):
    values, inputs = samples(source), {}
    for target in INTEGERS + FLOATS + NARROW:
        inputs[target] = values
        if target in INTEGERS[1:]:
            limits = np.iinfo(target)
            exact = (values if source in INTEGERS else values.astype("f8")).tolist()
            inputs[target] = values[[limits.min - 1 < value < limits.max + 1 for value in exact]]
        elif source == "float64" and target in NARROW:
            # ml_dtypes may round twice, by way of float32.
            inputs[target] = values.astype("f4").astype("f8")
    save_onnx(tmp_path / "in.onnx", inputs)
    for target, given in inputs.items():
        exact = given.astype("f4") if source not in INTEGERS + FLOATS else given
        want = exact.astype(dtype(target))
        assert_same(cast(zt, tmp_path, tmp_path / "in.onnx", target, target), want, target)


def test_an_integer_that_does_not_fit_is_an_error(zt, tmp_path):
    np.save(tmp_path / "a.npy", np.array([1, 256]))
    assert "does not fit" in zt(
        "convert", tmp_path / "a.npy", tmp_path / "b.npy", "--dtype", "uint8", status=1
    )
    assert not (tmp_path / "b.npy").exists()


def test_packed_numbers_give_their_values(zt, tmp_path):
    arrays = {}
    for name in PACKED:
        bits = 6 if name.startswith("float6") else 2 if name.endswith("2") else 4
        codes = np.tile(np.arange(2**bits, dtype="u1"), 3)
        arrays[name] = codes.view(dtype(name)).reshape(-1, 3)
    save_onnx(tmp_path / "in.onnx", arrays)
    for name, array in arrays.items():
        got = cast(zt, tmp_path, tmp_path / "in.onnx", name, "float32")
        assert_same(got, array.astype("f4").ravel(), name)


def test_blocks_give_the_values_of_the_gguf_package_also_by_way_of_zt(zt, tmp_path):
    rng, wanted = np.random.default_rng(0), {}
    writer = gguf.GGUFWriter(tmp_path / "in.gguf", "llama")
    for kind, (elements, size) in gguf.GGML_QUANT_SIZES.items():
        if elements > 1 and kind.name not in ("Q1_0", "Q8_1", "Q8_K"):
            # So many blocks reach every point of every grid.
            blocks = rng.integers(0, 256, (100, 8 * size), "u1")
            writer.add_tensor(kind.name, blocks, raw_dtype=kind)
            wanted[kind.name] = gguf.dequantize(blocks, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    zt("convert", tmp_path / "in.gguf", tmp_path / "in.zt")
    for source in ("in.gguf", "in.zt"):
        zt("convert", tmp_path / source, tmp_path / "out.npz", "--dtype", "float32")
        with np.load(tmp_path / "out.npz") as got:
            for name, want in wanted.items():
                assert_same(got[name], want, name)
