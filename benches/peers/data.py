"""Makes the files that the rows read, with the reference libraries, once for each scale."""

from __future__ import annotations

import functools
import io
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Maker: TypeAlias = Callable[[int], Path]

ROOT = Path(__file__).parents[2]


def folder(scale: int) -> Path:
    path = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "bench" / "data" / f"x{scale}"
    path.mkdir(parents=True, exist_ok=True)
    return path


def cached(name: str, write: Callable[[Path, int], object]) -> Maker:
    """A function from a scale to the file `name`, which `write` makes if it is not there yet."""

    def make(scale: int) -> Path:
        path = folder(scale) / name
        if not path.exists():
            unfinished = path.with_name(f"unfinished-{name}")
            write(unfinished, scale)
            unfinished.rename(path)
            os.sync()
        return path

    return make


def ffmpeg(*arguments: object) -> None:
    program = shutil.which("ffmpeg", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([program or "ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def weights(mebibytes: int) -> Array:
    """Normally distributed float32, in rows of 4 KiB. Blocks repeat, far beyond any compressor's window."""
    block = np.random.default_rng(0).standard_normal((256 * min(mebibytes, 16), 1024), dtype="f4")
    return np.resize(block, (256 * mebibytes, 1024))


def layers(scale: int) -> dict[str, Array]:
    """512 MiB in 64 tensors, all different, since a writer may store equal ones once."""
    first = weights(8)
    return {f"layer{index:03}": first + index for index in range(64 * scale)}


@functools.cache
def photo(height: int, width: int, seed: int = 0) -> Array:
    """Noise at every scale, with edges and little fine colour: it compresses like a photograph."""
    from PIL import Image

    random = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), 128, "f4")
    for size in (256, 96, 32, 12, 4, 2):
        coarse = random.standard_normal((4, height // size + 2, width // size + 2), dtype="f4")
        planes = [
            np.asarray(Image.fromarray(p).resize((width, height), Image.Resampling.BICUBIC)) for p in coarse
        ]
        pixels += (np.sign(planes[3]) * 14 if size == 96 else planes[3] * 1.6 * size**0.5)[..., None]
        pixels += np.stack(planes[:3], -1) * 0.5 * size**0.6
    return pixels.clip(0, 255).astype("u1")


def measurements(mebibytes: int) -> dict[str, Array]:
    """What is worth deflating, in equal parts: pixels, rounded readings, token ids and sparse counts."""
    random, count = np.random.default_rng(0), mebibytes << 18
    return {
        "pixels": np.resize(photo(1080, 1920), count),
        "readings": random.standard_normal(count // 4, dtype="f4").cumsum().round(1),
        "tokens": (random.zipf(1.2, count // 4) % 50_000).astype("i4"),
        "counts": random.poisson(0.1, count // 2).astype("u2"),
    }


def rounded(mebibytes: int) -> Array:
    """Normally distributed float32 of two decimals, as sensors and spreadsheets give them."""
    return np.random.default_rng(0).standard_normal(mebibytes << 18, dtype="f4").round(2)


def mixed(mebibytes: int) -> Array:
    """The bytes of `measurements` as one array."""
    return np.concatenate([part.view("u1") for part in measurements(mebibytes).values()])


def q4_k_layers(scale: int) -> dict[str, Array]:
    """What becomes 512 MiB of float32: random codes under the two float16 scales of each block."""
    blocks = np.random.default_rng(0).integers(0, 256, (2048, 4, 144), "u1")
    blocks[..., :4] = np.array([0.001, 0.002], "f2").view("u1")
    return {f"layer{index:03}": np.roll(blocks, index, 0).reshape(2048, -1) for index in range(64 * scale)}


def write_gguf(path: Path, scale: int, quantized: bool = False) -> None:
    import gguf

    writer = gguf.GGUFWriter(path, "bench")
    for name, array in (q4_k_layers if quantized else layers)(scale).items():
        writer.add_tensor(name, array, raw_dtype=gguf.GGMLQuantizationType.Q4_K if quantized else None)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_onnx(path: Path, scale: int) -> None:
    import onnx

    # A protocol buffer holds under 2 GiB.
    tensors = [onnx.numpy_helper.from_array(array, name) for name, array in layers(min(scale, 3)).items()]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([], "bench", [], [], tensors)), path)


def write_hdf5(path: Path, arrays: dict[str, Array], **options: Any) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **options)


def write_torch(path: Path, scale: int) -> None:
    import torch

    torch.save({name: torch.from_numpy(array) for name, array in layers(scale).items()}, path)


def write_safetensors(path: Path, scale: int) -> None:
    import safetensors.numpy

    safetensors.numpy.save_file(layers(scale), path)


def write_zt(path: Path, scale: int) -> None:
    import ztensor

    ztensor.convert(str(CHECKPOINTS["safetensors"](scale)), str(path))


def lz4(name: str, values: Callable[[int], Array]) -> Maker:
    def write(path: Path, scale: int) -> None:
        import numcodecs

        path.write_bytes(numcodecs.LZ4().encode(values(64 * scale)))

    return cached(name, write)


def write_npz(path: Path, arrays: dict[str, Array], compress: bool = False) -> None:
    (np.savez_compressed if compress else np.savez)(path, allow_pickle=False, **arrays)


def picture(name: str, height: int, width: int, **options: Any) -> Maker:
    def write(path: Path, scale: int) -> None:
        import pillow_heif
        from PIL import Image

        pillow_heif.register_heif_opener()
        Image.fromarray(np.tile(photo(height, width), (scale, 1, 1))).save(path, **options)

    return cached(name, write)


def write_jpegs(path: Path, scale: int) -> None:
    from PIL import Image

    path.mkdir(exist_ok=True)
    for index in range(200 * scale):
        pixels = np.roll(photo(375, 500, index % 20), index, axis=1)
        Image.fromarray(pixels).save(path / f"{index:04}.jpg", quality=90)


def write_shards(path: Path, scale: int, jpegs: Path) -> None:
    """WebDataset's layout. Each sample's class is its number, which tells it apart."""
    path.mkdir(exist_ok=True)
    photos = [photo.read_bytes() for photo in sorted(jpegs.iterdir())]
    for shard in range(10 * scale):
        with tarfile.open(path / f"{shard:03}.tar", "w") as tar:
            for number, photo in enumerate(photos, shard * len(photos)):
                for suffix, content in (("cls", b"%d" % number), ("jpg", photo)):
                    member = tarfile.TarInfo(f"{number:06}.{suffix}")
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))


def write_tiles(path: Path, scale: int) -> None:
    import tifffile

    pixels = np.tile(photo(1080, 1920), (3 * scale, 2, 1))
    tifffile.imwrite(path, pixels, tile=(256, 256), compression="zlib", predictor=True)


def write_dicom(path: Path, scale: int) -> None:
    import imagecodecs
    import pydicom

    frames = [photo(512, 512, seed)[..., 0].astype("u2") * 16 for seed in range(8)]
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2.3"
    data.set_pixel_data(np.stack(frames), "MONOCHROME2", 12)
    data.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLSLossless
    data.NumberOfFrames = 64 * scale
    encoded = [bytes(imagecodecs.jpegls_encode(frame)) for frame in frames]
    data.PixelData = pydicom.encaps.encapsulate(encoded * 8 * scale)
    data["PixelData"].VR = "OB"
    data.save_as(path, enforce_file_format=True)


def write_wav(path: Path, scale: int) -> None:
    import soundfile

    random, time = np.random.default_rng(0), np.arange(44_100 // 2)[:, None] / 44_100
    with soundfile.SoundFile(path, "w", 44_100, 2, "PCM_16") as file:
        for _ in range(360 * scale):
            pitches, pans = 55 * 2 ** (random.integers(0, 72, 8) / 12), random.random((8, 2))
            chord = np.sin(2 * np.pi * pitches * time) * np.exp(-3 * time) @ pans / 10
            file.write(chord + random.standard_normal(chord.shape) * 0.004)


def sound(name: str, *codec: str) -> Maker:
    return cached(name, lambda path, scale: ffmpeg("-i", WAV(scale), *codec, path))


def clip(name: str, codec: str) -> Maker:
    def write(path: Path, scale: int) -> None:
        if scale > 1:
            return ffmpeg("-stream_loop", scale - 1, "-i", make(1), "-c", "copy", path)
        source = "testsrc2=1280x720:30:duration=10,noise=alls=6:allf=t"
        ffmpeg("-f", "lavfi", "-i", source, *f"-c:v {codec} -b:v 3M -g 60 -pix_fmt yuv420p".split(), path)

    make = cached(name, write)
    return make


NPY = cached("array.npy", lambda path, scale: np.save(path, weights(512 * scale)))
SMALL_NPY = cached("small.npy", lambda path, scale: np.save(path, np.arange(16 * scale, dtype="f4")))
NPZ = cached("stored.npz", lambda path, scale: write_npz(path, {"data": weights(512 * scale)}))
MEMBERS = cached(
    "members.npz",
    lambda path, scale: write_npz(path, {f"m{n:06}": np.full(64, n, "f4") for n in range(20_000 * scale)}),
)
DEFLATED = cached("deflated.npz", lambda path, scale: write_npz(path, measurements(64 * scale), True))
MIXED = cached("mixed.npy", lambda path, scale: np.save(path, mixed(64 * scale)))
ROUNDED = cached("rounded.npy", lambda path, scale: np.save(path, rounded(16 * scale)))
LZ4 = lz4("block.lz4", mixed)
ROUNDED_LZ4 = lz4("rounded.lz4", rounded)
CHUNKED = cached(
    "chunked.h5",
    lambda path, scale: write_hdf5(path, {"data": mixed(64 * scale)}, chunks=(1 << 20,), compression="gzip"),
)
CHECKPOINTS = {
    "safetensors": cached("model.safetensors", write_safetensors),
    "torch": cached("model.pt", write_torch),
    "gguf": cached("model.gguf", write_gguf),
    "onnx": cached("model.onnx", write_onnx),
    "hdf5": cached("model.h5", lambda path, scale: write_hdf5(path, layers(scale))),
    "zt": cached("model.zt", write_zt),
    "npz": cached("model.npz", lambda path, scale: write_npz(path, layers(scale))),
}
QUANTIZED = cached("q4_k.gguf", functools.partial(write_gguf, quantized=True))
PNG = picture("photo.png", 1080, 1920)
JPEG = picture("photo.jpg", 375, 500, quality=90)
LARGE_JPEG = picture("large.jpg", 3000, 4000, quality=90)
RESTARTS = picture("restarts.jpg", 3000, 4000, quality=90, restart_marker_rows=1)
UNCOMPRESSED = picture("large.tiff", 3000, 4000)
WEBP = picture("photo.webp", 1080, 1920, quality=80)
TIFF = picture("photo.tiff", 1080, 1920, compression="tiff_lzw")
GIF = picture("photo.gif", 1080, 1920)
JPEG2000 = picture("photo.jp2", 1080, 1920)
AVIF = picture("photo.avif", 1080, 1920, quality=70)
HEIC = picture("photo.heic", 1080, 1920, quality=50)
JPEGS = cached("jpegs", write_jpegs)
TILES = cached("tiles.tiff", write_tiles)
DICOM = cached("frames.dcm", write_dicom)
WAV = cached("music.wav", write_wav)
FLAC = sound("music.flac")
MP3 = sound("music.mp3", "-b:a", "192k")
VORBIS = sound("music.ogg", "-c:a", "libvorbis")
OPUS = sound("music.opus", "-c:a", "libopus")
AAC = sound("music.m4a", "-c:a", "aac")
ALAC = sound("lossless.m4a", "-c:a", "alac")
CLIP = clip("clip.mp4", "libx264")
HEVC = clip("hevc.mp4", "libx265 -preset fast -x265-params log-level=error")
VP9 = clip("vp9.webm", "libvpx-vp9 -cpu-used 5")
AV1 = clip("av1.mp4", "libsvtav1 -preset 10")
