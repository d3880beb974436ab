"""Saving and encoding."""

from __future__ import annotations

import os
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from zt import _tensors, _zt
from zt._archive import Archive, Entry
from zt._errors import ArgumentError, ArgumentTypeError, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from zt._options import EncodeOptions, SaveOptions

Data: TypeAlias = ArrayLike | Mapping[str, Any]

# A dict can hold itself.
_MAX_DEPTH = 100


def save(
    path: str | os.PathLike[str],
    array_or_dict: Data,
    *,
    threads: int | None = None,
    attributes: Mapping[str, Any] | None = None,
    append: bool = False,
    **options: Unpack[SaveOptions],
) -> None:
    """Saves an array, a torch tensor or a dict of them in the format that the extension names.

    The keys of nested dicts are joined with dots. The file is replaced only once the new one is
    complete. An open `Archive` or `Entry` is streamed, with its attributes. `attributes` adds
    metadata, where the format has room for it. `append=True` adds rows to an npy file, which is
    created if need be.

    Options: `format` (in place of the extension), `compress` (npz, zt, TIFF), `quality` (lossy
    formats), `level` (PNG, TIFF), `masks` (APNG), `rate` (sound), `fps` (movies and animations),
    `version` (zt), `max_shard_bytes` (safetensors), `chunks` (Zarr).
    """
    if append and (attributes or any(options.values())):
        raise ArgumentError("append takes no other options")
    if append and not (isinstance(path, str | os.PathLike) and os.fsdecode(path).lower().endswith(".npy")):
        raise ArgumentError(f"append needs the path of a .npy file, not {path!r}")
    with _prepared(array_or_dict) as data:
        if append:
            _zt.append(path, data)
        elif _stages_a_folder(path, options):
            with _deferred_termination():
                _zt.save(path, data, attributes, threads, **options)
        else:
            _zt.save(path, data, attributes, threads, **options)


def encode(
    array: Data,
    format: str,
    *,
    threads: int | None = None,
    attributes: Mapping[str, Any] | None = None,
    **options: Unpack[EncodeOptions],
) -> bytes:
    """Encodes in memory what `save` would write. `format` is a format's name or extension."""
    with _prepared(array) as data:
        return _zt.encode(data, attributes, threads, format=format, **options)


def _stages_a_folder(path: object, options: Mapping[str, Any]) -> bool:
    name = options.get("format") or (os.fsdecode(path) if isinstance(path, str | os.PathLike) else "")
    return options.get("max_shard_bytes") is not None or str(name).rstrip("/").lower().endswith("zarr")


@contextmanager
def _deferred_termination() -> Iterator[None]:
    """Lets a save remove its hidden folder before SIGTERM ends the process, if nobody else handles that."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    ):
        yield
        return
    is_terminated = False

    def stop(*_: object) -> None:
        nonlocal is_terminated
        is_terminated = True
        raise SystemExit(128 + signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if is_terminated:
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def _prepared(data: Any) -> Iterator[Any]:
    """What the native module writes. Afterwards come the warnings of the files that it read."""
    values = _flatten(data, "", 0) if isinstance(data, Mapping) else {"": data}
    if isinstance(data, Archive):
        yield data._opened()
    elif isinstance(data, Mapping):
        yield {name: _prepare_one(value) for name, value in values.items()}
    else:
        yield _prepare_one(data)
    files = {value._archive._opened() for value in values.values() if isinstance(value, Entry)}
    for file in files:
        file.issue_warnings()
    if len(values) > 1 and (groups := _tied(values, files)):
        listed = "; ".join(" and ".join(group) for group in groups)
        warn(UserWarning(f"tied weights are written once under each name: {listed}"))


def _flatten(data: Mapping[Any, Any], prefix: str, depth: int) -> dict[str, Any]:
    if depth > _MAX_DEPTH:
        raise ArgumentError(f"the dicts are nested more than {_MAX_DEPTH} deep")
    flat: dict[str, Any] = {}
    for key, value in data.items():
        # An optimizer's state numbers its parameters.
        if not isinstance(key, str) and not (depth and isinstance(key, int)):
            raise ArgumentTypeError(f"an array's name must be a string, not {key!r}")
        name = f"{prefix}{key}"
        leaves = _flatten(value, f"{name}.", depth + 1) if isinstance(value, Mapping) else {name: value}
        if taken := [name for name in leaves if name in flat]:
            raise ArgumentError(f"two arrays would be named {taken[0]!r}")
        flat.update(leaves)
    return flat


def _prepare_one(value: Any) -> Any:
    if isinstance(value, Entry):
        return value._archive._opened(), value.name
    if _tensors.is_tensor(value):
        return _tensors.to_array(value)
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise ArgumentTypeError("a masked array would lose its mask; save its data and mask")
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{type(value).__name__} cannot be seen as an array: {error}") from error


def _tied(values: Mapping[str, Any], files: set[_zt.File]) -> list[list[str]]:
    """Groups of names for tensors, or entries of a checkpoint, that are the very same elements."""
    first = {(file, name): group[0] for file in files for group in file.tied_names() for name in group}
    names = defaultdict(list)
    for name, value in values.items():
        if isinstance(value, Entry) and (key := (value._archive._opened(), value.name)) in first:
            names[key[0], first[key]].append(name)
        elif _tensors.is_tensor(value) and value.numel():
            names[_tensors.place_of(value)].append(name)
    return [group for group in names.values() if len(group) > 1]
