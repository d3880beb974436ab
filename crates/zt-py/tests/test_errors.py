"""Every failure is a zt.Error and the built-in that fits."""

import errno
import io
import pickle

import numpy as np
import pytest
import zt

NPY = zt.encode(np.arange(100), "npy")
NPZ = zt.encode({"a": [1], "b": [2]}, "npz")
PNG = zt.encode(np.zeros((4, 4), "u1"), "png")

FAILURES = [
    (FileNotFoundError, "io", lambda: zt.load("no/such/file.npy")),
    (FileNotFoundError, "io", lambda: zt.save("no/such/folder/a.npy", [1])),
    (OSError, "io", lambda: zt.load(".")),
    (KeyError, "no_such_entry", lambda: zt.load(NPZ, "c")),
    (KeyError, "no_such_entry", lambda: zt.open(NPZ)["c"]),
    (ValueError, "no_such_entry", lambda: zt.load(NPZ)),
    (IndexError, "out_of_range", lambda: zt.open(NPY)["data"][100]),
    (ValueError, "damaged", lambda: zt.load(NPY[:-1])),
    (ValueError, "damaged", lambda: zt.verify(PNG[:-26])),
    (ValueError, "unknown_format", lambda: zt.probe(b"plain text")),
    (ValueError, "unsupported", lambda: zt.encode([1], "mp3")),
    (ValueError, "limit_exceeded", lambda: zt.load(PNG, max_decoded_bytes=15)),
    (ValueError, "limit_exceeded", lambda: zt.open(NPZ, max_entries=1)),
    (ValueError, "limit_exceeded", lambda: zt.probe(NPY, max_header_bytes=10)),
    (ValueError, "limit_exceeded", lambda: zt.load(NPY, max_depth=0)),
    (ValueError, "invalid_argument", lambda: zt.load(NPY, resize=(2, 2))),
    (ValueError, "invalid_argument", lambda: zt.load(PNG, resize=(-1, 2))),
    (ValueError, "invalid_argument", lambda: zt.load(PNG, resize=(1, 2, 3))),
    (ValueError, "invalid_argument", lambda: zt.load(PNG, color="pink")),
    (ValueError, "invalid_argument", lambda: zt.load(PNG, threads=-1)),
    (ValueError, "invalid_argument", lambda: zt.encode([1], "nothing")),
    (ValueError, "invalid_argument", lambda: zt.encode([[1], [1, 2]], "npy")),
    (ValueError, "invalid_argument", lambda: zt.load_batch([PNG], on_error="ignore")),
    (TypeError, "invalid_argument", lambda: zt.load(PNG, colour="rgb")),
    (TypeError, "invalid_argument", lambda: zt.load(PNG, resize=2.5)),
    (TypeError, "invalid_argument", lambda: zt.load(3)),
    (TypeError, "invalid_argument", lambda: zt.load(io.StringIO("text"))),
    (TypeError, "invalid_argument", lambda: zt.load(NPZ, 0)),
    (TypeError, "invalid_argument", lambda: zt.load_batch("one.png")),
    (TypeError, "invalid_argument", lambda: zt.encode({1: [1]}, "npz")),
    (TypeError, "invalid_argument", lambda: zt.encode(np.ma.masked_array([1], [True]), "npy")),
]


@pytest.mark.parametrize(("builtin", "kind", "call"), FAILURES)
def test_a_failure_is_caught_both_ways_and_pickles(builtin, kind, call):
    with pytest.raises(builtin) as caught:
        call()
    error = caught.value
    assert isinstance(error, zt.Error) and error.kind == kind
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert str(type(error)("rebuilt from a message")) == "rebuilt from a message"


def test_an_error_says_where(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, a=np.ones(3), b=np.full(8, 0x55, "u1"))
    path.write_bytes(path.read_bytes().replace(b"\x55" * 8, b"\x56" * 8))
    with pytest.raises(zt.Error, match="a.npz") as caught:
        zt.verify(path)
    assert (caught.value.path, caught.value.format, caught.value.entry) == (str(path), "npz", "b")


def test_a_missing_file_has_errno_and_filename():
    with pytest.raises(FileNotFoundError) as caught:
        zt.load("missing.png")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, "missing.png")


def test_a_traceback_names_a_class_as_it_is_exported():
    classes = [zt.Error, zt.DamageWarning]
    for found in classes:
        classes += [child for child in found.__subclasses__() if child.__module__ != "zt.compression"]
        assert (
            found.__module__ == "zt" and found.__name__ in zt.__all__ and getattr(zt, found.__name__) is found
        )
    assert zt.NotFoundError in classes
