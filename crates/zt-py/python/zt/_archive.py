"""An open file and its lazy arrays."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from zt import _indexing, _zt
from zt._errors import (
    ArgumentError,
    ArgumentTypeError,
    Error,
    NoSuchEntryError,
    OutOfRangeError,
    UnsupportedError,
)
from zt._sources import Source

_Self = TypeVar("_Self", bound="Archive")


class Archive(Mapping[str, "Entry"]):
    """A file from `zt.open`: a mapping from names to lazy entries, in the file's order.

    It may be shared by threads and by forked processes. One that was opened from a path or a URL
    pickles as its arguments, and is opened anew by the process that receives it.
    """

    __module__ = "zt"
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, file: _zt.File) -> None:
        self._file: _zt.File | None = file
        self._format = file.format
        self._names = dict.fromkeys(file.names())
        self._arguments: tuple[Any, ...] | None = None

    @classmethod
    def _open(cls: type[_Self], source: Source, mmap: bool, threads: int | None, options: Any) -> _Self:
        archive = cls(_zt.File(source, mmap, threads, **options))
        if isinstance(source, str | os.PathLike):
            location = os.fsdecode(source)
            if not (isinstance(source, str) and "://" in source) and not os.path.isabs(location):
                # The receiver may have another working directory.
                location = os.path.join(os.getcwd(), location)
            archive._arguments = (location, mmap, threads, options)
        return archive

    def __reduce__(self) -> tuple[Any, ...]:
        self._opened()
        if self._arguments is None:
            raise ArgumentTypeError("only an archive that was opened from a path or a URL can be pickled")
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return type(self)._open, self._arguments, state

    @property
    def format(self) -> str:
        """The name of the file's format."""
        return self._format

    @property
    def attributes(self) -> dict[str, Any]:
        """What the file says about itself as a whole."""
        return self._opened().attributes()

    def close(self) -> None:
        """Closes the file. Arrays that were read stay valid, mapped ones included."""
        self._file = None

    def _opened(self) -> _zt.File:
        if self._file is None:
            raise ArgumentError("the file is closed")
        return self._file

    def __getitem__(self, name: str) -> Entry:
        if not isinstance(name, str):
            raise NoSuchEntryError(f"an entry's name is a string, not {name!r}")
        self._opened().require(name)
        return Entry(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self._names or (isinstance(name, str) and name.removeprefix("/") in self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<zt.Archive: {self._format}, {len(self)} {'entry' if len(self) == 1 else 'entries'}>"


class Entry:
    """An array that has not been read yet.

    Indexing has NumPy's meaning and reads as little as the format allows; `entry[...]` and
    `np.asarray(entry)` read all. Iterating gives the rows or frames in bounded memory. A quantized
    entry is read as it is packed, and `np.asarray(entry, "float32")` gives its values.
    """

    __module__ = "zt"
    __slots__ = ("_archive", "_name")

    def __init__(self, archive: Archive, name: str) -> None:
        self._archive = archive
        self._name = name

    @property
    def name(self) -> str:
        """The entry's name in its file."""
        return self._name

    @property
    def dtype(self) -> np.dtype[Any] | str:
        """The type of the elements, or a name such as "q4_0" for blocks, which are read as bytes."""
        return self._archive._opened().dtype(self._name)

    @property
    def shape(self) -> tuple[int, ...]:
        """The exact shape. If the headers do not give it, the file is scanned once."""
        return self._archive._opened().shape(self._name)

    @property
    def axes(self) -> tuple[str, ...] | None:
        """What each axis of a picture or a sound means, such as "frame" or "channel"; else None."""
        return self._archive._opened().axes(self._name)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def attributes(self) -> dict[str, Any]:
        """What is needed to interpret the array, such as `sample_rate`."""
        return self._archive._opened().entry_attributes(self._name)

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise ArgumentTypeError("an array with no axes has no length")
        return shape[0]

    def __getitem__(self, key: object) -> Any:
        file = self._archive._opened()
        if (view := file.view(self._name)) is not None:
            return _index(view, key)
        if _names_fields(key):
            return _index(file.read(self._name), key)
        selections, rest = _indexing.plan(key, self.shape)
        if rest is None:
            array = file.read(self._name, *selections)
            return array[()] if array.ndim == 0 and Ellipsis not in selections[0] else array
        if isinstance(self.dtype, str):
            raise UnsupportedError(f"{self.dtype} can be indexed by integers and slices, or one list")
        return _index(file.read(self._name, *selections), rest)

    def __iter__(self) -> Iterator[Any]:
        file, length = self._archive._opened(), len(self)
        if (view := file.view(self._name)) is not None:
            return iter(view)
        if isinstance(self.dtype, str):
            return (Entry.__getitem__(self, row) for row in range(length))
        return (row for part in file.parts(self._name) for row in part)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        file = self._archive._opened()
        if copy is False and file.view(self._name) is None:
            raise ArgumentError("only a raw entry of a mapped file can be had without a copy")
        if dtype is not None and file.is_quantized(self._name) and not self._is_stored_as(dtype):
            if copy is False:
                raise ArgumentError("a quantized entry cannot become its values without a copy")
            array = file.read_as(self._name, dtype if np.dtype(dtype).isnative else "float32")
        else:
            array = file.read(self._name)
        if dtype is not None and np.dtype(dtype) != array.dtype:
            if copy is False:
                raise ArgumentError(f"{array.dtype} cannot become {np.dtype(dtype)} without a copy")
            return array.astype(dtype)
        return array.copy() if copy and not array.flags.writeable else array

    def _is_stored_as(self, dtype: DTypeLike) -> bool:
        stored = self.dtype
        return bool(np.dtype(dtype) == (np.uint8 if isinstance(stored, str) else stored))

    def __repr__(self) -> str:
        # Printing an entry neither scans the file nor raises.
        try:
            content = f"{self.dtype} {self._archive._opened().stated_shape(self._name)}"
        except Error:
            content = "closed" if self._archive._file is None else "unreadable"
        return f"<zt.Entry {self._name!r} of {self._archive.format}: {content}>"


def _names_fields(key: object) -> bool:
    return isinstance(key, str) or (isinstance(key, list) and bool(key) and isinstance(key[0], str))


def _index(array: NDArray[Any], key: Any) -> Any:
    try:
        return array[key]
    except IndexError as error:
        raise OutOfRangeError(str(error)) from None
    except TypeError as error:
        raise ArgumentTypeError(str(error)) from None
    except (KeyError, OverflowError, ValueError) as error:
        raise ArgumentError(str(error)) from None
