"""MAT-files against SciPy, on the files from MATLAB itself that SciPy ships."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import zt

SAMPLES = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
HEALTHY = sorted(path for path in SAMPLES.glob("test*_[5-7]*.mat") if "hdf5" not in path.name)


def flatten(name, value):
    """The entries that a variable of `loadmat` becomes."""
    if isinstance(value, scipy.io.matlab.MatlabFunction):
        return
    if scipy.sparse.issparse(value):
        value = value.tocsc()
        yield from {f"{name}.ccol_indices": value.indptr, f"{name}.row_indices": value.indices}.items()
        yield f"{name}.values", value.data.astype(np.result_type(value.dtype, "f8"))
    elif value.dtype.names:
        for index, item in enumerate(value.ravel("F")):
            for field in value.dtype.names:
                yield from flatten(
                    f"{name}.{index}.{field}" if value.size > 1 else f"{name}.{field}", item[field]
                )
    elif value.dtype == object:
        for index, item in enumerate(value.ravel("F")):
            yield from flatten(f"{name}.{index}", item)
    else:
        yield name, value


def reference(path, **options):
    with warnings.catch_warnings(action="ignore"):
        variables = scipy.io.loadmat(path, **options)
    named = [(name, value) for name, value in variables.items() if not name.startswith("__")]
    return dict(entry for name, value in named for entry in flatten(name, value))


@pytest.mark.parametrize("path", HEALTHY, ids=lambda path: path.name)
def test_variables_have_scipys_shapes_and_matlabs_classes(path):
    # With mat_dtype SciPy gives MATLAB's class, but drops imaginary parts.
    values, classes = reference(path), reference(path, mat_dtype=True)
    found = zt.load_all(path, skip_unreadable=True) if values else {}
    assert list(found) == list(values)
    for name, array in found.items():
        np.testing.assert_array_equal(array, values[name])
        assert array.shape == values[name].shape
        assert array.dtype.kind in "cU" or array.dtype == classes[name].dtype.newbyteorder("=")


@pytest.mark.parametrize("name", ["corrupted_zlib_checksum.mat", "corrupted_zlib_data.mat", "malformed1.mat"])
def test_damage_is_found(name):
    with pytest.raises(zt.DamagedError):
        zt.verify(SAMPLES / name)


def test_what_holds_no_array_is_refused_by_name():
    with pytest.raises(zt.UnsupportedError, match="function handle"):
        zt.load(SAMPLES / "testfunc_7.4_GLNX86.mat")
    with pytest.raises(zt.UnsupportedError, match="version 4"):
        zt.load(SAMPLES / "testdouble_4.2c_SOL2.mat")


def test_a_large_compressed_array_reads_whole_and_in_parts_and_answers_for_its_checksum(tmp_path):
    images = np.random.default_rng(0).integers(0, 9, (32, 32, 3, 1000), "u1")
    scipy.io.savemat(path := tmp_path / "digits.mat", {"X": images}, do_compression=True)
    np.testing.assert_array_equal(zt.load(path, "X", threads=3), images)
    np.testing.assert_array_equal(zt.open(path)["X"][..., 7], images[..., 7])
    data = path.read_bytes()
    for read in (zt.load, zt.verify):
        with pytest.raises(zt.DamagedError):
            read(data[:-1] + bytes([data[-1] ^ 1]))
