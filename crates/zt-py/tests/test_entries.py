"""Open files, and NumPy's indexing on their lazy entries."""

import pickle
import random

import numpy as np
import pytest
import zt
from numpy.testing import assert_array_equal

ARRAY = np.arange(5 * 4 * 3 * 2).reshape(5, 4, 3, 2)


@pytest.fixture(params=["read", "mapped", "deflated"])
def entry(request, tmp_path):
    (np.savez_compressed if request.param == "deflated" else np.savez)(tmp_path / "a.npz", a=ARRAY)
    with zt.open(tmp_path / "a.npz", mmap=request.param == "mapped") as file:
        yield file["a"]


def random_item(generator):
    number = lambda: generator.randint(-4, 3)  # noqa: E731
    bound = lambda: generator.choice([None, number(), number(), 10**30])  # noqa: E731
    mask = lambda *shape: np.array(generator.choices([True, False], k=np.prod(shape))).reshape(shape)  # noqa: E731
    return generator.choice(
        [
            number(),
            np.int16(number()),
            slice(None),
            slice(bound(), bound(), generator.choice([None, 2, -1, -3])),
            [number() for _ in range(generator.randint(0, 2))],
            np.array([[number()], [number()]]),
            np.array(1),
            mask(generator.randint(2, 5)),
            mask(4, 3),
            generator.choice([True, None]),
            Ellipsis,
        ]
    )


def test_indexing_agrees_with_numpy(entry):
    generator = random.Random(0)
    for _ in range(4000):
        key = tuple(random_item(generator) for _ in range(generator.randint(0, 4)))
        try:
            expected = ARRAY[key]
        except IndexError:
            with pytest.raises(zt.Error) as caught:
                entry[key]
            assert isinstance(caught.value, IndexError), key
            continue
        # NumPy skips the bounds check where the result is empty.
        if expected.size:
            assert type(entry[key]) is type(expected), key
            assert_array_equal(entry[key], expected, strict=True, err_msg=str(key))


@pytest.mark.parametrize("key", [[], np.s_[:0], np.s_[:, [], 0], np.zeros(5, bool), False], ids=str)
def test_empty_selections_have_numpys_shape(entry, key):
    assert entry[key].shape == ARRAY[key].shape


@pytest.mark.parametrize("key", [1.5, [0.5], np.s_[::0], np.s_[0.5:], "field", 10**30, [[0], [0, 1]], {}])
def test_a_malformed_index_raises(entry, key):
    with pytest.raises(zt.Error):
        entry[key]


def test_an_entry_acts_as_an_array(entry):
    assert (entry.name, entry.shape, entry.dtype, entry.ndim, len(entry)) == (
        "a",
        ARRAY.shape,
        np.int64,
        4,
        5,
    )
    assert_array_equal(list(entry), ARRAY)
    assert_array_equal(np.asarray(entry, "f4"), ARRAY.astype("f4"), strict=True)
    assert np.array(entry).flags.writeable


def test_fields_are_indexed_by_name():
    records = np.array([(1, 2.5), (3, 4.5)], [("id", "i4"), ("score", "f4")])
    assert zt.open(zt.encode(records, "npy"))["data"]["score"].tolist() == [2.5, 4.5]


def test_iteration_reads_a_part_at_a_time(tmp_path):
    rows = np.arange(3 << 20).reshape(48, -1)
    np.save(tmp_path / "a.npy", rows)
    seen = list(zt.open(tmp_path / "a.npy")["data"])
    assert_array_equal(seen, rows)
    assert max(row.base.nbytes for row in seen) <= rows.nbytes / 3


def test_an_archive_is_a_mapping_until_closed(tmp_path):
    np.savez(tmp_path / "a.npz", b=np.arange(3), a=np.ones(2))
    with zt.open(tmp_path / "a.npz", mmap=True) as file:
        assert (list(file), len(file), file.format) == (["b", "a"], 2, "npz")
        assert "a" in file and "c" not in file and file.get("c") is None
        entry, view = file["b"], file["b"][1:]
    assert view.tolist() == [1, 2]
    with pytest.raises(ValueError, match="closed"):
        entry[0]


def test_frames_are_selected_and_iterated(fixtures):
    path = fixtures / "video" / "b_frames.mp4"
    frames = zt.load(path)
    with zt.open(path) as movie:
        assert movie["video"].shape == frames.shape
        assert_array_equal(movie["video"][2:9:3], frames[2:9:3])
        assert_array_equal(movie["video"][[3, 9, 1, 3]], frames[[3, 9, 1, 3]])
        assert_array_equal(list(movie["video"]), frames)


def test_probe_leaves_a_length_unknown_unless_asked(fixtures):
    path = fixtures / "lz4" / "unsized_frame.lz4"
    assert zt.probe(path).entries[0].shape == (None,)
    assert zt.probe(path, exact=True).entries[0].shape == zt.load(path).shape


def test_an_unreadable_entry_stays_listed(tmp_path):
    np.savez(tmp_path / "a.npz", good=np.ones(2, "f4"), bad=np.array([{}]))
    info = pickle.loads(pickle.dumps(zt.probe(tmp_path / "a.npz")))
    assert info.entries[0] == zt.EntryInfo("good", np.dtype("f4"), (2,), {}, None)
    assert (info.entries[1].name, info.entries[1].error.kind) == ("bad", "unsupported")
    report = zt.verify(tmp_path / "a.npz")
    assert [entry.status for entry in report.entries] == ["checksummed", "not_checked"]
    with pytest.raises(zt.Error, match="bad"):
        zt.load_all(tmp_path / "a.npz")


def test_an_entry_prints_its_type_and_shape_without_a_scan(fixtures):
    with zt.open(fixtures / "lz4" / "unsized_frame.lz4") as file:
        entry = file["data"]
        assert repr(entry) == "<zt.Entry 'data' of lz4: uint8 (None,)>"
    assert repr(entry) == "<zt.Entry 'data' of lz4: closed>"
    assert repr(zt.open(zt.encode(ARRAY, "npy"))["data"]) == "<zt.Entry 'data' of npy: int64 (5, 4, 3, 2)>"


def test_an_archive_pickles_as_its_path_and_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", a=ARRAY)
    pickled = pickle.dumps(zt.open("a.npz", dtype="f4")["a"])
    monkeypatch.chdir(tmp_path.parent)
    assert_array_equal(pickle.loads(pickled)[1], ARRAY[1].astype("f4"), strict=True)
    with pytest.raises(TypeError, match="path or a URL"):
        pickle.dumps(zt.open(zt.encode(ARRAY, "npy")))
