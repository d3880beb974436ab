"""Prepares file objects and buffers for the native module."""

import io
import os
import threading
from typing import Any, Protocol, TypeAlias

from zt._errors import ArgumentError, ArgumentTypeError
from zt._zt import Prepared


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable | Prepared

# Their files seek by decompressing from the start again.
_DECOMPRESSORS = {"bz2", "compression", "gzip", "lzma", "zipfile"}

_locks: list["threading.RLock"] = []


def _renew_locks() -> None:
    _locks[:] = [threading.RLock() for _ in range(64)]


_renew_locks()
if hasattr(os, "register_at_fork"):
    # A thread that holds one at the fork is not there to release it.
    os.register_at_fork(after_in_child=_renew_locks)


def handle_lock(file: object = None) -> "threading.RLock":
    """The lock to hold between a seek and its read.

    Any two file objects may share a handle underneath, as a tar's members do, so all share a lock.
    Only those of an object store are spread over the others, to wait for the network side by side.
    """
    is_apart = keeps_files_apart(getattr(file, "fs", None))
    return _locks[1 + object.__hash__(file) % (len(_locks) - 1) if is_apart else 0]


def keeps_files_apart(filesystem: Any) -> bool:
    """Whether this is an fsspec filesystem on which each read is a request of its own."""
    # A wrapper may hold a tar or an FTP connection.
    is_wrapper = hasattr(filesystem, "fs") or hasattr(filesystem, "sync_fs")
    is_store = getattr(filesystem, "async_impl", False) or getattr(filesystem, "protocol", None) == "hf"
    return is_store and not is_wrapper


class FileObject:
    """A file object from its current position on. `size` is None if it has to be read in order."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise ArgumentTypeError('the file is open as text; open it with mode "rb"')
        self._file = file
        self.name = _name_of(file)
        self.size: int | None = None
        try:
            if can_seek(file):
                with handle_lock(file):
                    self._start = file.tell()
                    file.seek(0, os.SEEK_END)
                    self.size = max(file.tell() - self._start, 0)
                    file.seek(self._start)
        except ValueError as error:
            raise ArgumentError(f"the file object cannot be read: {error}") from error
        if self.size == 0 and self._start > 0:
            raise ArgumentError("the file object is at its end; seek to where the data starts")
        # Forked workers share a descriptor's position, so seeking would be a race between them.
        raw = file.raw if isinstance(file, io.BufferedReader) else file
        is_plain = type(file) in (io.BufferedReader, io.FileIO)
        self._has_descriptor = is_plain and type(raw) is io.FileIO and hasattr(os, "pread")
        # In a compressed tar, each step back would decompress all the members before this one.
        self.seeks_slowly = _decompresses(getattr(raw, "fileobj", None))

    def read(self, size: int) -> Any:
        return self._file.read(size)

    def read_at(self, offset: int, size: int) -> Any:
        """Up to `size` bytes, leaving the file's position where it was."""
        if self._has_descriptor:
            return os.pread(self._file.fileno(), size, self._start + offset)
        with handle_lock(self._file):
            position = self._file.tell()
            self._file.seek(self._start + offset)
            data = self._file.read(size)
            self._file.seek(position)
            return data


def can_seek(file: Any) -> bool:
    return not _decompresses(file) and is_seekable(file)


def is_seekable(file: Any) -> bool:
    if not hasattr(file, "seekable"):
        return hasattr(file, "seek") and hasattr(file, "tell")
    try:
        return bool(file.seekable())
    except AttributeError:
        # A member of a streamed tar passes the question to a stream that lacks the method.
        return False


def _decompresses(file: Any) -> bool:
    return type(file).__module__.partition(".")[0] in _DECOMPRESSORS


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
