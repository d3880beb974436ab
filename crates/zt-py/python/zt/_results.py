"""What `probe`, `verify` and `load_batch` return: plain records that hold no file open."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zt._errors import Error


@dataclass(slots=True)
class EntryInfo:
    """One array of a file. If it cannot be read, `error` says why and `dtype` and `shape` are None.

    `dtype` is a name such as "q4_0" where NumPy has no such type. An unknown length is None.
    """

    name: str
    dtype: np.dtype[Any] | str | None
    shape: tuple[int | None, ...] | None
    attributes: dict[str, Any]
    error: Error | None


@dataclass(slots=True)
class Info:
    """What a file's headers say."""

    format: str
    entries: list[EntryInfo]
    attributes: dict[str, Any]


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
    """What `verify` found in a file with no damage."""

    format: str
    entries: list[EntryReport]


@dataclass(slots=True, eq=False)
class Batch:
    """Images as one array.

    `indices` gives each row's position among the sources, and `errors` the position and the
    exception of each source that was skipped.
    """

    array: NDArray[np.uint8]
    indices: list[int]
    errors: list[tuple[int, Error]]
