"""Rows for NumPy files, lz4 and checkpoints."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from peers import data
from peers.data import Array, Maker
from peers.row import Row, use


def load(source: Any, threads: int = 1, **options: Any) -> Any:
    return use("zt").load(source, threads=threads, **options)


def load_all(path: str, threads: int = 1, **options: Any) -> Any:
    return use("zt").load_all(path, threads=threads, **options)


def on_two_threads(title: str, file: Maker, work: Callable[..., Any] = load, **details: Any) -> Row:
    """Our own time on one thread stands as the peer."""
    details = {"target": 1.6, "cores": 2} | details
    return Row(f"{title}, 2 threads", file, lambda x: work(x, threads=2), {"zt on 1 thread": work}, **details)


def touch(buffers: Iterable[Any]) -> Array:
    """Reads every byte, at the speed of memory."""
    return np.sort([np.frombuffer(buffer, "u8").sum() for buffer in buffers])


def ztensor_views(path: str) -> list[memoryview]:
    return [memoryview(tensor) for tensor in use("ztensor").open(path).values()]


BARE_MAP = (
    "a bare mapping",
    lambda path: touch([np.memmap(path, "u8", "r", shape=Path(path).stat().st_size // 8)]),
)


def bare_read(path: str) -> object:
    """Into whole pages: some processors copy three times slower to a place just past the start of one."""
    size = Path(path).stat().st_size
    room = np.empty(size + mmap.PAGESIZE, "u1")
    rest = room[-room.ctypes.data % mmap.PAGESIZE :][:size].data
    with open(path, "rb", buffering=0) as file:
        # Linux reads less than 2 GiB in one call.
        while count := file.readinto(rest):
            rest = rest[count:]
    return room


BARE_READ = ("a bare read", bare_read)


def mapped(kind: str, cold: bool) -> Row:
    return Row(
        f"{'cold' if cold else 'mapped'} read of every byte, {kind}",
        data.CHECKPOINTS[kind],
        lambda path: touch(load_all(path, mmap=True).values()),
        {"ztensor": lambda path: touch(ztensor_views(path))},
        target=None if cold else 0.95,
        cold=cold,
        floor=BARE_MAP,
    )


def to_save(path: Path) -> tuple[Array, Path]:
    return np.load(path), path.with_name("written.npz")


def saved_by(save: Callable[[Path, Array], object]) -> Callable[[tuple[Array, Path]], Path]:
    def work(job: tuple[Array, Path]) -> Path:
        save(job[1], job[0])
        return job[1]

    return work


def save(job: tuple[Array, Path], threads: int = 1, compress: bool = True) -> Path:
    use("zt").save(job[1], {"arr_0": job[0]}, compress=compress, threads=threads)
    return job[1]


def raw_size(block: bytes) -> int:
    return int.from_bytes(block[:4], "little")


def numpy_all(path: Any) -> dict[str, Array]:
    return dict(np.load(path))


def deflating(what: str, file: Maker) -> Row:
    peers = {"NumPy": saved_by(np.savez_compressed)}
    return Row(f"npz deflate, {what}", file, save, peers, 4, to_save, numpy_all, size_margin=0.03)


def expanding(what: str, file: Maker) -> Row:
    return Row(
        f"lz4 decode, {what}",
        file,
        lambda buffer: use("zt.compression").decompress_array(buffer, (raw_size(buffer),), "u1", "lz4"),
        {"numcodecs": lambda buffer: np.frombuffer(use("numcodecs").LZ4().decode(buffer), "u1")},
        1,
        prepare=Path.read_bytes,
        floor=("a bare fill", lambda buffer: np.ones(raw_size(buffer), "u1")),
    )


ROWS = {
    "npy-load": Row("npy load, 512 MiB", data.NPY, load, {"NumPy": np.load}, 0.95, floor=BARE_READ),
    "npy-small": Row("npy load, 64 bytes", data.SMALL_NPY, load, {"NumPy": np.load}),
    **{f"mapped-{kind}": mapped(kind, cold=False) for kind in data.CHECKPOINTS},
    "npz-load": Row(
        "npz load with CRC, 512 MiB", data.NPZ, load_all, {"NumPy": numpy_all}, 1.5, floor=BARE_READ
    ),
    "npz-rows": Row(
        "npz, 100 rows of 512 MiB",
        data.NPZ,
        lambda path: use("zt").open(path, threads=1)["data"][5000:5100],
        {"NumPy": lambda path: np.load(path)["data"][5000:5100]},
    ),
    "npz-save": Row(
        "npz save, 512 MiB",
        data.NPY,
        lambda job: save(job, compress=False),
        {"NumPy": saved_by(np.savez)},
        1.5,
        prepare=to_save,
        decode=numpy_all,
        floor=("a bare write", saved_by(lambda path, array: array.tofile(path))),
    ),
    "npz-members": Row(
        "npz of 20,000 members",
        data.MEMBERS,
        load_all,
        {"NumPy": numpy_all, "ztensor": lambda path: use("ztensor.numpy").load_file(path)},
        2.5,
    ),
    "npz-inflate": Row("npz inflate, 64 MiB", data.DEFLATED, load_all, {"NumPy": numpy_all}, 2.5),
    "npz-deflate": deflating("64 MiB", data.MIXED),
    "npz-deflate-rounded": deflating("16 MiB of rounded floats", data.ROUNDED),
    "safetensors-load": Row(
        "safetensors load, copied, 512 MiB",
        data.CHECKPOINTS["safetensors"],
        load_all,
        {"safetensors": lambda path: use("safetensors.numpy").load_file(path)},
        1.7,
        floor=BARE_READ,
    ),
    "lz4-decode": expanding("64 MiB", data.LZ4),
    "lz4-decode-rounded": expanding("64 MiB of rounded floats", data.ROUNDED_LZ4),
    "threads-crc": on_two_threads("npz load with CRC", data.NPZ, target=None),
    "threads-members": on_two_threads("npz inflate of 4 members", data.DEFLATED, load_all),
    "threads-deflate": on_two_threads(
        "deflate of one member", data.MIXED, save, prepare=to_save, decode=numpy_all
    ),
    "threads-hdf5": on_two_threads("HDF5 gzip chunks", data.CHUNKED),
    **{f"cold-{kind}": mapped(kind, cold=True) for kind in data.CHECKPOINTS},
}
