"""Opening and verifying. `load`, `load_all` and `probe` are native."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from zt import _zt
from zt._archive import Archive
from zt._results import EntryReport, Report
from zt._sources import Source

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from zt._options import ReadOptions


def open(
    source: Source, mmap: bool = False, threads: int | None = None, **options: Unpack[ReadOptions]
) -> Archive:
    """Opens a file as a mapping of lazy entries, reading its headers only.

    The arguments are those of `load`, and apply to every read.
    """
    return Archive._open(source, mmap, threads, options)


def load_series(
    folder: Source, *, threads: int | None = None, **options: Unpack[ReadOptions]
) -> NDArray[Any]:
    """Stacks the DICOM slices of a folder, a zip or a tar as `(slices, rows, columns)`.

    If it holds several series, `series` is the number or the UID of one. `open(folder, series=True)`
    gives the same array lazily, with its `affine` and `spacing`.
    """
    if options.get("series") is None:
        options["series"] = True
    return _zt.load(folder, threads=threads, **options)


def verify(source: Source, *, threads: int | None = None, **options: Unpack[ReadOptions]) -> Report:
    """Decodes all of a file and checks every checksum, in bounded memory.

    Raises `zt.Error` on damage, also such as a read only warns of, or if the file's main entry or
    all its entries could not be checked.
    """
    return report_on(_zt.File(source, False, threads, **options))


def report_on(file: _zt.File) -> Report:
    findings, remarks = file.verify()
    return Report(file.format, [EntryReport(*finding) for finding in findings], remarks)
