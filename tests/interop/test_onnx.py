"""zt reads what the `onnx` package writes."""

import hashlib
import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

NUMERIC = [name for name in TensorProto.DataType.keys() if name not in ("UNDEFINED", "STRING")]


def model(tensors):
    return helper.make_model(helper.make_graph([], "graph", [], [], tensors))


def describe(array):
    """The digest is of the packed bytes, where elements are narrower than a byte."""
    return (
        array.dtype.name,
        list(array.shape),
        hashlib.sha256(numpy_helper.from_array(array).raw_data).hexdigest(),
    )


def read(zt, path):
    entries = json.loads(zt("info", "--json", "--sha256", path))["entries"]
    return {e["name"]: e.get("error") or (e["dtype"], e["shape"], e["sha256"]) for e in entries}


@pytest.mark.parametrize("raw", [True, False])
def test_every_element_type_is_read(zt, tmp_path, raw):
    rng = np.random.default_rng(0)
    tensors = []
    for name in NUMERIC:
        code = getattr(TensorProto, name)
        values = rng.integers(-6, 7, (50, 40)).astype(helper.tensor_dtype_to_np_dtype(code))
        typed = None if raw else helper.make_tensor(name, code, values.shape, values)
        tensors.append(typed or numpy_helper.from_array(values, name))
    onnx.save(model(tensors), tmp_path / "model.onnx")
    assert read(zt, tmp_path / "model.onnx") == {t.name: describe(numpy_helper.to_array(t)) for t in tensors}


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data_is_read(zt, tmp_path, one_file):
    arrays = {f"w{number}": np.arange(number + 1, dtype="f4") for number in range(200)}
    onnx.save(
        model([numpy_helper.from_array(array, name) for name, array in arrays.items()]),
        tmp_path / "model.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=one_file,
        location="weights.bin",
        size_threshold=0,
    )
    assert len(list(tmp_path.iterdir())) == (2 if one_file else 201)
    assert read(zt, tmp_path / "model.onnx") == {name: describe(array) for name, array in arrays.items()}
