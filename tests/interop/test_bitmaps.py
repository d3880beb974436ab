"""Pillow reads what the GIF, WebP and bitmap encoders write; FFmpeg reads what Pillow cannot."""

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

HEIGHT, WIDTH = 13, 21
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}

PILLOW_READS = {
    "bmp": {"bool": [1], "uint8": [1, 3, 4]},
    "dib": {"bool": [1], "uint8": [1, 3, 4]},
    "gif": {"uint8": [1]},
    "ico": {"bool": [1], "uint8": [1, 2, 3, 4], "uint16": [1]},
    "pcx": {"bool": [1], "uint8": [1, 3]},
    "pnm": {"bool": [1], "uint8": [1, 3], "uint16": [1], "float32": [1]},
    "sgi": {"uint8": [1, 3, 4]},
    "tga": {"bool": [1], "uint8": [1, 2, 3, 4]},
    "webp": {"uint8": [3, 4]},
    "xbm": {"bool": [1]},
}


def noise(dtype, *shape):
    random = np.random.default_rng(0)
    if dtype == "float32":
        return random.normal(size=shape).astype(dtype)
    return random.integers(0, 2 if dtype == "bool" else np.iinfo(dtype).max + 1, shape).astype(dtype)


def frames(path, mode):
    with Image.open(path) as image:
        return np.stack([np.array(frame.convert(mode)) for frame in ImageSequence.Iterator(image)])


@pytest.fixture
def write(zt, tmp_path):
    def convert(array, extension, *flags):
        np.save(tmp_path / "in.npy", array)
        zt("convert", tmp_path / "in.npy", tmp_path / f"out.{extension}", *flags)
        return tmp_path / f"out.{extension}"

    return convert


@pytest.mark.parametrize(
    ("extension", "dtype", "channels"),
    [
        (name, dtype, count)
        for name, held in PILLOW_READS.items()
        for dtype, counts in held.items()
        for count in counts
    ],
)
def test_pillow_reads_stills(write, extension, dtype, channels):
    array = noise(dtype, HEIGHT, WIDTH, channels)
    with Image.open(write(array, extension)) as image:
        np.testing.assert_array_equal(np.array(image), array.squeeze())


@pytest.mark.parametrize(
    ("extension", "dtype", "channels", "pixel_format"),
    [
        ("pam", "uint8", 2, "ya8"),
        ("pam", "uint8", 4, "rgba"),
        ("pam", "uint16", 4, "rgba64be"),
        ("ppm", "uint16", 3, "rgb48be"),
        ("sgi", "uint16", 1, "gray16be"),
        ("sgi", "uint16", 3, "rgb48be"),
    ],
)
def test_ffmpeg_reads_deep_samples_and_pam(write, extension, dtype, channels, pixel_format):
    array = noise(dtype, HEIGHT, WIDTH, channels)
    with av.open(str(write(array, extension))) as container:
        frame = next(container.decode(video=0)).reformat(format=pixel_format)
    rows = np.frombuffer(frame.planes[0], np.dtype(dtype).newbyteorder(">")).reshape(HEIGHT, -1)
    np.testing.assert_array_equal(rows[:, : WIDTH * channels].reshape(array.shape), array)


@pytest.mark.parametrize("extension", ["gif", "webp"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_pillow_reads_every_frame_of_an_animation(write, extension, channels):
    colors = noise("uint8", 40, channels)
    if channels in (2, 4):
        colors[:, -1] = 255
        colors[0, -1] = 0
    clip = colors[noise("uint8", 3, HEIGHT, WIDTH) % len(colors)][[0, 1, 1, 2]]
    np.testing.assert_array_equal(frames(write(clip, extension), MODES[channels]), clip.squeeze())


@pytest.mark.parametrize("extension", ["bmp", "gif", "pcx", "tga"])
def test_pillow_reads_indices_with_their_palette(zt, fixtures, tmp_path, extension):
    source, target = fixtures / "bitmaps" / "p.bmp", tmp_path / f"out.{extension}"
    zt("convert", source, target, "--color", "index")
    with Image.open(source) as original, Image.open(target) as copy:
        np.testing.assert_array_equal(np.array(copy), np.array(original))
        assert copy.getpalette() == original.getpalette()


def test_pillow_reads_lossy_webp_with_exact_alpha(write):
    rows, columns = np.mgrid[:64, :64].astype("uint8")
    array = np.dstack([3 * rows, 3 * columns, rows + columns, noise("uint8", 64, 64) | 1])
    found = frames(write(array, "webp", "--quality", 90), "RGBA")[0]
    np.testing.assert_array_equal(found[..., 3], array[..., 3])
    assert np.abs(found.astype(int) - array).mean() < 2
