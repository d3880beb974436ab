"""Casting, choosing, dequantizing and sharding, against NumPy, ml_dtypes, gguf and safetensors."""

import json

import gguf
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import zt
from numpy.testing import assert_array_equal

VALUES = np.random.default_rng(0).normal(size=(4, 8)).astype("f4")
MODEL = zt.encode(
    {"model.a.weight": VALUES, "model.a.steps": np.arange(3), "model_ema": VALUES, "head.weight": VALUES},
    "npz",
)


@pytest.mark.parametrize(
    "dtype", ["float16", "f8", "i8", np.float16, np.dtype("i2"), "bfloat16", ml_dtypes.bfloat16, float]
)
def test_a_cast_is_numpys(dtype):
    assert_array_equal(zt.load(MODEL, "head.weight", dtype=dtype), VALUES.astype(dtype), strict=True)
    assert_array_equal(
        zt.open(MODEL, dtype=dtype)["head.weight"][1, ::2], VALUES.astype(dtype)[1, ::2], strict=True
    )


@pytest.mark.parametrize("dtype", ["no such type", ">f4" if np.little_endian else "<f4", object, 4])
def test_a_type_that_cannot_be_given_is_refused(dtype):
    with pytest.raises(zt.Error, match="dtype"):
        zt.load(MODEL, "head.weight", dtype=dtype)


def test_a_float_type_leaves_a_models_integers_alone():
    assert [array.dtype for array in zt.load_all(MODEL, dtype="float16").values()] == ["f2", "i8", "f2", "f2"]


def test_names_are_prefixes_or_globs():
    assert list(zt.load_all(MODEL, names="model")) == ["model.a.weight", "model.a.steps"]
    assert list(zt.load_all(MODEL, names=["*.weight"])) == ["model.a.weight", "head.weight"]
    assert list(zt.load_all(MODEL, names="model.*", strip_prefix=True)) == ["a.weight", "a.steps"]
    with pytest.raises(KeyError, match="body"):
        zt.load_all(MODEL, names=["head", "body"])


def test_unreadable_entries_are_skipped_on_request(tmp_path):
    np.savez(tmp_path / "a.npz", good=VALUES, bad=np.array([print]))
    assert list(zt.load_all(tmp_path / "a.npz", skip_unreadable=True)) == ["good"]


@pytest.mark.parametrize("kind", ["Q4_0", "Q8_0", "Q6_K"])
def test_a_quantized_entry_gives_its_values_for_a_dtype(fixtures, kind):
    path = fixtures / "gguf" / "quantized.gguf"
    stored = next(tensor for tensor in gguf.GGUFReader(path).tensors if tensor.tensor_type.name == kind)
    with np.errstate(all="ignore"):
        values, entry = gguf.dequantize(stored.data, stored.tensor_type), zt.open(path)[stored.name]
    assert_array_equal(np.asarray(entry, dtype="f4"), values, strict=True)
    assert_array_equal(np.asarray(entry, dtype=">f8"), values.astype(">f8"), strict=True)
    assert_array_equal(zt.load_all(path, names=[stored.name], dtype="f4")[stored.name], values, strict=True)
    assert_array_equal(zt.open(path, dtype="f4")[stored.name][..., 3:5], values[..., 3:5], strict=True)
    for packed in (np.asarray(entry), np.asarray(entry, dtype="u1")):
        assert_array_equal(packed, stored.data)


def test_a_model_is_saved_in_shards_and_opens_as_its_folder(tmp_path):
    weights = {f"layer{number}": VALUES + number for number in range(5)}
    zt.save(tmp_path / "model.safetensors", weights, max_shard_bytes=2 * VALUES.nbytes)
    places = json.loads((tmp_path / "model.safetensors.index.json").read_text())["weight_map"]
    assert set(places.values()) == {f"model-0000{number}-of-00003.safetensors" for number in (1, 2, 3)}
    for name, array in weights.items():
        assert_array_equal(safetensors.numpy.load_file(tmp_path / places[name])[name], array)
        for mmap in (False, True):
            assert_array_equal(zt.load(tmp_path, name, mmap=mmap), array)


def test_the_keys_of_nested_dicts_are_joined():
    encoded = zt.encode({"model": {"w": VALUES}, "state": {0: {"step": 3}}, "epoch": 1}, "safetensors")
    assert sorted(safetensors.numpy.load(encoded)) == ["epoch", "model.w", "state.0.step"]
    with pytest.raises(zt.ArgumentError, match="a.b"):
        zt.encode({"a.b": 1, "a": {"b": 2}}, "npz")
    loop = {}
    loop["loop"] = loop
    with pytest.raises(zt.ArgumentError, match="nested"):
        zt.encode(loop, "npz")
