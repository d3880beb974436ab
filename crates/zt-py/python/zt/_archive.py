"""An open file and its lazy arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from zt import _indexing, _zt
from zt._errors import ArgumentError, ArgumentTypeError, NoSuchEntryError, OutOfRangeError, UnsupportedError


class Archive(Mapping[str, "Entry"]):
    """A file from `zt.open`: a mapping from names to lazy entries, in the file's order.

    It may be shared by threads and by forked processes.
    """

    __module__ = "zt"
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, file: _zt.File) -> None:
        self._file: _zt.File | None = file
        self._format = file.format
        self._names = dict.fromkeys(file.names())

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
        return name in self._names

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
    `np.asarray(entry)` read all. Iterating gives the rows or frames in constant memory.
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
            return (self[row] for row in range(length))
        return (row for batch in file.batches(self._name) for row in batch)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        file = self._archive._opened()
        if copy is False and file.view(self._name) is None:
            raise ArgumentError("only a raw entry of a mapped file can be had without a copy")
        array = file.read(self._name)
        if dtype is not None and np.dtype(dtype) != array.dtype:
            if copy is False:
                raise ArgumentError(f"{array.dtype} cannot become {np.dtype(dtype)} without a copy")
            return array.astype(dtype)
        return array.copy() if copy and not array.flags.writeable else array

    def __repr__(self) -> str:
        return f"<zt.Entry {self._name!r} of {self._archive.format}>"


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
