"""Times each contender of a row in a process of its own, and compares what they produce. Linux only."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from peers.data import Array
from peers.row import Row, unchanged
from peers.rows import ROWS

OURS = "zt"
FLOOR = "the limit"
TURN_SECONDS = 0.1

T = TypeVar("T")


@dataclass
class Measurement:
    seconds: float
    """The best of the runs."""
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
    floor_seconds: float | None = None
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


def added_memory(work: Callable[[], T]) -> tuple[T, int]:
    """What `work` returns, and the most that it added to the resident set."""
    Path("/proc/self/clear_refs").write_text("5")
    before = memory("VmRSS")
    return work(), max(memory("VmHWM") - before, 0)


def shared_out_memory(process: int) -> int:
    """The memory of a process and its descendants, with each shared page counted once."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        children = " ".join(file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children"))
    except OSError:
        return 0
    own = sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
    return own + sum(shared_out_memory(int(child)) for child in children.split())


def peak_with_workers(work: Callable[[], object]) -> int:
    is_done = threading.Event()

    def watch() -> int:
        peak = 0
        while not is_done.wait(0.02):
            peak = max(peak, shared_out_memory(os.getpid()))
        return peak

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            work()
        finally:
            is_done.set()
        return watching.result()


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Runner:
    """One contender of a row, in the process that is kept for it."""

    def __init__(self, name: str, contender: str, scale: int) -> None:
        self.row = ROWS[name]
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: self.row.cores])
        self.work = {OURS: self.row.ours, **self.row.peers, FLOOR: (self.row.floor or ("", unchanged))[1]}[
            contender
        ]
        self.path = self.row.file(scale)
        self.argument = self.row.prepare(self.path)

    def once(self) -> tuple[float, Any]:
        if self.row.cold:
            evict(self.path)
        if self.row.fresh:
            ctypes.CDLL(None).malloc_trim(0)
        start = time.perf_counter()
        result = self.work(self.argument)
        return time.perf_counter() - start, result

    def turn(self) -> float:
        """The best of a short spell of runs."""
        times: list[float] = []
        while sum(times) < TURN_SECONDS:
            seconds, result = self.once()
            times.append(seconds)
            discard(result)
            del result
        return min(times)

    def examine(self) -> Measurement:
        """Warms up, then runs once more for the memory and the result."""
        discard(self.once()[1])
        (seconds, result), peak = added_memory(self.once)
        if self.row.has_workers:
            peak = peak_with_workers(self.once)
        size = (
            result.stat().st_size
            if isinstance(result, Path)
            else len(result)
            if isinstance(result, bytes)
            else None
        )
        measurement = Measurement(seconds, peak, size, *summarise(self.row, self.row.decode(result)))
        discard(result)
        return measurement


def discard(result: Any) -> None:
    """Replacing the last run's file is not part of the work."""
    if isinstance(result, Path):
        result.unlink()


runner = functools.cache(Runner)


def examine(name: str, contender: str, scale: int) -> Measurement:
    return runner(name, contender, scale).examine()


def take_turn(name: str, contender: str, scale: int) -> float:
    return runner(name, contender, scale).turn()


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


def process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def make_file(name: str, scale: int) -> None:
    ROWS[name].file(scale)


def disagreement(row: Row, ours: Measurement, theirs: Measurement) -> str | None:
    if ours.shapes != theirs.shapes:
        return f"shape {theirs.shapes[0]} against our {ours.shapes[0]}"
    if not row.tolerance:
        return None if ours.digest == theirs.digest else "other values"
    error = float(np.abs(ours.sample - theirs.sample).mean())
    return None if error <= row.tolerance else f"values off by {error:.2g} on average"


def measure(name: str, scale: int, turns: int, ours_only: bool) -> Outcome:
    """The contenders take turns, so that a busy spell of the machine falls on all of them."""
    with ExitStack() as stack:
        pools = {OURS: stack.enter_context(process())}
        outcome = Outcome(ROWS[name], pools[OURS].submit(examine, name, OURS, scale).result())
        for peer in () if ours_only else outcome.row.peers:
            pools[peer] = stack.enter_context(process())
            try:
                outcome.peers[peer] = pools[peer].submit(examine, name, peer, scale).result()
            except ImportError:
                outcome.notes.append(f"{peer} is missing")
            except Exception as error:
                outcome.notes.append(f"{peer} failed: {type(error).__name__}")
                print(f"{name}: {peer}: {error}", file=sys.stderr)
        floors = []
        for _ in range(turns):
            for contender, found in ({OURS: outcome.ours} | outcome.peers).items():
                found.seconds = min(
                    found.seconds, pools[contender].submit(take_turn, name, contender, scale).result()
                )
            if outcome.row.floor:
                floors.append(pools[OURS].submit(take_turn, name, FLOOR, scale).result())
        outcome.floor_seconds = min(floors, default=None)
    return outcome


def compare(name: str, scale: int, turns: int, ours_only: bool) -> Outcome:
    row = ROWS[name]
    with process() as pool:
        pool.submit(make_file, name, scale).result()
    outcome = measure(name, scale, turns, ours_only)
    for peer, theirs in outcome.peers.items():
        if difference := disagreement(row, outcome.ours, theirs):
            outcome.problems.append(f"{peer} gives {difference}")
    if (
        outcome.fastest
        and outcome.ours.encoded_size
        and (peer_size := outcome.peers[outcome.fastest].encoded_size)
    ):
        excess = outcome.ours.encoded_size / peer_size - 1
        too_large = row.size_margin is not None and excess > row.size_margin
        (outcome.problems if too_large else outcome.notes).append(f"size {excess:+.1%}")
    return outcome
