"""Prepares file objects and buffers for the native module."""

import io
import os
import threading
from typing import Any, Protocol, TypeAlias

from zt._errors import ArgumentError, ArgumentTypeError


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable

# Their files seek by decompressing from the start again.
_DECOMPRESSORS = {"bz2", "compression", "gzip", "lzma", "zipfile"}


class FileObject:
    """A file object from its current position on. `size` is None if it has to be read in order."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise ArgumentTypeError('the file is open as text; open it with mode "rb"')
        self._file = file
        self._lock = threading.Lock()
        self.name = _name_of(file)
        self.size: int | None = None
        try:
            if can_seek(file):
                self._start = file.tell()
                file.seek(0, os.SEEK_END)
                self.size = max(file.tell() - self._start, 0)
                file.seek(self._start)
        except ValueError as error:
            raise ArgumentError(f"the file object cannot be read: {error}") from error
        if self.size == 0 and self._start > 0:
            raise ArgumentError("the file object is at its end; seek to where the data starts")
        # Forked workers share a descriptor's position, so seeking would be a race between them.
        raw = file.raw if type(file) is io.BufferedReader else file
        self._has_descriptor = type(raw) is io.FileIO and hasattr(os, "pread")

    def read(self, size: int) -> Any:
        return self._file.read(size)

    def read_at(self, offset: int, size: int) -> Any:
        """Up to `size` bytes, leaving the file's position where it was."""
        if self._has_descriptor:
            return os.pread(self._file.fileno(), size, self._start + offset)
        with self._lock:
            position = self._file.tell()
            self._file.seek(self._start + offset)
            data = self._file.read(size)
            self._file.seek(position)
            return data


def can_seek(file: Any) -> bool:
    if type(file).__module__.partition(".")[0] in _DECOMPRESSORS:
        return False
    if hasattr(file, "seekable"):
        return bool(file.seekable())
    return hasattr(file, "seek") and hasattr(file, "tell")


def _name_of(file: Any) -> str | None:
    name = getattr(file, "name", None)
    if not isinstance(name, str):
        return None
    # A URL's query may hold a signature.
    return name.partition("?")[0] if "://" in name else name


def snapshot(buffer: Any) -> bytes:
    """The contents of a buffer, copied unless they are `bytes` and so cannot change."""
    if isinstance(buffer, bytes):
        return buffer
    try:
        view = memoryview(buffer)
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            f"expected a path, a URL, bytes or a binary file object, not {type(buffer).__name__}"
        ) from None
    with view:
        if isinstance(view.obj, bytes) and view.c_contiguous and view.nbytes == len(view.obj):
            return view.obj
        return view.tobytes()


def adapt(source: Any) -> bytes | FileObject:
    return FileObject(source) if hasattr(source, "read") else snapshot(source)
