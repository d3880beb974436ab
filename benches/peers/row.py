"""What a row of the comparison is."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from peers.data import Maker

Work: TypeAlias = Callable[[Any], Any]


@functools.cache
def use(module: str) -> Any:
    """Imports a contender when it is first run, so that a missing one costs only its own figure."""
    loaded = importlib.import_module(module)
    if module.startswith("torch"):
        importlib.import_module("torch").set_num_threads(1)
    return loaded


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Row:
    title: str
    file: Maker
    ours: Work
    peers: Mapping[str, Work]
    target: float | None = None
    """The least that the fastest peer's time over ours should be."""
    prepare: Callable[[Path], Any] = str
    """Makes the argument of the work from the file, untimed."""
    decode: Callable[[Any], Any] = unchanged
    """Makes comparable arrays from the result of the work, untimed."""
    tolerance: float = 0
    """The mean absolute difference allowed between contenders; at 0 every byte must be equal."""
    size_margin: float | None = None
    """For encoders: by what fraction our output may be larger than the fastest peer's."""
    cold: bool = False
    """Whether the file is dropped from the page cache before each run."""
    cores: int = 1
    """How many the contenders are held to. Some start threads that no option of theirs turns off."""
    fresh: bool = False
    """Whether the C allocator gives freed pages back before each run, for work that a program does once."""
    floor: tuple[str, Work] | None = None
    """For a row at the machine's limit: the bare read or copy that nothing can beat, and its name."""
    has_workers: bool = False
    """Whether a contender starts processes. The memory is then all of theirs, imports included."""
