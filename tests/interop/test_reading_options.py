"""The reading options, chained at random, against the same steps in Pillow and NumPy."""

import numpy as np
import pytest
from PIL import Image, ImageOps, ImageSequence

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def photo(random, height, width):
    return Image.fromarray(random.integers(0, 256, (height // 3, width // 3, 3), "u1")).resize(
        (width, height)
    )


def center_crop(image, height, width):
    """Pillow's crop pads with zeros. The margins are torchvision's."""

    def start(have, want):
        return round((have - want) / 2) if have >= want else -((want - have) // 2)

    top, left = start(image.height, height), start(image.width, width)
    return image.crop((left, top, left + width, top + height))


@pytest.mark.parametrize("kind", ["bilinear", "bicubic", "lanczos", "nearest"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_step_at_once_equals_pillow(zt, tmp_path, kind, orientation):
    random = np.random.default_rng([orientation, len(kind)])
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo(random, 150, 190).save(tmp_path / "in.png", exif=exif)
    top, left, height, width, side, rows, columns = map(
        int, random.integers(8, [50, 50, 100, 100, 120, 60, 60])
    )

    image = ImageOps.exif_transpose(Image.open(tmp_path / "in.png"))
    image = image.crop((left, top, left + width, top + height))
    size = [side * length // min(height, width) for length in image.size]
    image = ImageOps.mirror(center_crop(image.resize(size, Image.Resampling[kind.upper()]), rows, columns))

    normalize = ":".join(",".join(map(str, values)) for values in (MEAN, STD))
    flags = f"--orient --crop {top},{left},{height},{width} --resize {side} --filter {kind}"
    flags += f" --center-crop {rows}x{columns} --flip --normalize {normalize} --channels-first"
    zt("convert", tmp_path / "in.png", tmp_path / "out.npy", *flags.split())
    found = np.load(tmp_path / "out.npy")
    assert found.dtype == "f4"
    levels = (found.transpose(1, 2, 0) * STD + MEAN) * 255
    np.testing.assert_allclose(levels, np.array(image), rtol=0, atol=0.001)


def test_pillow_plays_true_colour_frames_that_became_a_gif(zt, tmp_path):
    frames = np.stack([photo(np.random.default_rng(seed), 60, 90) for seed in range(3)])
    np.save(tmp_path / "in.npy", frames)
    assert "quality" in zt("convert", tmp_path / "in.npy", tmp_path / "out.gif", status=1)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.gif", "--quality", 90, "--fps", 25)

    def error(image, frame):
        return np.abs(np.array(image.convert("RGB"), int) - frame).mean()

    for found, frame in zip(ImageSequence.Iterator(Image.open(tmp_path / "out.gif")), frames, strict=True):
        assert found.info["duration"] == 40
        assert error(found, frame) < 1.1 * error(Image.fromarray(frame).quantize(), frame)
