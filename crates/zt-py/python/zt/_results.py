"""What `probe`, `verify` and the batches return: plain records that hold no file open."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zt._errors import DamageWarning, Error


@dataclass(slots=True)
class EntryInfo:
    """One array of a file. If it cannot be read, `error` says why, and `dtype` and `shape` may be None.

    `dtype` is a name such as "q4_0" where NumPy has no such type. An unknown length is None. For
    pictures and sound, `axes` names each axis: "frame", "sample", "height", "width" or "channel".
    """

    name: str
    dtype: np.dtype[Any] | str | None
    shape: tuple[int | None, ...] | None
    attributes: dict[str, Any]
    error: Error | None
    axes: tuple[str, ...] | None = None


@dataclass(slots=True)
class Info:
    """What a file's headers say. `remarks` are oddities that cost no value."""

    format: str
    entries: list[EntryInfo]
    attributes: dict[str, Any]
    remarks: list[str] = field(default_factory=list)


@dataclass(slots=True)
class EntryReport:
    """How far one array is known to be intact.

    `status` is "checksummed", "decoded" (it has no checksum) or "not_checked" (`error` says why).
    """

    name: str
    status: str
    error: Error | None


@dataclass(slots=True)
class Report:
    """What `verify` found in a file with no damage. `remarks` say where it is untidy."""

    format: str
    entries: list[EntryReport]
    remarks: list[str] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Batch:
    """Files as one array, with a row for each that could be read.

    `indices` gives each row's position among the sources, and `errors` the position and the
    exception of each source that was skipped. `warnings` are such pairs for rows with damage.

    `crops` (top, left, height, width) and `flips` are what `random_crop` and `random_flip` drew for
    each row. `lengths` are its samples or frames before the padding. Each is None where it has no use.
    """

    array: NDArray[Any]
    indices: list[int]
    errors: list[tuple[int, Error]]
    warnings: list[tuple[int, DamageWarning]] = field(default_factory=list)
    crops: NDArray[np.int64] | None = None
    flips: NDArray[np.bool_] | None = None
    lengths: NDArray[np.int64] | None = None


def assemble_batch(
    array: NDArray[Any],
    indices: list[int],
    errors: list[tuple[int, Error]],
    warnings: list[tuple[int, DamageWarning]],
    crops: list[list[int]],
    flips: list[bool],
    lengths: list[int],
) -> Batch:
    """A batch from what the native module gives. `array` may be the caller's, with rows to spare."""
    rows = len(indices)
    return Batch(
        array if len(array) == rows else array[:rows],
        indices,
        errors,
        warnings,
        np.array(crops, np.int64).reshape(rows, 4) if len(crops) == rows else None,
        np.array(flips, bool) if len(flips) == rows else None,
        np.array(lengths, np.int64) if len(lengths) == rows else None,
    )
