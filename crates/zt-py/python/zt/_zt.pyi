import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from zt._errors import Error
from zt._results import Info
from zt._sources import Source

VERSION: str

def load(
    source: Source,
    name: str | None = None,
    *,
    mmap: bool = False,
    out: NDArray[Any] | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[Any]:
    """Reads one array: the one named, else the only one, or a movie's video."""

def load_all(
    source: Source, *, mmap: bool = False, threads: int | None = None, **options: Any
) -> dict[str, NDArray[Any]]:
    """Reads every array of a file into a dict, in the file's order."""

def probe(source: Source, exact: bool = False, **options: Any) -> Info:
    """Describes a file from its headers; `exact` scans for the lengths that they do not give."""

def load_batch(
    sources: Sequence[Source], threads: int | None, **options: Any
) -> tuple[NDArray[np.uint8], list[int], list[tuple[int, Error]]]: ...
def save(
    path: str | os.PathLike[str],
    data: Any,
    attributes: Mapping[str, Any] | None,
    threads: int | None,
    **options: Any,
) -> None: ...
def encode(data: Any, attributes: Mapping[str, Any] | None, threads: int | None, **options: Any) -> bytes: ...
def append(path: str | os.PathLike[str], data: Any) -> None: ...
def check_options(threads: int | None, **options: Any) -> None: ...
def detect(head: bytes, name: str) -> str: ...
def pack(arrays: Sequence[NDArray[Any]], format: str) -> bytes: ...
def unpack(buffer: bytes, format: str, shapes: Sequence[Sequence[int]]) -> list[NDArray[Any]]: ...
def decompress_lz4(buffer: bytes) -> bytes: ...

@final
class File:
    def __new__(
        cls,
        source: Source,
        mmap: bool = False,
        threads: int | None = None,
        format: str | None = None,
        /,
        **options: Any,
    ) -> File: ...
    @property
    def format(self) -> str: ...
    def names(self) -> list[str]: ...
    def attributes(self) -> dict[str, Any]: ...
    def info(self) -> Info: ...
    def verify(self) -> list[tuple[str, str, Error | None]]: ...
    def entry_attributes(self, name: str | None) -> dict[str, Any]: ...
    def require(self, name: str) -> None: ...
    def dtype(self, name: str | None) -> np.dtype[Any] | str: ...
    def shape(self, name: str | None) -> tuple[int, ...]: ...
    def view(self, name: str | None) -> NDArray[Any] | None: ...
    def read(self, name: str | None, *selections: tuple[Any, ...]) -> NDArray[Any]: ...
    def batches(self, name: str | None) -> Iterator[NDArray[Any]]: ...
