"""Splits a NumPy index into what the file is asked for and what NumPy does to the result."""

import operator
from typing import Any

import numpy as np

from zt._errors import ArgumentError, IndexTypeError, OutOfRangeError

Key = tuple[Any, ...]

_LARGEST = 2**63 - 1


def plan(key: object, shape: tuple[int, ...]) -> tuple[list[Key], Key | None]:
    """Selections to apply in turn before reading, and the index to apply afterwards, if any."""
    items = [_normalise(item) for item in (key if isinstance(key, tuple) else (key,))]
    spare = len(shape) - sum(map(_axes_taken, items))
    if spare < 0:
        raise OutOfRangeError(f"too many indices for an array of {len(shape)} axes")
    if sum(item is Ellipsis for item in items) > 1:
        raise OutOfRangeError("an index can hold only one ellipsis")
    items = _resolve_masks(items, shape, spare)

    arrays = [item for item in items if isinstance(item, np.ndarray)]
    has_integers = any(isinstance(item, int) for item in items)
    is_one_list = len(arrays) == 1 and arrays[0].ndim == 1 and not has_integers
    if (is_one_list or not arrays) and all(item is not None for item in items):
        return [tuple(item.tolist() if isinstance(item, np.ndarray) else item for item in items)], None

    # Each axis is cut down to the positions that occur, and NumPy pairs them up and orders the axes.
    selections: list[Key] = []
    rest: list[Any] = []
    axis = 0
    for item in items:
        before = (slice(None),) * axis
        if item is Ellipsis or _axes_taken(item) == 0:
            rest.append(item)
        elif isinstance(item, slice):
            selections.append((*before, item))
            rest.append(slice(None))
        else:
            positions, places = np.unique(item, return_inverse=True)
            selections.append((*before, positions.tolist()))
            rest.append(places.reshape(np.shape(item)))
        axis += spare if item is Ellipsis else _axes_taken(item)
    return selections, tuple(rest)


def _clamp(value: Any) -> int:
    return max(-_LARGEST, min(operator.index(value), _LARGEST))


def _normalise(item: Any) -> Any:
    """None, Ellipsis, an int, a slice of ints, or an array of bool or int64."""
    if item is None or item is Ellipsis:
        return item
    try:
        if isinstance(item, slice):
            bounds = [
                None if bound is None else _clamp(bound) for bound in (item.start, item.stop, item.step)
            ]
            return slice(*bounds)
        if isinstance(item, int) and not isinstance(item, bool):
            return _clamp(item)
        array = np.asarray(item)
        if array.dtype == bool:
            return array
        if array.ndim == 0:
            return _clamp(item)
    except TypeError:
        pass
    except ValueError as error:
        raise ArgumentError(f"the index is not an array: {error}") from None
    else:
        if array.dtype.kind in "iu" or (array.size == 0 and not isinstance(item, np.ndarray)):
            return array.astype(np.int64)
    raise IndexTypeError(f"an index is made of integers, slices, ... and arrays of int or bool, not {item!r}")


def _is_mask(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype == bool


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return item.ndim if _is_mask(item) else 1


def _resolve_masks(items: list[Any], shape: tuple[int, ...], spare: int) -> list[Any]:
    resolved: list[Any] = []
    axis = 0
    for item in items:
        taken = spare if item is Ellipsis else _axes_taken(item)
        if _is_mask(item) and taken > 0:
            if item.shape != shape[axis : axis + taken]:
                raise OutOfRangeError(f"a mask of shape {item.shape} does not fit axis {axis} of {shape}")
            resolved.extend(item.nonzero())
        else:
            resolved.append(item)
        axis += taken
    return resolved
