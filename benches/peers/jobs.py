"""Rows for whole jobs: from files as they are shipped to the batch that a model eats."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from peers import data, real
from peers.data import Array, Maker
from peers.media import spaced
from peers.row import Row, Work, use

SIZE = (224, 224)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SCALE, SHIFT = 1 / (255 * np.array(STD, "f4")), -np.array(MEAN, "f4") / np.array(STD, "f4")
MODEL_INPUT: dict[str, Any] = {"normalize": (MEAN, STD), "channels_first": True}
TRAINING: dict[str, Any] = {"resize": SIZE, "random_crop": (0.08, 1.0), "random_flip": True, "seed": 7}
EVALUATION: dict[str, Any] = {"resize": 256, "center_crop": SIZE}

Photo: TypeAlias = tuple[str, tuple[int, int, int, int] | None, bool]
"""A path, its top, left, height and width (none for the centre crop), and whether it is flipped."""


def plan(folder: Path, recipe: dict[str, Any]) -> list[Photo]:
    """The peers are handed zt's random crops, so that the outputs can be compared."""
    paths = sorted(map(str, folder.iterdir()))
    if recipe is EVALUATION:
        return [(path, None, False) for path in paths]
    batch = use("zt").load_batch(paths, **recipe)
    return list(zip(paths, map(tuple, batch.crops.tolist()), batch.flips.tolist(), strict=True))


def centre(height: int, width: int) -> tuple[int, int, int, int]:
    """The height and width after resizing to 256, and the top and left of the middle 224."""
    height, width = (256 * side // min(height, width) for side in (height, width))
    return height, width, round((height - 224) / 2), round((width - 224) / 2)


def normalised(pixels: Array, flip: bool, row: Array) -> None:
    planes = (pixels[:, ::-1] if flip else pixels).transpose(2, 0, 1)
    np.multiply(planes, SCALE[:, None, None], out=row)
    row += SHIFT[:, None, None]


def pillow_row(photo: Photo, row: Array) -> None:
    path, crop, flip = photo
    picture, bilinear = use("PIL.Image").open(path), use("PIL.Image").Resampling.BILINEAR
    if crop:
        top, left, height, width = crop
        picture = picture.crop((left, top, left + width, top + height)).resize(SIZE, bilinear)
    else:
        height, width, top, left = centre(picture.height, picture.width)
        picture = picture.resize((width, height), bilinear).crop((left, top, left + 224, top + 224))
    normalised(np.asarray(picture), flip, row)


def opencv_row(photo: Photo, row: Array) -> None:
    """OpenCV's bilinear filter has no antialiasing, so it does less work than the others."""
    (path, crop, flip), cv2 = photo, use("cv2")
    cv2.setNumThreads(1)
    pixels = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    if crop:
        top, left, height, width = crop
        pixels = cv2.resize(pixels[top : top + height, left : left + width], SIZE)
    else:
        height, width, top, left = centre(*pixels.shape[:2])
        pixels = cv2.resize(pixels, (width, height))[top : top + 224, left : left + 224]
    normalised(pixels, flip, row)


def torchvision_pixels(encoded: Any, crop: tuple[int, int, int, int] | None, flip: bool) -> Any:
    steps = use("torchvision.transforms.v2.functional")
    pixels = use("torchvision.io").decode_jpeg(encoded)
    if crop:
        pixels = steps.resized_crop(pixels, *crop, SIZE)
    else:
        pixels = steps.center_crop(steps.resize(pixels, [256]), SIZE)
    pixels = steps.to_dtype(steps.horizontal_flip(pixels) if flip else pixels, use("torch").float32, True)
    return steps.normalize(pixels, MEAN, STD, inplace=True)


def torchvision_row(photo: Photo, row: Array) -> None:
    path, crop, flip = photo
    use("torch").from_numpy(row).copy_(torchvision_pixels(use("torchvision.io").read_file(path), crop, flip))


def batch_by(fill: Callable[[Photo, Array], None]) -> Work:
    def work(photos: list[Photo]) -> Array:
        batch = np.empty((len(photos), 3, *SIZE), "f4")
        for photo, row in zip(photos, batch, strict=True):
            fill(photo, row)
        return batch

    return work


def images(title: str, recipe: dict[str, Any], target: float) -> Row:
    def ours(photos: list[Photo]) -> Any:
        paths = [path for path, _, _ in photos]
        return use("zt").load_batch(paths, threads=1, **recipe, **MODEL_INPUT).array

    fills = {"torchvision": torchvision_row, "Pillow": pillow_row, "OpenCV": opencv_row}
    peers = {name: batch_by(fill) for name, fill in fills.items()}
    return Row(title, real.JPEGS, ours, peers, target, lambda folder: plan(folder, recipe), tolerance=0.03)


def soundfile_speech(path: str) -> Any:
    samples, rate = use("soundfile").read(path, dtype="float32")
    return use("soxr").resample(samples @ np.full(2, 0.5, "f4"), rate, 16_000)


def torchcodec_speech(path: str) -> Any:
    decoder = use("torchcodec.decoders").AudioDecoder(path, sample_rate=16_000, num_channels=1)
    return decoder.get_all_samples().data[0]


def at_one_level(samples: Any) -> Array:
    """FFmpeg mixes to mono with another gain, and resamplers end a sample apart."""
    samples = np.asarray(samples).ravel()[: 179 * 16_000]
    return np.asarray(samples / samples.std())


def speech(name: str, file: Maker) -> Row:
    return Row(
        f"{name} speech to 16 kHz mono, 3 minutes",
        file,
        lambda path: use("zt").load(path, rate=16_000, mono=True, threads=1),
        {"soundfile with soxr": soundfile_speech, "torchcodec": torchcodec_speech},
        1.4,
        decode=at_one_level,
        tolerance=0.02,
    )


def torchcodec_clip(path: str) -> Any:
    resize = use("torchcodec.transforms").Resize(SIZE)
    video = use("torchcodec.decoders").VideoDecoder(
        path, dimension_order="NHWC", num_ffmpeg_threads=1, transforms=[resize]
    )
    return video.get_frames_at(spaced(len(video))).data


def decord_clip(path: str) -> Any:
    video = use("decord").VideoReader(path, width=224, height=224, num_threads=1)
    return video.get_batch(spaced(len(video))).asnumpy()


def gist(batches: Iterable[tuple[Any, Any]]) -> Array:
    """A few values of each image, in the order of the labels, which are all different."""
    rows: dict[int, Array] = {}
    for pixels, labels in batches:
        rows.update(zip(map(int, labels), np.array(np.asarray(pixels)[:, :, ::56, ::56]), strict=True))
    return np.stack([rows[label] for label in sorted(rows)])


def our_epoch(shards: list[str]) -> Array:
    zt, labels = use("zt"), []

    def photos() -> Iterable[Any]:
        for shard in shards:
            for sample in zt.samples(shard):
                labels.append(int(sample["cls"].read()))
                yield sample["jpg"]

    batches = zt.batches(photos(), 64, threads=2, **EVALUATION, **MODEL_INPUT)
    return gist((batch.array, [labels[index] for index in batch.indices]) for batch in batches)


def webdataset_sample(sample: dict[str, bytes]) -> tuple[Any, int]:
    encoded = use("torch").frombuffer(io.BytesIO(sample["jpg"]).getbuffer(), dtype=use("torch").uint8)
    return torchvision_pixels(encoded, None, False), int(sample["cls"])


def webdataset_epoch(shards: list[str]) -> Array:
    samples = use("webdataset").WebDataset(shards, shardshuffle=False).map(webdataset_sample)
    use("torchvision.transforms.v2.functional")
    loader = use("torch.utils.data").DataLoader(samples, 64, num_workers=2, multiprocessing_context="fork")
    return gist(loader)


ROWS = {
    "job-train": images("200 photographs to a training batch", TRAINING, 3),
    "job-evaluate": images("200 photographs to an evaluation batch", EVALUATION, 2.5),
    "job-speech-mp3": speech("MP3", real.MP3),
    "job-speech-flac": speech("FLAC", real.FLAC),
    "job-clip": Row(
        "16 frames of 720p H.264 at 224x224",
        data.CLIP,
        lambda path: use("zt").load(path, frames=16, resize=SIZE, threads=1),
        {"torchcodec": torchcodec_clip, "decord": decord_clip},
        1.7,
        tolerance=4,
    ),
    "job-shards": Row(
        "an epoch over 2,000 JPEGs in tar shards, 2 cores",
        real.SHARDS,
        our_epoch,
        {"webdataset": webdataset_epoch},
        3,
        prepare=lambda folder: sorted(map(str, folder.iterdir())),
        tolerance=0.03,
        cores=2,
        has_workers=True,
    ),
}
