"""Writes, with the reference libraries, the seeds of the fuzz targets that no fixture suits.

Several files that go together are one zip, whose first member is the one to open.
"""

from __future__ import annotations

import gzip
import io
import json
import shutil
import struct
import tarfile
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import nibabel
import numcodecs
import numpy as np
import onnx
import pydicom
import safetensors.numpy
import zarr
from zarr import codecs

SEEDS = Path(__file__).parent / "seeds"
FIXTURES = Path(__file__).parent.parent / "fixtures"
GRID = np.arange(6 * 40, dtype="i4").reshape(6, 40) % 11


def write(name: str, data: bytes) -> None:
    (SEEDS / name).parent.mkdir(parents=True, exist_ok=True)
    (SEEDS / name).write_bytes(data)


@contextmanager
def zipped(name: str, first: str) -> Iterator[Path]:
    """A folder to fill, which then becomes the seed `name`."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, packed = Path(temporary), io.BytesIO()
        yield folder
        files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        with zipfile.ZipFile(packed, "w") as archive:
            for file in sorted(files, key=lambda file: file != first):
                archive.writestr(zipfile.ZipInfo(file), (folder / file).read_bytes(), zipfile.ZIP_DEFLATED)
        write(f"{name}.zip", packed.getvalue())


def stores() -> None:
    version_2: dict[str, dict[str, Any]] = {
        "blosclz": {"compressors": numcodecs.Blosc("blosclz", shuffle=1), "order": "F"},
        "bitshuffle": {"compressors": numcodecs.Blosc("lz4", shuffle=2)},
        "delta": {"compressors": numcodecs.LZ4(), "filters": [numcodecs.Delta("i4")]},
        "fletcher": {"compressors": None, "filters": [numcodecs.Shuffle(4), numcodecs.Fletcher32()]},
    }
    for name, options in version_2.items():
        with zipped(f"zarr/{name}", ".zarray") as folder:
            zarr.create_array(folder, data=GRID, chunks=(4, 40), zarr_format=2, **options)
    version_3: dict[str, dict[str, Any]] = {
        "transposed": {"filters": [codecs.TransposeCodec(order=(1, 0))], "compressors": codecs.GzipCodec()},
        "sharded": {"shards": (8, 20), "compressors": codecs.BloscCodec(cname="zstd")},
        "unchecked_index": {
            "compressors": None,
            "serializer": codecs.ShardingCodec(chunk_shape=(2, 10), index_codecs=[codecs.BytesCodec()]),
        },
    }
    for name, options in version_3.items():
        with zipped(f"zarr/{name}", "zarr.json") as folder:
            zarr.create_array(folder, data=GRID, chunks=(4, 20), **options)
    for version, first in [(2, ".zmetadata"), (3, "zarr.json")]:
        with zipped(f"zarr/group_{version}", first) as folder:
            root = zarr.open_group(folder, mode="w", zarr_format=version, attributes={"a": [1, None]})
            for name, dtype in [("a/text", "U3"), ("time", "M8[ms]"), ("record", "i2,f4")]:
                root.create_array(name, data=np.ones(3, dtype), chunks=(2,), compressors=None)
            root.create_array("empty", shape=(3,), dtype="c8", fill_value=complex("nan+1j"))
            zarr.consolidate_metadata(folder)


def scans() -> None:
    for name, frames in [("slices", 1), ("frames", 2)]:
        with zipped(f"dicom-series/{name}", "0") as folder:
            for index in range(3):
                data = pydicom.Dataset()
                data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.CTImageStorage, f"1.2.{index}"
                pixels = GRID[:frames, :12].astype("u2").reshape(-1, 3, 4).squeeze()
                data.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
                data.SeriesInstanceUID, data.SeriesNumber, data.InstanceNumber = "1.2", 1, index
                data.ImageOrientationPatient, data.PixelSpacing = [1, 0, 0, 0, 1, 0], [0.5, 0.75]
                data.ImagePositionPatient = [0, 0, 2.5 * index]
                data.RescaleSlope, data.RescaleIntercept = 1 + index, -1024
                data.save_as(folder / str(index), implicit_vr=False, enforce_file_format=True)
    for name, first in [("by_header", "a.hdr"), ("by_image", "a.img.gz")]:
        with zipped(f"nifti/{name}", first) as folder:
            nibabel.save(nibabel.Nifti1Pair(GRID[:2, :3], np.eye(4)), folder / first)


def models() -> None:
    with zipped("safetensors-index/model", "index.json") as folder:
        files = {name: f"{name}.safetensors" for name in "ab"}
        for name, file in files.items():
            safetensors.numpy.save_file({name: GRID[0, :3]}, folder / file, {"format": "np"})
        (folder / "index.json").write_text(json.dumps({"metadata": {"size": 24}, "weight_map": files}))
    with zipped("torch-index/model", "index.json") as folder:
        shutil.copy(FIXTURES / "torch/bare.pt", folder / "a.bin")
        (folder / "index.json").write_text(json.dumps({"weight_map": {"data": "a.bin", "b": "b.bin"}}))
    with zipped("gguf-split/model", "a-00001-of-00002.gguf") as folder:
        writer = gguf.GGUFWriter(folder / "a.gguf", "llama", split_max_tensors=1)
        for name in "ab":
            writer.add_tensor(name, GRID[0, :3])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
    with zipped("onnx/external", "a.onnx") as folder:
        tensors = [onnx.numpy_helper.from_array(GRID[0, :3], name) for name in "ab"]
        model = onnx.helper.make_model(onnx.helper.make_graph([], "graph", [], [], tensors))
        onnx.save(model, folder / "a.onnx", save_as_external_data=True, location="data", size_threshold=0)
    with zipped("keras/model", "config.json") as folder:
        (folder / "config.json").write_text("{}")
        shutil.copy(FIXTURES / "hdf5/keras.h5", folder / "model.weights.h5")


def collections() -> None:
    for name, kind in [("gnu", tarfile.GNU_FORMAT), ("pax", tarfile.PAX_FORMAT)]:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=kind) as archive:
            for file in ["a/1.cls", "a/1.txt", "é" * 60 + ".cls", "link.cls"]:
                member = tarfile.TarInfo(file)
                if file == "link.cls":
                    member.type, member.linkname = tarfile.LNKTYPE, "a/1.cls"
                else:
                    member.size = 1
                archive.addfile(member, io.BytesIO(b"7"))
            end = archive.offset + 2 * tarfile.BLOCKSIZE
        write(f"members/{name}.tar", packed.getvalue()[:end])
    write("members/pax.tar.gz", gzip.compress(packed.getvalue(), mtime=0))


def drawings() -> None:
    """No library writes these: [MS-WMF] 2.3.2 and [MS-EMF] 2.3.4.2, with no records."""
    placeable = struct.pack("<IH4hHIH", 0x9AC6CDD7, 0, 0, 0, 200, 100, 96, 0, 0)
    write("wmf/empty.wmf", placeable + struct.pack("<3HIHIHIH", 1, 9, 0x300, 12, 0, 3, 0, 3, 0))
    header = struct.pack("<2I8i4s", 1, 88, 0, 0, 200, 100, 0, 0, 5000, 2500, b" EMF")
    write("emf/empty.emf", header.ljust(88, b"\0"))


def main() -> None:
    # zarr warns of each type and layout that its specification has yet to settle.
    warnings.simplefilter("ignore")
    for family in (stores, scans, models, collections, drawings):
        family()
    for name, text in [("slices", "1:, ::-2, -1"), ("list", "[2, 0, 2], ..., 1:4:2")]:
        write(f"selection/{name}.txt", text.encode())


if __name__ == "__main__":
    main()
