"""Opening, verifying and batches. `load`, `load_all` and `probe` are native."""

import os
from collections.abc import Iterable
from typing import Any, Literal

from zt import _zt
from zt._archive import Archive
from zt._errors import ArgumentError, ArgumentTypeError
from zt._results import Batch, EntryReport, Report
from zt._sources import Source


def open(source: Source, mmap: bool = False, threads: int | None = None, **options: Any) -> Archive:
    """Opens a file as a mapping of lazy entries, reading its headers only.

    The arguments are those of `load`, and apply to every read.
    """
    return Archive(_zt.File(source, mmap, threads, **options))


def verify(source: Source, *, threads: int | None = None, **limits: Any) -> Report:
    """Decodes all of a file and checks every checksum, in bounded memory.

    Raises `zt.Error` on damage, or if none of the file's entries could be checked.
    """
    file = _zt.File(source, False, threads, **limits)
    return Report(file.format, [EntryReport(*finding) for finding in file.verify()])


def load_batch(
    sources: Iterable[Source],
    resize: tuple[int, int] = (224, 224),
    *,
    on_error: Literal["raise", "skip"] = "raise",
    threads: int | None = None,
    **options: Any,
) -> Batch:
    """Decodes images in parallel and resizes them into one `uint8` array, in the order given.

    The colour is "rgb" unless `color` says otherwise; `draft`, `orient` and the limits are those of
    `load`. With `on_error="skip"`, a bad file is left out and listed in the result's `errors`.
    """
    check_on_error(on_error)
    is_one = isinstance(sources, str | os.PathLike | bytes | bytearray | memoryview)
    if is_one or hasattr(sources, "read") or not isinstance(sources, Iterable):
        raise ArgumentTypeError(f"sources must be a list of sources, not {type(sources).__name__}")
    batch = Batch(*_zt.load_batch(list(sources), threads, resize=resize, **options))
    if batch.errors and on_error == "raise":
        raise batch.errors[0][1]
    return batch


def check_on_error(on_error: str) -> None:
    if on_error not in ("raise", "skip"):
        raise ArgumentError(f'on_error must be "raise" or "skip", not {on_error!r}')
