"""The safetensors package reads what zt writes, and zt the shards that it writes."""

import json
import resource

import numpy as np
from safetensors import deserialize, safe_open
from safetensors.numpy import load_file, save_file


def test_every_dtype_and_the_metadata_survive_a_trip_through_zt(zt, fixtures, tmp_path):
    original = fixtures / "safetensors" / "dtypes.safetensors"
    zt("convert", original, tmp_path / "between.zt")
    zt("convert", tmp_path / "between.zt", tmp_path / "back.safetensors")
    assert dict(deserialize((tmp_path / "back.safetensors").read_bytes())) == dict(
        deserialize(original.read_bytes())
    )
    with safe_open(tmp_path / "back.safetensors", "np") as back:
        assert back.metadata() == {"format": "pt"}


def test_arrays_of_any_order_are_written_little_endian_in_c_order(zt, tmp_path):
    arrays = {
        "odd": np.arange(3, dtype="u1"),
        "f": np.arange(6, dtype=">f8").reshape(2, 3).T,
        "none": np.zeros((0, 2)),
    }
    np.savez(tmp_path / "in.npz", **arrays)
    zt("convert", tmp_path / "in.npz", tmp_path / "out.safetensors")
    np.testing.assert_equal(load_file(tmp_path / "out.safetensors"), arrays)


def test_a_torch_checkpoint_gives_the_same_arrays_to_numpy_and_safetensors(zt, fixtures, tmp_path):
    for name in ("out.npz", "out.safetensors"):
        zt("convert", fixtures / "torch" / "training.pt", tmp_path / name)
    arrays = load_file(tmp_path / "out.safetensors")
    np.testing.assert_equal(dict(np.load(tmp_path / "out.npz")), arrays)
    recorded = json.loads((fixtures / "torch" / "expected.json").read_text())["training.pt"]
    assert {name: list(array.shape) for name, array in arrays.items()} == {
        n: e["shape"] for n, e in recorded.items()
    }
    with safe_open(tmp_path / "out.safetensors", "np") as written:
        assert written.metadata()["epoch"] == "7"


def test_shards_are_joined_through_their_index(zt, tmp_path):
    arrays = {"a": np.arange(4.0), "b": np.eye(3, dtype="f2")}
    for name, array in arrays.items():
        save_file({name: array}, tmp_path / f"model-{name}.safetensors")
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {name: f"model-{name}.safetensors" for name in arrays}}))
    zt("convert", index, tmp_path / "whole.safetensors")
    np.testing.assert_equal(load_file(tmp_path / "whole.safetensors"), arrays)


def test_three_hundred_shards_are_written_and_read_with_few_descriptors(zt, tmp_path):
    arrays = {f"w{number}": np.full(2, number, "f4") for number in range(300)}
    np.savez(tmp_path / "in.npz", **arrays)
    (folder := tmp_path / "model").mkdir()
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        zt("convert", tmp_path / "in.npz", folder / "model.safetensors", "--max-shard-bytes", 8)
        zt("convert", folder, tmp_path / "out.npz")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    index = json.loads((folder / "model.safetensors.index.json").read_text())
    assert index["metadata"] == {"total_size": 2400}
    assert index["weight_map"]["w299"] == "model-00300-of-00300.safetensors"
    with np.load(tmp_path / "out.npz") as joined:
        for name, array in arrays.items():
            with safe_open(folder / index["weight_map"][name], "np") as shard:
                assert shard.metadata() == {"format": "pt"}
                assert shard.get_tensor(name).tolist() == joined[name].tolist() == array.tolist()
