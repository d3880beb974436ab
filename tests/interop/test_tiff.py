"""tifffile and Pillow read the TIFF files that zt writes, and zt reads tifffile's."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence


def noise(shape, dtype):
    values = np.random.default_rng(0).integers(-(2**31), 2**31, shape)
    return values > 0 if dtype == "bool" else (values / 2**20 if dtype[0] in "fc" else values).astype(dtype)


def write(zt, tmp_path, array, level):
    np.save(tmp_path / "in.npy", array)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.tif", "--level", level)
    return tmp_path / "out.tif"


@pytest.mark.parametrize("level", [0, 6])
@pytest.mark.parametrize(
    "shape", [(300, 501), (9, 11, 1), (9, 11, 3), (9, 11, 5), (3, 9, 11, 2), (3, 9, 11, 1)]
)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8"])
def test_tifffile_reads_every_type(zt, tmp_path, dtype, shape, level):
    array = noise(shape, dtype)
    np.testing.assert_array_equal(tifffile.imread(write(zt, tmp_path, array, level)), array, strict=True)


@pytest.mark.parametrize("level", [0, 6])
@pytest.mark.parametrize(
    ("dtype", "channels", "mode"),
    [
        ("bool", 1, "1"),
        ("u1", 1, "L"),
        ("u1", 2, "LA"),
        ("u1", 3, "RGB"),
        ("u1", 4, "RGBA"),
        ("u2", 1, "I;16"),
        ("i4", 1, "I"),
        ("f4", 1, "F"),
    ],
)
def test_pillow_reads_every_page(zt, tmp_path, dtype, channels, mode, level):
    array = noise((2, 9, 11, channels), dtype)
    with Image.open(write(zt, tmp_path, array, level)) as image:
        assert image.mode == mode
        pages = [np.atleast_3d(np.array(page)) for page in ImageSequence.Iterator(image)]
    np.testing.assert_array_equal(np.stack(pages).astype("f8"), array.astype("f8"))


@pytest.mark.parametrize("compression", ["jpeg2000", "webp"])
def test_tiles_in_other_image_formats_are_read(zt, tmp_path, compression):
    array = noise((40, 50, 3), "u1")
    tifffile.imwrite(tmp_path / "in.tif", array, tile=(32, 32), compression=compression)
    zt("convert", tmp_path / "in.tif", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), tifffile.imread(tmp_path / "in.tif"))


@pytest.mark.parametrize("levels", [1, 2, 16, 256])
def test_lzw_strings_of_every_length_are_read(zt, tmp_path, levels):
    """Few levels make long strings, and many fill the table several times in one strip."""
    array = np.random.default_rng(0).integers(0, levels, (601, 403), "u1")
    array[200:400] = array[200]
    tifffile.imwrite(tmp_path / "in.tif", array, compression="lzw", rowsperstrip=500)
    zt("convert", tmp_path / "in.tif", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), array)


def test_lzw_from_before_tiff_5_is_read_as_libtiff_reads_it(zt, tmp_path):
    """Its codes are packed from the low bit, and widen only when they must."""
    array = noise((50, 60), "u1")
    packed, position = 256, 9
    for index, code in enumerate([*array.tobytes(), 257]):
        packed |= code << position
        position += (257 + index).bit_length()
    strip = packed.to_bytes(-(-position // 8), "little")
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, iter([strip]), shape=array.shape, dtype="u1", compression="lzw")
    np.testing.assert_array_equal(np.array(Image.open(path)), array)
    zt("convert", path, tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), array)
