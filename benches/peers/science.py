"""Rows for scientific arrays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from peers import data
from peers.row import Row, use

THREADS = 2


def write_zarr(path: Path, scale: int) -> None:
    """256 MiB of noisy 16-bit readings, with zarr-python's default codec, in chunks of 2 MiB."""
    random = use("numpy").random.default_rng(0)
    array = use("zarr").create_array(path, shape=(128 * scale, 1024, 1024), chunks=(16, 256, 256), dtype="u2")
    block = data.photo(1024, 1024)[..., 0].astype("u2") * 8 + random.integers(0, 8, (16, 1024, 1024), "u2")
    for start in range(0, array.shape[0], 16):
        array[start : start + 16] = block + start


def zarr_python(path: str) -> Any:
    zarr = use("zarr")
    with zarr.config.set({"threading.max_workers": THREADS}):
        return zarr.open_array(path, mode="r")[...]


def tensorstore(path: str) -> Any:
    spec = {
        "driver": "zarr3",
        "kvstore": {"driver": "file", "path": path},
        "context": {"data_copy_concurrency": {"limit": THREADS}},
    }
    return use("tensorstore").open(spec).result().read().result()


def ours(path: str) -> Any:
    return use("zt").load(path, threads=THREADS)


ZARR = data.cached("readings.zarr", write_zarr)

ROWS = {
    "zarr-zstd": Row(
        "zstd Zarr, 256 MiB, 2 threads", ZARR, ours, {"zarr-python": zarr_python}, 2, cores=THREADS
    ),
    "zarr-zstd-tensorstore": Row(
        "the same Zarr, 2 threads", ZARR, ours, {"tensorstore": tensorstore}, 1, cores=THREADS
    ),
}
