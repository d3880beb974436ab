"""Pillow reads the JPEG that zt writes, and zt reads Pillow's to the same values."""

import numpy as np
import pytest
from PIL import Image


def waves(height, width, channels):
    y, x, c = np.ogrid[:height, :width, :channels]
    return (127 + 120 * np.sin(x / 17 + c) * np.cos(y / 23)).astype("u1")


@pytest.mark.parametrize(("channels", "mode"), [(1, "L"), (3, "RGB"), (4, "CMYK")])
@pytest.mark.parametrize(("quality", "mean_error"), [(50, 4), (100, 0.6)])
def test_pillow_reads_what_is_written(zt, tmp_path, channels, mode, quality, mean_error):
    array = waves(67, 93, channels)
    np.save(tmp_path / "in.npy", array)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.jpg", "--quality", quality)
    image = Image.open(tmp_path / "out.jpg")
    assert image.mode == mode
    assert np.abs(np.array(image, int) - array.squeeze()).mean() < mean_error


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("quality", [1, 75, 100])
def test_noise_decodes_bit_for_bit_as_in_pillow(zt, tmp_path, subsampling, progressive, quality):
    noise = np.random.default_rng(0).integers(0, 256, (131, 150, 3), "u1")
    noise[:, 75:] = np.where(noise[:, 75:] > 127, 255, 0)
    path = tmp_path / "in.jpg"
    Image.fromarray(noise).save(path, quality=quality, subsampling=subsampling, progressive=progressive)
    zt("convert", path, tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), np.array(Image.open(path)))


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("left", [0, 15, 16, 33])
def test_a_crop_is_a_slice_of_pillows_picture(zt, tmp_path, subsampling, left):
    noise = np.random.default_rng(0).integers(0, 64, (131, 150, 3), "u1")
    path = tmp_path / "in.jpg"
    Image.fromarray(waves(131, 150, 3) // 2 + noise).save(path, optimize=True, subsampling=subsampling)
    zt("convert", path, tmp_path / "out.npy", "--crop", f"32,{left},48,97")
    want = np.array(Image.open(path))[32:80, left : left + 97]
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), want)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])
@pytest.mark.parametrize("interval", [{"restart_marker_rows": 1}, {"restart_marker_blocks": 7}])
def test_threads_that_start_at_restart_markers_change_nothing(zt, tmp_path, subsampling, interval):
    noise = np.random.default_rng(0).integers(0, 64, (1501, 600, 3), "u1")
    path, out = tmp_path / "in.jpg", tmp_path / "out.npy"
    Image.fromarray(waves(1501, 600, 3) // 2 + noise).save(path, subsampling=subsampling, **interval)
    want = np.array(Image.open(path))
    for threads in [1, 3]:
        zt("convert", path, out, "--threads", threads)
        np.testing.assert_array_equal(np.load(out), want)
        zt("convert", path, out, "--threads", threads, "--crop", "304,1,1100,599")
        np.testing.assert_array_equal(np.load(out), want[304:1404, 1:])


def test_salvaged_rows_are_those_that_pillow_gives_of_the_whole_file(zt, tmp_path):
    path = tmp_path / "in.jpg"
    Image.fromarray(waves(131, 150, 3)).save(path)
    want = np.array(Image.open(path))
    path.write_bytes(path.read_bytes()[:-12])
    zt("convert", path, tmp_path / "out.npy", "--salvage")
    want[127:] = 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), want)
