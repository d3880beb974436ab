"""zt reads the filters, strings and dimensions of the HDF5 files that other tools write."""

import json

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest

PLUGINS = {
    "zstd": hdf5plugin.Zstd(),
    "lz4": hdf5plugin.LZ4(),
    "lz4-blocks": hdf5plugin.LZ4(nbytes=1000),
    **{f"bitshuffle-{name}": hdf5plugin.Bitshuffle(cname=name) for name in ("none", "lz4", "zstd")},
    **{f"bitshuffle-64-{name}": hdf5plugin.Bitshuffle(64, cname=name) for name in ("none", "lz4")},
    **{
        f"blosc-{name}-{shuffle}": hdf5plugin.Blosc(name, shuffle=shuffle)
        for name in ("blosclz", "lz4", "zlib", "zstd")
        for shuffle in range(3)
    },
}


@pytest.fixture
def load(zt, tmp_path):
    def run(path, *flags):
        zt("convert", path, tmp_path / "out.npz", *flags)
        return dict(np.load(tmp_path / "out.npz"))

    return run


def assert_reads_as_h5py(got, path):
    with h5py.File(path) as file:
        assert got.keys() == file.keys()
        for name, values in got.items():
            assert values.dtype == file[name].dtype.newbyteorder("="), name
            assert np.array_equal(values, file[name][...]), name


def attributes(zt, path):
    found = json.loads(zt("info", "--json", path))
    return {"/": found["attributes"]} | {entry["name"]: entry["attributes"] for entry in found["entries"]}


def test_plugin_filters(load, tmp_path):
    values = np.random.default_rng(0).integers(0, 9, (300, 101)).cumsum(1)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, plugin in PLUGINS.items():
            for dtype in ("u1", ">i2", "f4", "f8", "S3"):
                file.create_dataset(f"{name} {dtype}", data=values.astype(dtype), chunks=(203, 67), **plugin)
    assert_reads_as_h5py(load(tmp_path / "a.h5"), tmp_path / "a.h5")


def test_scale_offset(load, tmp_path):
    rng = np.random.default_rng(0)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for dtype in map(np.dtype, "i1 u1 >i2 u2 i4 >u4 i8 >i8 u8 f4 >f4 f8 >f8".split()):
            wide = rng.integers(0, 256, 300 * dtype.itemsize, "u1").view(dtype).reshape(20, 15)
            if dtype.kind == "f":
                wide = rng.standard_normal((20, 15)) * 1e30
            for kind, values in enumerate([rng.standard_normal((20, 15)) * 40, np.full((20, 15), 7), wide]):
                for factor in (1, 3) if dtype.kind == "f" else (0, 8 * dtype.itemsize):
                    for fill in (None, 7):
                        options = {
                            "chunks": (7, 9),
                            "scaleoffset": factor,
                            "fillvalue": fill,
                            "compression": 1,
                        }
                        file.create_dataset(
                            f"{dtype} {kind} {factor} {fill}", data=values.astype(dtype), **options
                        )
    assert_reads_as_h5py(load(tmp_path / "a.h5"), tmp_path / "a.h5")


def test_strings_of_variable_length(load, tmp_path):
    text, labels = h5py.string_dtype(), np.array([["größe", ""], ["😀", "a" * 5000], ["b", "c"]])
    rows = [(1, "one", ["a", "bcd"], 0.5), (-2, "", ["é", ""], 1.5)]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["scalar"] = "lift the cup"
        file["binary"] = np.array([b"\xff\xfe", b"a"], h5py.string_dtype("ascii"))
        file["records"] = np.array(rows, [("n", ">i2"), ("s", text), ("pair", text, 2), ("x", "f8")])
        file.create_dataset("chunked", data=labels.astype(text), chunks=(2, 1), compression="gzip")
        file.create_dataset("partly", (3,), text, chunks=(1,))[1] = "only"
        file.create_dataset("empty", (0, 2), text)
    wanted = {
        "scalar": np.array("lift the cup"),
        "binary": np.array([b"\xff\xfe", b"a"]),
        "records": np.array(rows, [("n", "i2"), ("s", "U3"), ("pair", "U3", 2), ("x", "f8")]),
        "chunked": labels,
        "partly": np.array(["", "only", ""]),
        "empty": np.empty((0, 2), "U1"),
    }
    got = load(tmp_path / "a.h5")
    for name, values in wanted.items():
        assert got[name].dtype == values.dtype and np.array_equal(got[name], values), name
    [part] = load(tmp_path / "a.h5", "--name", "chunked", "--slice", "::-2, 0").values()
    assert part.tolist() == ["b", "größe"]


def test_netcdf_dimensions_have_their_names_and_full_lengths(zt, tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name, length in {"time": None, "x": 3, "y": 2}.items():
            file.createDimension(name, length)
        file.createVariable("x", "f4", ["x"])[:] = [1, 2, 3]
        file.createVariable("y", "f4", ["y", "x"])[:] = np.ones((2, 3))
        file.createVariable("short", "i2", ["time"])[:2] = 1
        file.createGroup("in").createVariable("long", "f8", ["time", "x"])[:5] = np.ones((5, 3))
        variables = {**file.variables, "in/long": file["in/long"]}
        wanted = {name: (list(it.dimensions), list(it.shape)) for name, it in variables.items()}
    found = attributes(zt, tmp_path / "a.nc")
    for name, dimensions in wanted.items():
        assert (found[name]["dimension_names"], found[name]["dimension_lengths"]) == dimensions
    assert [name for name, it in found.items() if it.get("placeholder")] == ["time"]


def test_matlab_7_3_says_that_its_axes_are_reversed(zt, tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("x", data=np.ones((3, 2))).attrs["MATLAB_class"] = np.bytes_("double")
    with open(tmp_path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert [it["axes_reversed"] for it in attributes(zt, tmp_path / "a.mat").values()] == [True, True]
    assert "the name says" not in zt("info", tmp_path / "a.mat")
