"""zt reads what h5py writes."""

import hashlib
import json

import h5py
import numpy as np
import pytest

FILES = 400
SLICED = 100
DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 S5".split()
VERSIONS = ["earliest", "v108", "v110", "latest"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, shape, dtype):
    values = rng.integers(-100, pick(rng, [-97, 100]), shape)
    if dtype.kind == "b":
        return values % 2 == 0
    return (values * (1 - 2j) if dtype.kind == "c" else values).astype(dtype)


def random_slices(rng, shape, steps):
    def one(length):
        start, stop = sorted(rng.integers(0, length + 1, 2).tolist())
        step = pick(rng, steps)
        if rng.random() < 0.3:
            return slice(None, None, step)
        return slice(start, stop + 1, step) if step > 0 else slice(stop, start or None, step)

    return tuple(map(one, shape))


def random_chunking(rng, shape):
    maxshape = [pick(rng, [n, n, n + int(rng.integers(1, 20)), None]) for n in shape]
    chunks = [
        int(rng.integers(1, pick(rng, [min(n, 3), most or n + 4]) + 1))
        for n, most in zip(shape, maxshape, strict=True)
    ]
    return {
        "chunks": tuple(chunks),
        "maxshape": pick(rng, [None, maxshape, maxshape]) if all(np.less_equal(chunks, shape)) else maxshape,
        "compression": pick(rng, [None, "gzip", "lzf"]),
        "shuffle": rng.random() < 0.4,
        "fletcher32": rng.random() < 0.3,
    }


def write_random(path, rng):
    rank = pick(rng, [0, 1, 1, 2, 2, 2, 3, 3, 4])
    shape = tuple(rng.integers(1, [1, 3000, 60, 16, 8][rank] + 1, rank).tolist())
    dtype = np.dtype(pick(rng, DTYPES)).newbyteorder(pick(rng, "<>"))
    options = random_chunking(rng, shape) if rank and rng.random() < 0.85 else {}
    if dtype.kind != "S" and rng.random() < 0.5:
        options["fillvalue"] = random_values(rng, 1, dtype)[0]
    settings = {
        "libver": pick(rng, VERSIONS),
        "userblock_size": pick(rng, [None, None, 512, 16384]),
        "track_order": rng.random() < 0.2,
    }
    with h5py.File(path, "w", **settings) as file:
        dataset = file.create_dataset("data", shape, dtype, **options)
        parts = (
            [...]
            if rng.random() < 0.6
            else [random_slices(rng, shape, [1, 1, 7]) for _ in range(rng.integers(3))]
        )
        for part in parts:
            dataset[part] = random_values(rng, np.empty(shape)[part].shape, dtype)
        if options.get("maxshape") and rng.random() < 0.3:
            dataset.resize(
                [
                    rng.integers(1, (most or 2 * n) + 1)
                    for n, most in zip(shape, dataset.maxshape, strict=True)
                ]
            )


def describe(array):
    little = array.astype(array.dtype.newbyteorder("<"))
    dtype = f"S{array.itemsize}" if array.dtype.kind == "S" else array.dtype.name
    return dtype, list(array.shape), hashlib.sha256(little.tobytes()).hexdigest()


def assert_reads_as_h5py(zt, folder):
    """Compares every file in `folder`, and returns what zt said about each."""
    listings = [json.loads(line) for line in zt("info", "--json", "--sha256", folder).splitlines()]
    assert len(listings) == len(list(folder.iterdir()))
    for listing in listings:
        found = [
            (e["name"], e.get("error") or (e["dtype"], e["shape"], e["sha256"])) for e in listing["entries"]
        ]
        with h5py.File(listing["path"]) as file:
            assert found == [(name, describe(dataset[...])) for name, dataset in file.items()], listing[
                "path"
            ]
    return listings


@pytest.fixture(scope="module")
def random_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    for seed in range(FILES):
        write_random(folder / f"{seed}.h5", np.random.default_rng(seed))
    return folder


def test_random_files_read_as_in_h5py(zt, random_files):
    assert_reads_as_h5py(zt, random_files)


def test_random_slices_read_as_in_h5py(zt, random_files, tmp_path):
    for seed in range(SLICED):
        path, rng = random_files / f"{seed}.h5", np.random.default_rng([seed, 1])
        with h5py.File(path) as file:
            whole = file["data"][...]
        if whole.ndim == 0:
            continue
        if rng.random() < 0.2:
            index = rng.integers(len(whole), size=5)
            flag = "--take=" + ",".join(map(str, index))
        else:
            index = random_slices(rng, whole.shape, [1, 1, 2, 5, -1, -3])
            flag = "--slice=" + ",".join(f"{s.start}:{s.stop}:{s.step}".replace("None", "") for s in index)
        zt("convert", path, tmp_path / "part.npy", flag)
        assert describe(np.load(tmp_path / "part.npy")) == describe(whole[index]), (seed, flag)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_large_chunk_indexes_are_followed(zt, tmp_path, libver):
    """Arrays with pages, some never written, and trees of three levels."""
    with h5py.File(tmp_path / "large.h5", "w", libver=libver) as file:
        for name, maxshape in {"fixed": None, "extensible": (None,)}.items():
            dataset = file.create_dataset(
                name, (300_000,), "i4", chunks=(1,), maxshape=maxshape, fillvalue=-1
            )
            dataset[:1500] = np.arange(1500)
            dataset[1500::2999] = np.arange(100)
            dataset[-1] = 7
        values = np.arange(110 * 110, dtype="i2").reshape(110, 110)
        file.create_dataset("tree", data=values, chunks=(1, 1), maxshape=(None, None), fletcher32=True)
    assert_reads_as_h5py(zt, tmp_path)


@pytest.mark.parametrize("settings", [{}, {"libver": "latest"}, {"track_order": True}])
def test_large_groups_and_many_attributes_are_listed_in_order(zt, tmp_path, settings):
    """Long names make a heap of several levels."""
    names = [f"{number * 7919 % 3000}".ljust(250, "x") for number in range(3000)]
    attributes = {name: name[:4] for name in names[:300]}
    with h5py.File(tmp_path / "group.h5", "w", **settings) as file:
        for number, name in enumerate(names):
            file[name] = number if number < 10 else file[names[number % 10]]
        for name in names[100:200]:
            del file[name]
        file.attrs.update(attributes)
    [listing] = assert_reads_as_h5py(zt, tmp_path)
    assert listing["attributes"] == attributes


@pytest.mark.parametrize("chunks", [(50, 1000), (70, 90), (1200, 30)])
def test_chunks_decoded_on_several_threads_land_in_place(zt, tmp_path, chunks):
    values = np.arange(1200 * 1000, dtype=">i4").reshape(1200, 1000)
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("data", data=values, chunks=chunks, compression=1, shuffle=True)
    zt("convert", tmp_path / "large.h5", tmp_path / "out.npy", "--threads", 4)
    assert np.array_equal(np.load(tmp_path / "out.npy"), values)


def test_exponentially_many_paths_are_not_all_walked(zt, tmp_path):
    with h5py.File(tmp_path / "ladder.h5", "w") as file:
        group = file
        for _ in range(60):
            group["b"] = group.create_group("a")
            group = group["a"]
        group["data"] = 1
    names = [entry["name"] for entry in json.loads(zt("info", "--json", tmp_path / "ladder.h5"))["entries"]]
    assert names[0] == "a/" * 60 + "data" and len(names) == 61


def test_a_tiny_file_that_claims_terabytes_is_refused(zt, tmp_path):
    with h5py.File(tmp_path / "hollow.h5", "w") as file:
        file.create_dataset("data", (1 << 22, 1 << 22), "f4", chunks=(4, 4))[0, 0] = 1
    assert "limit" in zt("convert", tmp_path / "hollow.h5", tmp_path / "out.npy", status=1)


@pytest.mark.skipif(not hasattr(h5py.h5t, "COMPLEX_IEEE_F32BE"), reason="needs HDF5 2.0")
def test_the_librarys_own_complex_type_is_read(zt, tmp_path):
    values, stored = np.array([1 + 2j, 3 - 4j], ">c8"), h5py.h5t.COMPLEX_IEEE_F32BE
    with h5py.File(tmp_path / "complex.h5", "w", libver="latest") as file:
        dataset = h5py.h5d.create(file.id, b"data", stored, h5py.h5s.create_simple(values.shape))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, stored)
    zt("convert", tmp_path / "complex.h5", tmp_path / "out.npy")
    assert describe(np.load(tmp_path / "out.npy")) == describe(values)
