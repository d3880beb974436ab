"""Reads torch tensors, bfloat16 and fp8 included. On the CPU they are the decoded memory, not a copy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from zt import _archive, _zt
from zt._errors import Error
from zt._sources import Source
from zt._tensors import to_tensor

try:
    import torch
except ImportError as error:
    raise ImportError("zt.torch needs PyTorch: pip install torch") from error

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from zt._options import ReadOptions

__all__ = ["load", "load_all", "open"]


def load(
    source: Source,
    name: str | None = None,
    *,
    device: torch.device | str | int | None = None,
    mmap: bool = False,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> torch.Tensor:
    """As `zt.load`, as a tensor on `device`. `dtype` may be one of torch's."""
    return to_tensor(_zt.load(source, name, mmap=mmap, threads=threads, **options), device)


def load_all(
    source: Source,
    *,
    device: torch.device | str | int | None = None,
    mmap: bool = False,
    threads: int | None = None,
    skip_unreadable: bool = False,
    **options: Unpack[ReadOptions],
) -> dict[str, torch.Tensor]:
    """As `zt.load_all`, as tensors on `device`. `skip_unreadable` also skips types that torch lacks."""
    arrays = _zt.load_all(source, mmap=mmap, threads=threads, skip_unreadable=skip_unreadable, **options)
    tensors = {}
    for name in list(arrays):
        try:
            # Each array is freed as soon as it is on another device.
            tensors[name] = to_tensor(arrays.pop(name), device)
        except Error as error:
            if not skip_unreadable:
                raise type(error)(f'entry "{name}": {error}') from None
    return tensors


def open(
    source: Source,
    mmap: bool = False,
    threads: int | None = None,
    *,
    device: torch.device | str | int | None = None,
    **options: Unpack[ReadOptions],
) -> _archive.Archive:
    """As `zt.open`, with entries whose indexing and iteration give tensors on `device`."""
    archive = _Archive._open(source, mmap, threads, options)
    archive.device = device
    return archive


class _Archive(_archive.Archive):
    device: Any = None

    def __getitem__(self, name: str) -> _Entry:
        return _Entry(self, super().__getitem__(name).name)


class _Entry(_archive.Entry):
    __slots__ = ()
    _archive: _Archive

    def __getitem__(self, key: object) -> torch.Tensor:
        return to_tensor(super().__getitem__(key), self._archive.device)

    def __iter__(self) -> Iterator[torch.Tensor]:
        return (to_tensor(row, self._archive.device) for row in super().__iter__())
