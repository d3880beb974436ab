"""Turns the files of machine learning into NumPy arrays, and back.

A source is a path, a URL, bytes or a binary file object. Its format is told from its content.

    >>> import numpy as np, zt
    >>> png = zt.encode(np.arange(6, dtype="uint8").reshape(2, 3), "png")
    >>> zt.probe(png).entries[0].shape
    (2, 3)
    >>> zt.load(png)[1].tolist()
    [3, 4, 5]

`zt.torch` reads tensors, `zt.ray` reads on a Ray cluster, and `zt.compression` stands in for
Activeloop Hub's module.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from zt._archive import Archive, Entry
from zt._batches import batches, load_batch, members, samples
from zt._errors import (
    AccessError,
    ArgumentError,
    ArgumentTypeError,
    DamagedError,
    DamageWarning,
    Error,
    IndexTypeError,
    IoError,
    IsAFolderError,
    LimitError,
    NoSuchEntryError,
    NotAFolderError,
    NotFoundError,
    OutOfMemoryError,
    OutOfRangeError,
    TimedOutError,
    UnknownFormatError,
    UnsupportedError,
)
from zt._reading import load_series, open, verify
from zt._results import Batch, EntryInfo, EntryReport, Info, Report
from zt._writing import encode, save
from zt._zt import VERSION as _VERSION
from zt._zt import Member, load, load_all, probe

__version__ = _VERSION

__all__ = [
    "AccessError",
    "Archive",
    "ArgumentError",
    "ArgumentTypeError",
    "Batch",
    "DamageWarning",
    "DamagedError",
    "Entry",
    "EntryInfo",
    "EntryReport",
    "Error",
    "IndexTypeError",
    "Info",
    "IoError",
    "IsAFolderError",
    "LimitError",
    "Member",
    "NoSuchEntryError",
    "NotAFolderError",
    "NotFoundError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "Report",
    "TimedOutError",
    "UnknownFormatError",
    "UnsupportedError",
    "batches",
    "encode",
    "load",
    "load_all",
    "load_batch",
    "load_series",
    "members",
    "open",
    "probe",
    "samples",
    "save",
    "verify",
]

if _TYPE_CHECKING:
    from zt import compression as compression
    from zt import ray as ray
    from zt import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name in ("compression", "ray", "torch"):
            return _import_module(f"zt.{name}")
        raise AttributeError(f"module 'zt' has no attribute {name!r}")
