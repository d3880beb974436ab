"""Pillow and imagecodecs read the JPEG 2000 files that zt writes."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image


def write(zt, tmp_path, array, name, *flags):
    np.save(tmp_path / "in.npy", array)
    zt("convert", tmp_path / "in.npy", tmp_path / name, *flags)
    return tmp_path / name


def noise(shape, dtype):
    return np.random.default_rng(0).integers(0, 2**16, shape).astype(dtype)


@pytest.mark.parametrize("name", ["out.jp2", "out.j2k"])
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((1, 1), "u1"),
        ((5, 2100), "u1"),
        ((33, 47, 2), "u1"),
        ((33, 47, 3), "u1"),
        ((33, 47, 4), "u1"),
        ((33, 47), "u2"),
    ],
)
def test_pillow_reads_lossless_files(zt, tmp_path, shape, dtype, name):
    array = noise(shape, dtype)
    with Image.open(write(zt, tmp_path, array, name)) as image:
        np.testing.assert_array_equal(np.array(image), array, strict=True)


@pytest.mark.parametrize("channels", [3, 6])
def test_imagecodecs_reads_what_pillow_has_no_mode_for(zt, tmp_path, channels):
    array = noise((33, 47, channels), "u2")
    data = write(zt, tmp_path, array, "out.jp2").read_bytes()
    np.testing.assert_array_equal(imagecodecs.jpeg2k_decode(data), array, strict=True)


@pytest.mark.parametrize(("quality", "decibels"), [(30, 29), (90, 47)])
def test_quality_sets_the_signal_to_noise_ratio(zt, tmp_path, quality, decibels):
    array = noise((128, 128, 3), "u1")
    with Image.open(write(zt, tmp_path, array, "out.jp2", "--quality", quality)) as image:
        error = np.mean((np.array(image).astype("f8") - array) ** 2)
    assert 10 * np.log10(255**2 / error) == pytest.approx(decibels, abs=3)
