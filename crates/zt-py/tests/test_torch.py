"""`zt.torch`, and saving tensors. All of it is skipped without torch."""

import pickle

import numpy as np
import pytest
import zt

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DTYPES = "bool uint8 int64 uint16 float16 bfloat16 float32 complex64 float8_e4m3fn float8_e5m2".split()


def same(got, wanted):
    def bits(tensor):
        return tensor.contiguous().reshape(-1).view(torch.uint8).tolist()

    return (got.dtype, got.shape, bits(got)) == (wanted.dtype, wanted.shape, bits(wanted))


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensors_keep_their_bits_both_ways(tmp_path, dtype):
    grid = torch.arange(12).reshape(3, 4).to(getattr(torch, dtype))
    tensors = {"grid": grid, "turned": grid.T, "scalar": grid[1, 1], "empty": grid[:0]}
    torch.save(tensors, tmp_path / "a.pt")
    zt.save(tmp_path / "a.safetensors", tensors)
    for name in ("a.pt", "a.safetensors"):
        loaded = zt.torch.load_all(tmp_path / name)
        assert all(same(loaded[key], tensor) for key, tensor in tensors.items())
    entry = pickle.loads(pickle.dumps(zt.torch.open(tmp_path / "a.pt")))["grid"]
    assert (
        same(entry[1:, 2], grid[1:, 2]) and same(entry[1, 1], grid[1, 1]) and same(next(iter(entry)), grid[0])
    )


def test_a_cast_is_torchs_and_a_device_is_followed():
    values = torch.randn(100, generator=torch.Generator().manual_seed(0))
    encoded = zt.encode({"w": values}, "safetensors")
    assert same(zt.torch.load(encoded, dtype=torch.bfloat16), values.to(torch.bfloat16))
    assert zt.torch.load_all(encoded, device="meta")["w"].is_meta
    assert zt.torch.open(encoded, device="meta")["w"][:3].is_meta


def test_a_tensor_is_the_decoded_memory(monkeypatch):
    array = zt.load(zt.encode(torch.zeros(4, dtype=torch.bfloat16), "safetensors"))
    monkeypatch.setattr("zt._zt.load", lambda *_, **__: array)
    assert zt.torch.load("any").data_ptr() == array.ctypes.data


def test_a_mapped_array_that_torch_cannot_view_is_copied(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(3, dtype=np.dtype("i4").newbyteorder()))
    assert zt.torch.load(tmp_path / "a.npy", mmap=True).tolist() == [0, 1, 2]


def test_a_type_that_torch_lacks_is_named_or_skipped():
    encoded = zt.encode({"text": np.array(["a"]), "w": [1]}, "npz")
    with pytest.raises(zt.UnsupportedError, match="text"):
        zt.torch.load_all(encoded)
    assert list(zt.torch.load_all(encoded, skip_unreadable=True)) == ["w"]


def test_parameters_and_an_optimizers_state_are_saved():
    model = torch.nn.Linear(2, 3)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2)).sum().backward()
    optimizer.step()
    state = {"model": dict(model.named_parameters()), "adam": optimizer.state_dict()["state"]}
    loaded = zt.torch.load_all(zt.encode(state, "safetensors"))
    assert same(loaded["model.weight"], model.weight.detach())
    assert same(loaded["adam.1.exp_avg"], state["adam"][1]["exp_avg"])


def test_a_lazy_conjugate_is_saved_as_its_values():
    assert zt.load(zt.encode(torch.tensor([1 + 2j]).conj(), "npy")).tolist() == [1 - 2j]


@pytest.mark.parametrize("make", [lambda: torch.eye(2).to_sparse(), lambda: torch.empty(2, device="meta")])
def test_a_tensor_without_plain_values_is_refused(make):
    with pytest.raises(zt.ArgumentTypeError):
        zt.encode(make(), "npy")


def test_tied_weights_are_written_twice_with_a_warning(tmp_path):
    weight = torch.ones(2, 2)
    state = {"embed": weight, "row": weight[0], "head": weight.detach()}
    torch.save(state, tmp_path / "a.pt")
    for data in (state, zt.open(tmp_path / "a.pt")):
        with pytest.warns(UserWarning, match="name: embed and head$"):
            assert sorted(zt.load_all(zt.encode(data, "safetensors"))) == sorted(state)


def test_a_loader_with_spawned_workers_takes_an_entry(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(12).reshape(6, 2))
    rows = zt.torch.open(tmp_path / "a.npy")["data"]
    loader = torch.utils.data.DataLoader(rows, batch_size=3, num_workers=1, multiprocessing_context="spawn")
    assert torch.cat(list(loader)).tolist() == np.arange(12).reshape(6, 2).tolist()
