"""Saving and encoding."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from zt import _zt
from zt._archive import Archive, Entry
from zt._errors import ArgumentError, ArgumentTypeError

Data: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


def save(
    path: str | os.PathLike[str],
    array_or_dict: Data,
    *,
    compress: bool = False,
    threads: int | None = None,
    attributes: Mapping[str, Any] | None = None,
    append: bool = False,
    **options: Any,
) -> None:
    """Saves an array or a dict of arrays in the format that the extension names.

    The file is replaced only once the new one is complete. An open `Archive` or `Entry` is
    streamed, with its attributes. `attributes` adds metadata, where the format has room for it.
    `append=True` adds rows to an npy file, which is created if need be.

    Options: `format` (in place of the extension), `compress` (npz, zt, TIFF), `quality` (JPEG, WebP,
    JPEG 2000), `level` (PNG, TIFF), `masks` (APNG), `rate` (WAV, FLAC), `version` (zt).
    """
    data = _prepare(array_or_dict)
    if append:
        if compress or attributes or options:
            raise ArgumentError("append takes no other options")
        if not isinstance(path, str | os.PathLike) or not os.fsdecode(path).lower().endswith(".npy"):
            raise ArgumentError(f"append needs the path of a .npy file, not {path!r}")
        if os.path.exists(path):
            return _zt.append(path, data)
    _zt.save(path, data, attributes, threads, compress=compress, **options)


def encode(
    array: Data,
    format: str,
    *,
    threads: int | None = None,
    attributes: Mapping[str, Any] | None = None,
    **options: Any,
) -> bytes:
    """Encodes in memory what `save` would write. `format` is a format's name or extension."""
    return _zt.encode(_prepare(array), attributes, threads, format=format, **options)


def _prepare(data: Any) -> Any:
    if isinstance(data, Archive):
        return data._opened()
    if isinstance(data, Mapping):
        return {name: _prepare_one(value) for name, value in data.items()}
    return _prepare_one(data)


def _prepare_one(value: Any) -> Any:
    if isinstance(value, Entry):
        return value._archive._opened(), value.name
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise ArgumentTypeError("a masked array would lose its mask; save its data and mask")
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{type(value).__name__} cannot be seen as an array: {error}") from error
