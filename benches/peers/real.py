"""Makes files from real photographs, which scikit-image and scikit-learn ship, and from speech."""

from __future__ import annotations

import functools
import importlib.resources
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from peers.data import Array, Maker, cached, ffmpeg, write_shards

PHOTOGRAPHS = {
    "sklearn.datasets.images": ["china.jpg", "flower.jpg"],
    "skimage.data": [
        "astronaut.png",
        "chelsea.png",
        "coffee.png",
        "motorcycle_left.png",
        "rocket.jpg",
        "ihc.png",
    ],
}

SENTENCE = "Turn number {0} reads {1} files of sound, and finds that {2} of them were cut short. "


@functools.cache
def photograph(index: int, height: int = 375, width: int = 500) -> Array:
    from PIL import Image, ImageOps

    files = [
        importlib.resources.files(package) / name for package, names in PHOTOGRAPHS.items() for name in names
    ]
    with files[index % len(files)].open("rb") as file:
        return np.asarray(ImageOps.fit(Image.open(file).convert("RGB"), (width, height)))


def write_jpegs(path: Path, scale: int) -> None:
    from PIL import Image

    path.mkdir(exist_ok=True)
    for index in range(200 * scale):
        pixels = np.roll(photograph(index % 8), index, axis=1)
        Image.fromarray(pixels).save(path / f"{index:04}.jpg", quality=90)


def mosaic(name: str, **options: Any) -> Maker:
    """The eight photographs side by side, as 2000x750."""

    def write(path: Path, scale: int) -> None:
        from PIL import Image

        rows = [np.hstack([photograph(4 * row + column) for column in range(4)]) for row in range(2)]
        Image.fromarray(np.vstack(rows * scale)).save(path, **options)

    return cached(name, write)


def write_speech(path: Path, scale: int) -> None:
    text = "".join(SENTENCE.format(turn, turn * 37, turn * 3) for turn in range(40))
    spoken = path.with_suffix(".spoken.wav")
    subprocess.run(["espeak-ng", "-w", spoken, text], check=True)
    ffmpeg("-stream_loop", -1, "-i", spoken, "-t", 180 * scale, "-ar", 44_100, "-ac", 2, path)
    spoken.unlink()


def speech(name: str, *codec: str) -> Maker:
    return cached(name, lambda path, scale: ffmpeg("-i", SPEECH(scale), *codec, path))


JPEGS = cached("photographs", write_jpegs)
SHARDS = cached("photograph-shards", lambda path, scale: write_shards(path, scale, JPEGS(1)))
PNG = mosaic("mosaic.png")
TIFF = mosaic("mosaic.tiff", compression="tiff_lzw", tiffinfo={317: 2})
SPEECH = cached("speech.wav", write_speech)
FLAC = speech("speech.flac")
MP3 = speech("speech.mp3", "-b:a", "128k")
VORBIS = speech("speech.ogg", "-c:a", "libvorbis")
OPUS = speech("speech.opus", "-c:a", "libopus")
