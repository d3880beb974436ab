"""Rows for images and DICOM."""

from __future__ import annotations

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from peers import data, real
from peers.arrays import load, on_two_threads
from peers.data import Array, Maker
from peers.row import Row, Work, use

SIZE = (224, 224)


def pillow(source: Any) -> Array:
    picture = use("PIL.Image").open(io.BytesIO(source) if isinstance(source, bytes) else source)
    return np.asarray(picture.convert("RGB") if picture.mode == "P" else picture)


def pillow_avif(buffer: bytes) -> Array:
    use("PIL.AvifImagePlugin").DEFAULT_MAX_THREADS = 1
    return pillow(buffer)


def pillow_heif(buffer: bytes) -> Array:
    use("pillow_heif").options.DECODE_THREADS = 1
    return np.asarray(use("pillow_heif").open_heif(buffer))


def pillow_encode(pixels: Array, format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    use("PIL.Image").fromarray(pixels).save(buffer, format, **options)
    return buffer.getvalue()


def pillow_resized(path: str, draft: bool = False) -> Array:
    picture = use("PIL.Image").open(path)
    if draft:
        picture.draft("RGB", SIZE)
    return np.asarray(picture.resize(SIZE, use("PIL.Image").Resampling.BILINEAR))


def torchvision_resized(path: str) -> Any:
    pixels = use("torchvision.io").decode_jpeg(use("torchvision.io").read_file(path))
    return use("torchvision.transforms.v2.functional").resize(pixels, SIZE, antialias=True).permute(1, 2, 0)


def batch_of(read: Work) -> Work:
    def work(paths: list[str]) -> Array:
        batch = np.empty((len(paths), *SIZE, 3), "u1")
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda row, path: np.copyto(row, np.asarray(read(path))), batch, paths))
        return batch

    return work


def decoding(title: str, file: Maker, codec: str, target: float | None = None, **options: Any) -> Row:
    peers = {
        "Pillow": pillow,
        "imagecodecs": lambda buffer: getattr(use("imagecodecs"), codec)(buffer, **options),
    }
    if codec == "tiff_decode":
        peers["tifffile"] = lambda buffer: use("tifffile").imread(io.BytesIO(buffer), maxworkers=1)
    return Row(title, file, load, peers, target, prepare=Path.read_bytes)


def opencv(buffer: bytes) -> Any:
    use("cv2").setNumThreads(1)
    return use("cv2").imdecode(np.frombuffer(buffer, "u1"), use("cv2").IMREAD_COLOR_RGB)


def jpegs(title: str, folder: Maker) -> Row:
    decoders: dict[str, Work] = {
        "Pillow": pillow,
        "simplejpeg": lambda buffer: use("simplejpeg").decode_jpeg(buffer),
        "OpenCV": opencv,
        "kornia-rs": lambda buffer: use("kornia_rs").io.decode_image_jpegturbo(buffer, "rgb"),
    }

    def each(decode: Work) -> Work:
        return lambda buffers: [decode(buffer) for buffer in buffers]

    def first_eight(path: Path) -> list[bytes]:
        return [file.read_bytes() for file in sorted(path.iterdir())[:8]]

    return Row(title, folder, each(load), {name: each(it) for name, it in decoders.items()}, 1.4, first_eight)


def vips_thumbnail(path: str) -> Any:
    os.environ["VIPS_CONCURRENCY"] = "1"
    use("pyvips").cache_set_max(0)
    return use("pyvips").Image.thumbnail(path, SIZE[1], height=SIZE[0], size="force").numpy()


def encode_png(pixels: Array, threads: int = 1) -> Any:
    return use("zt").encode(pixels, "png", threads=threads)


def shrink(path: str, threads: int = 1) -> Any:
    return load(path, threads=threads, resize=(600, 800), filter="lanczos")


ROWS = {
    "png-decode": decoding("PNG decode, 1920x1080", data.PNG, "png_decode", 2),
    "png-decode-real": decoding("PNG decode, photographs, 2000x750", real.PNG, "png_decode", 2),
    "png-encode": Row(
        "PNG encode, 1920x1080",
        data.PNG,
        encode_png,
        {
            "Pillow": lambda pixels: pillow_encode(pixels, "png"),
            "imagecodecs": lambda pixels: bytes(use("imagecodecs").png_encode(pixels)),
        },
        2.5,
        prepare=pillow,
        decode=pillow,
        size_margin=0.05,
    ),
    "jpeg-decode": jpegs("JPEG decode, 8 synthetic pictures of 500x375", data.JPEGS),
    "jpeg-decode-real": jpegs("JPEG decode, 8 photographs of 500x375", real.JPEGS),
    "jpeg-probe": Row(
        "JPEG probe, by path",
        data.JPEG,
        lambda path: use("zt").probe(path).entries[0].shape[:2],
        {"Pillow": lambda path: use("PIL.Image").open(path).size[::-1]},
        4,
    ),
    "jpeg-probe-bytes": Row(
        "JPEG probe, in memory",
        data.JPEG,
        lambda buffer: use("zt").probe(buffer).entries[0].shape[:2],
        {"Pillow": lambda buffer: use("PIL.Image").open(io.BytesIO(buffer)).size[::-1]},
        4,
        prepare=Path.read_bytes,
    ),
    "jpeg-batch": Row(
        "200 photographs to a 224x224 batch, 2 threads",
        real.JPEGS,
        lambda paths: use("zt").load_batch(paths, resize=SIZE, threads=2).array,
        {"Pillow": batch_of(pillow_resized), "torchvision": batch_of(torchvision_resized)},
        2,
        prepare=lambda folder: sorted(map(str, folder.iterdir())),
        tolerance=0.5,
        cores=2,
    ),
    "jpeg-draft": Row(
        "12 megapixels to 224x224, draft",
        data.LARGE_JPEG,
        lambda path: load(path, resize=SIZE, draft=True),
        {"Pillow": lambda path: pillow_resized(path, draft=True), "pyvips": vips_thumbnail},
        1,
        tolerance=2,
    ),
    "jpeg-encode": Row(
        "JPEG encode, 1920x1080",
        data.PNG,
        lambda pixels: use("zt").encode(pixels, "jpeg", quality=85, threads=1),
        {
            "Pillow": lambda pixels: pillow_encode(pixels, "jpeg", quality=85),
            "simplejpeg": lambda pixels: use("simplejpeg").encode_jpeg(pixels, 85, colorsubsampling="420"),
        },
        prepare=pillow,
        decode=pillow,
        tolerance=2,
    ),
    "webp-decode": decoding("WebP decode, 1920x1080", data.WEBP, "webp_decode"),
    "tiff-decode": decoding("TIFF LZW decode, 1920x1080", data.TIFF, "tiff_decode", 1.1),
    "tiff-decode-real": decoding("TIFF LZW with a predictor, photographs", real.TIFF, "tiff_decode", 1.1),
    "gif-decode": decoding("GIF decode, 1920x1080", data.GIF, "gif_decode", index=0),
    "jpeg2000-decode": decoding(
        "JPEG 2000 decode, 1920x1080", data.JPEG2000, "jpeg2k_decode", 1, numthreads=1
    ),
    "avif-decode": Row(
        "AVIF decode, 1920x1080", data.AVIF, load, {"Pillow": pillow_avif}, 1, Path.read_bytes, tolerance=1
    ),
    "heic-decode": Row(
        "HEIC decode, 1920x1080",
        data.HEIC,
        load,
        {"pillow-heif": pillow_heif},
        1,
        Path.read_bytes,
        tolerance=1,
    ),
    "threads-png": on_two_threads("PNG encode", data.PNG, encode_png, prepare=pillow, decode=pillow),
    "threads-jpeg": on_two_threads("12 megapixels of JPEG with restart markers", data.RESTARTS),
    "threads-resize": on_two_threads("12 megapixels of plain TIFF to 800x600", data.UNCOMPRESSED, shrink),
    "threads-tiff": on_two_threads("TIFF deflate tiles", data.TILES),
    "threads-dicom": on_two_threads("DICOM JPEG-LS frames", data.DICOM),
}
