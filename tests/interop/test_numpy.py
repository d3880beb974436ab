import zipfile

import lz4.frame
import numpy as np
import pytest
import scipy.sparse


def same(found, expected):
    assert found.shape == expected.shape
    assert found.dtype == expected.dtype.newbyteorder("<")
    assert found.tobytes() == expected.astype(found.dtype).tobytes()


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("flags", [(), ("--compress",)])
def test_numpy_reads_every_fixture_as_we_rewrite_it(zt, fixtures, tmp_path, flags):
    # NumPy cannot load the one, and the other is several arrays.
    unusual = ("float8.npy", "objects.npy")
    paths = sorted(path for path in (fixtures / "numpy").glob("*.npy") if path.name not in unusual)
    assert paths
    for path in paths:
        zt("convert", path, tmp_path / "a.npy")
        zt("convert", path, tmp_path / "a.npz", *flags)
        same(np.load(tmp_path / "a.npy"), np.load(path))
        same(np.load(tmp_path / "a.npz")["data"], np.load(path))


@pytest.mark.parametrize(
    "dtype", [np.longdouble, np.clongdouble, "M8", "S0", [("a", "u1"), ("b", "f8", (0,))]]
)
def test_unusual_dtypes_survive(zt, tmp_path, dtype):
    array = np.ones(3, "i8").view("M8") if dtype == "M8" else np.ones(3, dtype)
    np.save(tmp_path / "a.npy", array)
    zt("convert", tmp_path / "a.npy", tmp_path / "b.npy")
    assert (tmp_path / "b.npy").read_bytes() == (tmp_path / "a.npy").read_bytes()


@pytest.mark.filterwarnings("ignore:Stored array in format 2.0")
def test_thousands_of_padded_fields_survive(zt, tmp_path):
    dtype = np.dtype([(f"field{n}", ["u1", ">f8"][n % 2]) for n in range(5000)], align=True)
    array = np.zeros(2, dtype)
    array["field4999"] = [1.5, 2.5]
    np.save(tmp_path / "a.npy", array)
    zt("convert", tmp_path / "a.npy", tmp_path / "b.npy")
    found = np.load(tmp_path / "b.npy", max_header_size=1 << 20)
    assert found.dtype == dtype.newbyteorder("<")
    assert found.tolist() == array.tolist()


@pytest.mark.parametrize("text", ["::-1", "1:-1:2,...,-1", "-100:100,3", "5:2", "...,::-3", "2,1,0"])
def test_slices_equal_numpys(zt, tmp_path, text):
    array = np.asfortranarray(np.arange(210).reshape(5, 6, 7))
    np.save(tmp_path / "a.npy", array)
    zt("convert", tmp_path / "a.npy", tmp_path / "b.npy", "--slice", text)
    same(np.load(tmp_path / "b.npy"), np.asarray(eval(f"array[{text}]")))


def test_scipy_reads_a_sparse_matrix_that_we_rewrite(zt, fixtures, tmp_path):
    zt("convert", fixtures / "numpy" / "sparse.npz", tmp_path / "a.npz")
    assert np.array_equal(scipy.sparse.load_npz(tmp_path / "a.npz").toarray(), np.eye(4, k=1))


def test_more_than_65535_members_with_any_names(zt, tmp_path):
    np.savez(tmp_path / "a.npz", **{f"温{n}": np.int32(n) for n in range(66_000)})
    zt("convert", tmp_path / "a.npz", tmp_path / "b.npz")
    found = np.load(tmp_path / "b.npz")
    assert (len(found.files), found["温65999"]) == (66_000, 65_999)


def test_members_over_4_gib(zt, tmp_path):
    array = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "u1", (4100, 1 << 20))
    array[-1, -3:] = [1, 2, 3]
    array.flush()
    zt("convert", tmp_path / "a.npy", tmp_path / "a.npz", "--compress")
    with zipfile.ZipFile(tmp_path / "a.npz") as archive:
        assert archive.getinfo("data.npy").file_size > 1 << 32
        assert archive.testzip() is None
    zt("convert", tmp_path / "a.npz", tmp_path / "b.npy", "--slice", "-1,-4:")
    assert np.load(tmp_path / "b.npy").tolist() == [0, 1, 2, 3]
    (tmp_path / "a.npy").unlink()


def test_an_object_member_stays_listed_and_the_others_read(zt, tmp_path):
    np.savez(tmp_path / "a.npz", good=np.arange(3), bad=np.array([{}], object))
    assert "unreadable: object arrays" in zt("info", tmp_path / "a.npz")
    assert "bad: not checked" in zt("verify", tmp_path / "a.npz")
    assert '"bad"' in zt("convert", tmp_path / "a.npz", tmp_path / "b.npz", status=1)
    zt("convert", tmp_path / "a.npz", tmp_path / "b.npy", "--name", "good")
    assert np.load(tmp_path / "b.npy").tolist() == [0, 1, 2]


@pytest.mark.parametrize("count", [0, 10, 700_000])
def test_the_lz4_library_reads_our_frames(zt, tmp_path, count):
    array = np.arange(count, dtype="<u4") // 3
    np.save(tmp_path / "a.npy", array)
    zt("convert", tmp_path / "a.npy", tmp_path / "a.lz4")
    assert lz4.frame.decompress((tmp_path / "a.lz4").read_bytes()) == array.tobytes()


def test_objects_are_listed_only_where_that_is_cheap_and_no_name_is_taken(zt, tmp_path):
    scene = np.array({"pose": np.arange(3)})
    np.savez(tmp_path / "taken.npz", scene=scene, **{"scene.pose": np.arange(2)})
    assert "another entry's name" in zt("info", tmp_path / "taken.npz")
    np.savez(tmp_path / "many.npz", *np.arange(256), scene=scene)
    assert "unzip the member" in zt("info", tmp_path / "many.npz")
