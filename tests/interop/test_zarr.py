"""zt reads what zarr-python writes, and the other way round."""

import functools
import http.server
import json
import shutil
import threading

import numcodecs
import numpy as np
import pytest
import zarr
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore")

DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 S5 U3 M8[ms] m8[10s]".split()
GRID = np.arange(12 * 10, dtype="i4").reshape(12, 10)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, shape, dtype):
    values = rng.integers(-100, pick(rng, [-97, 100]), shape)
    if dtype.kind == "b":
        return np.asarray(values % 2 == 0)
    return np.asarray(values * (1 - 2j) if dtype.kind == "c" else values).astype(dtype)


def version_2(rng, dtype):
    blosc = numcodecs.Blosc(pick(rng, ["blosclz", "lz4", "zlib", "zstd"]), shuffle=int(rng.integers(3)))
    others = [None, numcodecs.Zstd(), numcodecs.Zlib(), numcodecs.GZip(), numcodecs.LZ4()]
    filters = [None, None, [numcodecs.Shuffle(dtype.itemsize)], [numcodecs.CRC32()], [numcodecs.Fletcher32()]]
    return {
        "compressors": pick(rng, [blosc, blosc, *others]),
        "filters": pick(rng, filters + [[numcodecs.Delta(dtype)]] * 3 * (dtype.kind in "iu")),
        "order": pick(rng, "CF"),
        "chunk_key_encoding": {"name": "v2", "separator": pick(rng, "./")},
    }


def version_3(rng, chunks):
    blosc = codecs.BloscCodec(cname="lz4", shuffle=pick(rng, ["shuffle", "bitshuffle"]))
    zstd, crc = codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()
    options = {
        "compressors": pick(rng, [None, [zstd], [blosc], [codecs.GzipCodec(), crc], [crc, zstd]]),
        "filters": pick(rng, [None, [codecs.TransposeCodec(order=rng.permutation(len(chunks)).tolist())]]),
        "serializer": codecs.BytesCodec(endian=pick(rng, ["little", "big"])),
        "chunk_key_encoding": {"name": pick(rng, ["default", "v2"]), "separator": pick(rng, "./")},
    }
    shards = tuple(length * int(rng.integers(1, 4)) for length in chunks)
    if chunks and rng.random() < 0.4:
        options["shards"] = {"shape": shards, "index_location": pick(rng, ["start", "end"])}
    elif chunks and rng.random() < 0.2:
        options.update(chunks=shards, filters=None, serializer=codecs.ShardingCodec(chunk_shape=chunks))
    return options


def assert_same(got, want):
    assert (got.shape, got.dtype) == (want.shape, want.dtype.newbyteorder("="))
    assert got.tobytes() == want.astype(got.dtype).tobytes()


@pytest.fixture
def load(zt, tmp_path):
    def run(store, *flags):
        zt("convert", store, tmp_path / "out.npz", *flags)
        return dict(np.load(tmp_path / "out.npz"))

    return run


@pytest.fixture
def server(tmp_path):
    """The URL of the test's folder, and the paths that have been asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


@pytest.mark.parametrize("version", [2, 3])
def test_random_arrays_read_as_they_were_written(zt, load, tmp_path, version):
    rng, store, wanted = np.random.default_rng(version), tmp_path / "a.zarr", {}
    root = zarr.open_group(store, mode="w", zarr_format=version)
    for number in range(100):
        rank = pick(rng, [0, 1, 1, 2, 2, 2, 3, 4])
        shape = tuple(rng.integers(1, [1, 3000, 60, 16, 8][rank] + 1, rank).tolist())
        chunks = tuple(int(rng.integers(length // 3 + 1, length + 3)) for length in shape)
        dtype = np.dtype(pick(rng, DTYPES)).newbyteorder(pick(rng, "<>") if version == 2 else "=")
        options = {"chunks": chunks, **(version_2(rng, dtype) if version == 2 else version_3(rng, chunks))}
        values, name = random_values(rng, shape, dtype), f"rank{rank}/{number}"
        fill = random_values(rng, 1, dtype)[0]
        array = root.create_array(name, shape=shape, dtype=dtype, fill_value=fill, **options)
        part = tuple(slice(int(rng.integers(length)) * (number % 2), None) for length in shape)
        array[part] = values[part]
        wanted[name] = np.asarray(array[...], dtype)
    got = load(store)
    assert got.keys() == wanted.keys()
    for name, values in wanted.items():
        assert_same(got[name], values)
        if name.startswith(("rank2", "rank3")):
            assert_same(*load(store, "--name", name, "--slice", "::-3, 1:").values(), values[::-3, 1:])
    zt("verify", store)


@pytest.mark.parametrize("name", ["blosclz", "lz4", "lz4hc", "zlib", "zstd"])
def test_blosc_with_many_blocks_and_far_matches(load, tmp_path, name):
    rng, root = np.random.default_rng(0), zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=2)
    values = np.concatenate([np.tile(rng.integers(0, 1000, 10_001), 20), np.zeros(5001, int)])
    for shuffle in range(3):
        for dtype in ("u1", "i2", "f8", "S3"):
            blosc = numcodecs.Blosc(name, 9, shuffle, blocksize=pick(rng, [0, 5000]))
            root.create_array(
                f"{dtype}-{shuffle}", data=values.astype(dtype), chunks=(200_003,), compressors=blosc
            )
    for key, got in load(tmp_path / "a.zarr").items():
        assert_same(got, values.astype(key.split("-")[0]))


@pytest.mark.parametrize("options", [{"zarr_format": 2}, {}, {"shards": (4,)}])
def test_strings_are_as_wide_as_the_longest(load, tmp_path, options):
    array = zarr.create_array(
        tmp_path / "a.zarr", shape=(7,), chunks=(2,), dtype=str, fill_value="?", **options
    )
    array[:4] = ["größe", "", "a" * 300, "😀"]
    assert_same(load(tmp_path / "a.zarr")["data"], np.array(["größe", "", "a" * 300, "😀", "?", "?", "?"]))


@pytest.mark.parametrize(("version", "order"), [(2, ">"), (3, "<")])
def test_records(load, tmp_path, version, order):
    values = np.array([(1, 2.5, b"a"), (-3, 4.5, b"bc"), (5, 6, b"")], f"{order}i2, <f8, S2")
    options = {"shape": (3,), "chunks": (2,), "dtype": values.dtype, "fill_value": values[2]}
    zarr.create_array(tmp_path / "a.zarr", zarr_format=version, **options)[:2] = values[:2]
    assert_same(load(tmp_path / "a.zarr")["data"], values)


@pytest.mark.parametrize("fill", [np.nan, -np.inf, 9.969209968386869e36, 2.2250738585072011e-308, -0.0])
def test_fill_values_and_attributes_are_exact(zt, load, tmp_path, fill):
    options = {"fill_value": fill, "attributes": {"missing": fill}, "dimension_names": ["x"]}
    zarr.create_array(tmp_path / "a.zarr", shape=(2,), dtype="f8", **options)
    assert_same(load(tmp_path / "a.zarr")["data"], np.full(2, fill))
    attributes = json.loads(zt("info", "--json", tmp_path / "a.zarr"))["entries"][0]["attributes"]
    assert (repr(float(attributes["missing"])), attributes["dimension_names"]) == (repr(fill), ["x"])


@pytest.mark.parametrize("version", [2, 3])
def test_a_url_fetches_only_the_selected_chunks(zt, load, tmp_path, server, version):
    (url, asked), store = server, tmp_path / "a.zarr"
    root = zarr.open_group(store, mode="w", zarr_format=version)
    root.create_array("in/grid", shape=GRID.shape, dtype="i4", chunks=(4, 5), fill_value=-1)[:8] = GRID[:8]
    wanted = np.where(GRID < 80, GRID, -1)
    assert "consolidate" in zt("info", f"{url}/a.zarr", status=1)
    assert_same(load(f"{url}/a.zarr/in/grid")["data"], wanted)
    zarr.consolidate_metadata(store)
    asked.clear()
    assert_same(*load(f"{url}/a.zarr/", "--slice", "5:, 7").values(), wanted[5:, 7])
    chunks = sorted(path.removeprefix("/a.zarr/in/grid/") for path in asked if "/in/" in path)
    assert chunks == (["1.1", "2.1"] if version == 2 else ["c/1/1", "c/2/1"])


@pytest.mark.parametrize("top", [".", "a.zarr"])
def test_a_zipped_store_is_an_npz_until_it_is_named(zt, load, tmp_path, top):
    zarr.create_array(tmp_path / "in" / top, data=GRID, chunks=(4, 5), shards=(8, 5))
    path = shutil.make_archive(str(tmp_path / "a"), "zip", tmp_path / "in")
    assert "--input-format zarr" in zt("info", path)
    assert_same(load(path, "--input-format", "zarr")["data"], GRID)


def test_the_later_of_two_members_of_a_zip_store_counts(load, tmp_path):
    with zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        array = zarr.create_array(store, data=GRID, chunks=(4, 5))
        array.attrs["changed"] = True
        array[...] = -GRID
    assert_same(load(tmp_path / "a.zip", "--input-format", "zarr")["data"], -GRID)


def test_a_store_is_one_file_in_a_walk(zt, tmp_path):
    zarr.create_array(tmp_path / "deep" / "a.zarr", data=GRID, chunks=(4, 5))
    [found] = map(json.loads, zt("info", "--json", tmp_path).splitlines())
    assert (found["format"], found["entries"][0]["shape"]) == ("zarr", [12, 10])


@pytest.mark.parametrize("flags", [[], ["--chunks", "5,3"]])
def test_zarr_python_reads_what_zt_writes(zt, load, tmp_path, server, flags):
    rng = np.random.default_rng(0)
    arrays = {f"types/{at}": random_values(rng, (7, 5), np.dtype(dtype)) for at, dtype in enumerate(DTYPES)}
    arrays |= {"scalar": np.array(2.5), "empty": np.zeros((0, 3)), "a/b/long": rng.random(600_001)}
    np.savez(tmp_path / "a.npz", **arrays)
    zt("convert", tmp_path / "a.npz", f"{tmp_path}/a.zarr/", *flags)
    root = zarr.open_group(tmp_path / "a.zarr", mode="r")
    assert root["types/0"].chunks == ((5, 3) if flags else (7, 5))
    served = load(f"{server[0]}/a.zarr")
    for name, values in arrays.items():
        assert_same(np.asarray(root[name][...]), values)
        assert_same(zarr.open_array(tmp_path / "a.zarr" / name, mode="r")[...], values)
        assert_same(served[name], values)
    assert "checksummed" in zt("verify", "--json", tmp_path / "a.zarr")
