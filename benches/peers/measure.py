"""Times each contender of a row in a process of its own, and compares what they produce. Linux only."""

from __future__ import annotations

import hashlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from peers.data import Array
from peers.row import Row
from peers.rows import ROWS

T = TypeVar("T")

OURS = "zt"
LEAST_SECONDS = 0.7


@dataclass
class Measurement:
    seconds: float
    """The median of the runs."""
    peak: int
    """The most resident memory that one run added, mapped pages included."""
    encoded_size: int | None
    shapes: list[tuple[int, ...]]
    digest: str
    sample: Array


@dataclass
class Outcome:
    row: Row
    ours: Measurement
    peers: dict[str, Measurement] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def fastest(self) -> str | None:
        return min(self.peers, key=lambda name: self.peers[name].seconds, default=None)

    @property
    def ratio(self) -> float | None:
        return None if self.fastest is None else self.peers[self.fastest].seconds / self.ours.seconds


def memory(key: str) -> int:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(key))
    return int(line.split()[1]) * 1024


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(name: str, contender: str, scale: int, runs: int) -> Measurement:
    row = ROWS[name]
    work = row.ours if contender == OURS else row.peers[contender]
    path = row.file(scale)
    argument = row.prepare(path)
    result, peak = work(argument), 0
    times: list[float] = []
    while len(times) < runs or sum(times) < LEAST_SECONDS:
        # Freeing the last result, or replacing its file, is not part of the work.
        if isinstance(result, Path):
            result.unlink()
        del result
        if row.cold:
            evict(path)
        if not times:
            Path("/proc/self/clear_refs").write_text("5")
            peak = -memory("VmRSS")
        start = time.perf_counter()
        result = work(argument)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak += memory("VmHWM")
    size = (
        result.stat().st_size
        if isinstance(result, Path)
        else len(result)
        if isinstance(result, bytes)
        else None
    )
    measurement = Measurement(
        statistics.median(times), max(peak, 0), size, *summarise(row, row.decode(result))
    )
    if isinstance(result, Path):
        result.unlink()
    return measurement


def summarise(row: Row, result: Any) -> tuple[list[tuple[int, ...]], str, Array]:
    parts = [result[key] for key in sorted(result)] if isinstance(result, Mapping) else [result]
    arrays = [np.asarray(part) for part in parts]
    digest, sample = hashlib.sha256(), np.zeros(0)
    if row.tolerance:
        sample = arrays[0].flat[:: arrays[0].size // 1_000_000 * 6 + 1].astype("f8")
    else:
        for array in arrays:
            digest.update(array.dtype.str.encode())
            digest.update(np.ascontiguousarray(array).data)
    return [array.shape for array in arrays], digest.hexdigest(), sample


def apart(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def make_file(name: str, scale: int) -> None:
    ROWS[name].file(scale)


def disagreement(row: Row, ours: Measurement, theirs: Measurement) -> str | None:
    if ours.shapes != theirs.shapes:
        return f"shape {theirs.shapes[0]} against our {ours.shapes[0]}"
    if not row.tolerance:
        return None if ours.digest == theirs.digest else "other values"
    error = float(np.abs(ours.sample - theirs.sample).mean())
    return None if error <= row.tolerance else f"values off by {error:.2g} on average"


def compare(name: str, scale: int, runs: int, ours_only: bool) -> Outcome:
    row = ROWS[name]
    apart(make_file, name, scale)
    outcome = Outcome(row, apart(measure, name, OURS, scale, runs))
    for peer in () if ours_only else row.peers:
        try:
            outcome.peers[peer] = apart(measure, name, peer, scale, runs)
        except ImportError:
            outcome.notes.append(f"{peer} is missing")
        except Exception as error:
            outcome.notes.append(f"{peer} failed: {type(error).__name__}")
        else:
            if difference := disagreement(row, outcome.ours, outcome.peers[peer]):
                outcome.problems.append(f"{peer} gives {difference}")
    if (
        outcome.fastest
        and outcome.ours.encoded_size
        and (theirs := outcome.peers[outcome.fastest].encoded_size)
    ):
        excess = outcome.ours.encoded_size / theirs - 1
        too_large = row.size_margin is not None and excess > row.size_margin
        (outcome.problems if too_large else outcome.notes).append(f"size {excess:+.1%}")
    return outcome
