"""The options for pictures and sound, and batches."""

import io

import numpy as np
import pytest
import soundfile
import zt
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps


def resized(picture, mode):
    return np.asarray(picture.convert(mode).resize((12, 8), Image.BILINEAR))


def test_color_and_resize_follow_pillow(tmp_path, noise):
    picture = Image.fromarray(noise(20, 30, 3))
    picture.save(tmp_path / "a.png")
    assert_allclose(zt.load(tmp_path / "a.png", color="gray", resize=(8, 12)), resized(picture, "L"), atol=1)


def test_orient_follows_pillow(fixtures):
    path = fixtures / "jpeg" / "orientation_6.jpg"
    assert_array_equal(zt.load(path, orient=True), ImageOps.exif_transpose(Image.open(path)))


def test_seconds_rate_and_mono(tmp_path, noise):
    samples = noise(8000, 2).astype("f4") / 256
    soundfile.write(tmp_path / "a.wav", samples, 8000, subtype="FLOAT")
    assert zt.probe(tmp_path / "a.wav").entries[0].attributes["sample_rate"] == 8000
    assert_array_equal(zt.load(tmp_path / "a.wav", seconds=(0.25, 0.5)), samples[2000:4000])
    assert_allclose(zt.load(tmp_path / "a.wav", seconds=(0.5, None), mono=True)[:, 0], samples[4000:].mean(1))
    assert zt.load(tmp_path / "a.wav", rate=4000).shape == (4000, 2)


def test_a_batch_skips_or_raises_on_bad_files(tmp_path, noise):
    pictures = [Image.fromarray(noise(*shape)) for shape in [(20, 30, 3), (16, 16), (9, 40, 3)]]
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    encoded = [path.read_bytes() for path in paths]
    sources = [paths[0], encoded[0][:100], encoded[1], tmp_path / "gone.png", io.BytesIO(encoded[2])]

    batch = zt.load_batch(iter(sources), resize=(8, 12), on_error="skip", threads=2)
    assert_allclose(batch.array, [resized(picture, "RGB") for picture in pictures], atol=1)
    assert batch.array.flags.writeable and batch.indices == [0, 2, 4]
    assert [(index, error.kind) for index, error in batch.errors] == [(1, "damaged"), (3, "io")]
    with pytest.raises(zt.Error, match="damaged png"):
        zt.load_batch(sources)


def test_an_empty_batch_has_the_shape_of_its_rows():
    assert zt.load_batch([]).array.shape == (0, 224, 224, 3)


@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos", "nearest"])
def test_the_steps_apply_in_their_order(noise, filter):
    picture = noise(40, 70, 3)
    steps = {"crop": (2, 4, 30, 60), "resize": 16, "filter": filter, "center_crop": (12, 20), "flip": True}
    scaled = Image.fromarray(picture[2:32, 4:64]).resize((32, 16), Image.Resampling[filter.upper()])
    expected = np.asarray(scaled)[2:14, 6:26][:, ::-1]
    levels = zt.load(zt.encode(picture, "png"), **steps)
    assert_allclose(levels, expected, atol=1)
    planes = zt.load(
        zt.encode(picture, "png"), **steps, normalize=(0.5, [1, 2, 4]), dtype="f2", channels_first=True
    )
    assert planes.dtype == np.float16 and planes.flags.c_contiguous
    assert_allclose(planes, ((levels / 255 - 0.5) / [1, 2, 4]).transpose(2, 0, 1), atol=3e-3)


def test_frames_are_chosen_by_position_number_or_rate(fixtures):
    path = fixtures / "video" / "b_frames.mp4"
    frames, fps = zt.load(path), zt.probe(path).entries[0].attributes["fps"]
    assert_array_equal(zt.load(path, frame=3), frames[3])
    assert_array_equal(zt.load(path, frames=2), frames[[0, -1]])
    assert_array_equal(zt.load(path, fps=fps / 2), frames[::2])


def test_format_outranks_the_content():
    sigless = zt.encode(np.arange(5, dtype="u1"), "lz4")
    assert zt.load(sigless, format="lz4").tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(zt.Error, match="png"):
        zt.load(zt.encode([1], "npy"), format="png")
