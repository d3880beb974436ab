"""Pillow and libpng read the PNG and APNG that zt writes, and agree with its resizing."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageSequence


def noise(shape, dtype="u1"):
    random = np.random.default_rng(0)
    return (
        random.random(shape) > 0.5
        if dtype == "?"
        else random.integers(0, np.iinfo(dtype).max + 1, shape, dtype)
    )


def write(zt, folder, array, name, *flags):
    np.save(folder / "in.npy", array)
    zt("convert", folder / "in.npy", folder / name, *flags)
    return folder / name


@pytest.mark.parametrize(
    ("channels", "dtype"),
    [((), "?"), ((), "u1"), ((1,), "u1"), ((2,), "u1"), ((3,), "u1"), ((4,), "u1"), ((), "u2")],
)
@pytest.mark.parametrize("level", [0, 6])
def test_pillow_reads_a_still(zt, tmp_path, channels, dtype, level):
    array = noise((21, 35, *channels), dtype)
    path = write(zt, tmp_path, array, "out.png", "--level", level)
    np.testing.assert_array_equal(np.array(Image.open(path)), array.squeeze())


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_libpng_reads_16_bit_colour(zt, tmp_path, channels):
    array = noise((21, 35, channels), "u2")
    np.testing.assert_array_equal(imagecodecs.imread(write(zt, tmp_path, array, "out.png")), array)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_pillow_reads_every_frame_even_equal_ones(zt, tmp_path, channels):
    array = noise((3, 9, 14, channels))[[0, 1, 1, 2]]
    frames = ImageSequence.Iterator(Image.open(write(zt, tmp_path, array, "out.apng")))
    np.testing.assert_array_equal([np.array(frame) for frame in frames], array.squeeze())


def test_pillow_reads_masks_as_one_bit_frames(zt, tmp_path):
    array = noise((9, 14, 3), "?")
    frames = ImageSequence.Iterator(Image.open(write(zt, tmp_path, array, "out.apng", "--masks")))
    np.testing.assert_array_equal(np.stack([np.array(frame) for frame in frames], axis=-1), array)


def test_pillow_reads_indices_with_their_palette(zt, tmp_path, fixtures):
    original = fixtures / "png" / "palette_alpha.png"
    zt("convert", original, tmp_path / "out.png", "--color", "index")
    for mode in ("P", "RGBA"):
        copy, want = (np.array(Image.open(path).convert(mode)) for path in (tmp_path / "out.png", original))
        np.testing.assert_array_equal(copy, want)


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        ((375, 500), (224, 224)),
        ((40, 30), (333, 401)),
        ((300, 200), (300, 7)),
        ((900, 700), (3, 2)),
        ((3000, 9), (50, 5)),
    ],
)
def test_resizing_is_within_one_level_of_pillow(zt, tmp_path, channels, stored, wanted):
    image = Image.fromarray(noise((*stored, *channels)))
    image.save(tmp_path / "in.png", compress_level=1)
    zt("convert", tmp_path / "in.png", tmp_path / "out.npy", "--resize", f"{wanted[0]}x{wanted[1]}")
    want = np.array(image.resize(wanted[::-1], Image.Resampling.BILINEAR), int)
    assert np.abs(np.load(tmp_path / "out.npy") - want).max() <= 1
