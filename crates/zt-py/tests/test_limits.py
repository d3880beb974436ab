"""Files that claim or hold a great deal: what is refused, and what is read in little memory."""

import io
import os
import struct
import subprocess
import sys
import threading
import zlib

import h5py
import nibabel
import numpy as np
import pytest
import scipy.io
import tifffile
import zarr
import zt
from numpy.testing import assert_array_equal
from PIL import Image

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's account of memory")


def test_entries_that_are_each_within_the_limit_add_up(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        for number in range(300):
            file.create_dataset(f"d{number}", (4_000_000_000,), "u1", chunks=(1 << 20,), fillvalue=1)
    archive = zt.open(path)
    assert archive["d299"][-2:].tolist() == [1, 1]
    calls = [lambda: zt.verify(path), lambda: zt.load_all(path), lambda: zt.encode(dict(archive), "npz")]
    calls += [lambda name=name: zt.save(tmp_path / name, archive) for name in ("b.safetensors", "b.zarr")]
    for call in calls:
        with pytest.raises(zt.LimitError, match="entries together"):
            call()
    for words in ["info", "--sha256"], ["diff", path], ["convert", "--format=npz", path, "-"]:
        arguments = words if "-" in words else [*words, path]
        done = subprocess.run([sys.executable, "-m", "zt", *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and "entries together" in done.stdout + done.stderr


def test_a_sparse_volume_is_read_and_verified(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        store = zarr.open_group(tmp_path / "a.zarr", mode="w")
        for create in file.create_dataset, store.create_array:
            create("labels", shape=(20_000,) * 3, dtype="u1", chunks=(16,) * 3)[5, 5, 5] = 7
            create("scale", shape=(3,), dtype="f4")[:] = 1
    for name in "a.h5", "a.zarr":
        assert zt.open(tmp_path / name)["labels"][5, 5, 4:7].tolist() == [0, 7, 0]
        assert len(zt.verify(tmp_path / name).entries) == 2


def test_more_than_a_million_tensors_are_within_the_default_limits():
    count = 1_300_000
    items = (f'"{i}":{{"dtype":"U8","shape":[1],"data_offsets":[{i},{i + 1}]}}' for i in range(count))
    header = f"{{{','.join(items)}}}".encode()
    file = struct.pack("<Q", len(header)) + header + bytes(count - 1) + b"\7"
    assert zt.load(file, str(count - 1)).tolist() == [7]


@pytest.mark.parametrize("format", ["png", "jpeg", "gif", "tiff", "bmp", "webp", "jp2"])
@pytest.mark.parametrize("options", [{}, {"resize": (2, 2), "draft": True}, {"crop": (0, 0, 1, 1)}])
def test_max_pixels_goes_by_the_stored_size(format, options, noise):
    file = zt.encode(noise(32, 40), format)
    zt.load(file, max_pixels=32 * 40, **options)
    assert zt.probe(file, max_pixels=1).format
    for call in zt.load, zt.verify:
        with pytest.raises(zt.LimitError, match="max_pixels"):
            call(file, max_pixels=32 * 40 - 1, **options)


def test_max_pixels_holds_for_a_mapped_picture(noise, tmp_path):
    zt.save(tmp_path / "a.tif", noise(50, 50))
    with pytest.raises(zt.LimitError, match="max_pixels"):
        zt.load(tmp_path / "a.tif", max_pixels=100, mmap=True)


def test_rows_are_iterated_within_a_small_limit(noise):
    array = noise(37, 210)
    [entry] = zt.open(zt.encode(array, "npy"), max_decoded_bytes=4000).values()
    assert_array_equal(list(entry), array)


def test_max_pixels_holds_for_batches_and_movies(noise, fixtures):
    small, large = zt.encode(noise(4, 4), "png"), zt.encode(noise(40, 40), "png")
    assert len(zt.load_batch([small, large], (2, 2), max_pixels=100, on_error="skip").array) == 1
    movie = zt.encode(noise(2, 32, 32, 3), "gif", quality=50), *sorted((fixtures / "video").glob("*.mp4"))[:1]
    for source in movie:
        for options in {}, {"resize": (2, 2)}:
            with pytest.raises(zt.LimitError, match="max_pixels"):
                zt.load(source, max_pixels=100, **options)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("mmap", [False, True])
def test_a_pipe_given_by_path_obeys_the_limit(mmap, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[zt.encode(np.zeros(500), "npy")])
    writer.start()
    with pytest.raises(zt.LimitError):
        zt.open(pipe, mmap=mmap, max_decoded_bytes=1000)
    writer.join()


SIDE = 16_000


def stripes():
    """256 million pixels, in two colours."""
    row = np.packbits(np.arange(SIDE) // 700 % 2).astype("u1")
    rows = np.where((np.arange(SIDE) // 900 % 2)[:, None], row, ~row)
    return Image.frombytes("1", (SIDE, SIDE), rows.tobytes())


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def gif(frames):
    """A vast screen, with frames of one white pixel."""
    frame = b"," + struct.pack("<4HB", 9, 9, 1, 1, 0) + b"\2\2\x4c\1\0"
    return (
        b"GIF89a"
        + struct.pack("<HH3B", SIDE, SIDE, 0x80, 0, 0)
        + b"\0\0\x40\xff\xff\xff"
        + frame * frames
        + b";"
    )


def bmp():
    """The 1,000 lowest rows start with a white run, and the others are skipped."""
    runs, palette = b"\xff\1" * 20 + b"\0\0", b"\x40\0\0\0\xff\xff\xff\0"
    header = struct.pack("<IiiHHIIiiII", 40, SIDE, SIDE, 1, 8, 1, 0, 0, 0, 2, 0)
    return b"BM" + struct.pack("<III", 0, 0, 62) + header + palette + runs * 1000 + b"\0\1"


def as_drawn(white):
    picture = Image.new("P", (SIDE, SIDE))
    picture.putpalette(b"\0\0\x40\xff\xff\xff")
    picture.paste(1, white)
    return picture


PEAK = """
    import re, sys, numpy, zt
    peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    before = peak()
    zt.verify(sys.argv[1], color="rgb")
    if len(sys.argv) > 2:
        numpy.save(sys.argv[2], zt.load(sys.argv[1], color="rgb", resize=(224, 224), filter="bilinear"))
    print((peak() - before) >> 10)
"""


@on_linux
@pytest.mark.parametrize("format", ["png", "tiff", "gif", "bmp"])
def test_a_vast_picture_is_verified_and_resized_in_little_memory(format, tmp_path, run_script):
    if format in ("gif", "bmp"):
        white = (9, 9, 10, 10) if format == "gif" else (0, SIDE - 1000, 5100, SIDE)
        file, picture = gif(1) if format == "gif" else bmp(), as_drawn(white)
    else:
        picture = stripes()
        file = saved(picture, format, **({"compression": "packbits"} if format == "tiff" else {}))
    (tmp_path / "a").write_bytes(file)
    assert int(run_script(PEAK, tmp_path / "a", tmp_path / "b.npy")) < 128  # MiB, of 977 for the whole
    if picture.mode == "1":
        expected = picture.convert("L").resize((224, 224), Image.BILINEAR).convert("RGB")
    else:
        expected = picture.convert("RGB").resize((224, 224), Image.BILINEAR)
    assert_array_equal(np.load(tmp_path / "b.npy"), expected)


@on_linux
def test_a_vast_animation_is_verified_in_little_memory(tmp_path, run_script):
    (tmp_path / "a").write_bytes(gif(3))
    assert int(run_script(PEAK, tmp_path / "a")) < 32
    with pytest.raises(zt.DamagedError):
        zt.verify(gif(3)[:-4] + b"\xff\xff\0;")


def test_damage_to_a_vast_picture_is_found_and_can_be_salvaged():
    side = 8200
    stream = zlib.compress((b"\0" + b"\xff" * (side // 8)) * side)
    chunks = [
        b"IHDR" + struct.pack(">II5B", side, side, 1, 0, 0, 0, 0),
        b"IDAT" + stream[: len(stream) // 2],
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    file = b"\x89PNG\r\n\x1a\n" + b"".join(framed)
    for call in zt.verify, lambda file: zt.load(file, resize=(8, 8)):
        with pytest.raises(zt.DamagedError):
            call(file)
    assert zt.load(file, crop=(0, 0, 2, 2)).all()
    with pytest.warns(zt.DamageWarning):
        assert zt.load(file, color="gray", resize=(8, 8), salvage=True)[[0, 7], 0].tolist() == [255, 0]


def write_hdf5(path, array):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=array, chunks=(len(array), 64))


def write_zarr(path, array):
    with zarr.storage.ZipStore(path, mode="w") as store:
        zarr.create_array(store, data=array, chunks=(len(array), 512), compressors=None)


def write_nifti(path, array):
    image = nibabel.Nifti1Image(array[..., None], np.eye(4))
    image.header.set_slope_inter(2, 0)
    image.to_filename(path)


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("a.npy", lambda path, array: np.save(path, np.asfortranarray(array)), {}),
        ("a.npz", lambda path, array: np.savez_compressed(path, np.asfortranarray(array)), {}),
        (
            "a.tif",
            lambda path, array: tifffile.imwrite(path, array, compression="zlib", rowsperstrip=len(array)),
            {},
        ),
        ("a.h5", write_hdf5, {}),
        ("a.zarr.zip", write_zarr, {"format": "zarr"}),
        ("a.nii.gz", write_nifti, {}),
        ("a.nii.gz", write_nifti, {"rescale": True}),
        ("a.mat", lambda path, array: scipy.io.savemat(path, {"a": array}, do_compression=True), {}),
    ],
)
def test_iterating_reads_a_file_once_whatever_its_order(name, write, options, tmp_path, counted):
    array = (np.arange(2000 * 20_000, dtype="u4") % 251).astype("u1").reshape(2000, -1)
    write(tmp_path / name, array)
    file = counted((tmp_path / name).read_bytes())
    [entry] = zt.open(file, **options).values()
    file.moved = 0
    for row, expected in zip(entry, array, strict=True):
        assert (row.ravel() == expected * (2.0 if "rescale" in options else 1)).all()
    assert 0 < file.moved < (2.2 if "rescale" in options else 1.2) * len(file.getbuffer())
