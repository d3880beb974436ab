"""Arrow columns as sources, without importing pyarrow."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from zt._errors import ArgumentError
from zt._sources import Source
from zt._zt import Prepared


def is_column(sources: object) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(sources, arrow.Array | arrow.ChunkedArray)


def _files(chunk: Any) -> Any:
    """Hugging Face's datasets store a file as a struct of its `bytes` and its `path`."""
    if not sys.modules["pyarrow"].types.is_struct(chunk.type):
        return chunk
    if (index := chunk.type.get_field_index("bytes")) < 0:
        raise ArgumentError(f"a column of {chunk.type} has no field named bytes")
    return chunk.flatten()[index]


def cells(column: Any) -> Iterator[Source]:
    """Binary values are files, which stay where they are. Strings are paths or URLs."""
    for chunk in map(_files, getattr(column, "chunks", [column])):
        offset_type = {"binary": np.int32, "large_binary": np.int64}.get(str(chunk.type))
        if offset_type is None or len(chunk) == 0:
            yield from (Prepared.null() if value is None else value for value in chunk.to_pylist())
            continue
        # Arrow's "variable-size binary layout". A slice shares its parent's buffers.
        _, offset_buffer, data_buffer = chunk.buffers()
        offsets = np.frombuffer(offset_buffer, offset_type, chunk.offset + len(chunk) + 1)[chunk.offset :]
        data = np.frombuffer(data_buffer or b"", np.uint8)
        for (start, end), is_null in zip(
            pairwise(offsets.tolist()), chunk.is_null().to_pylist(), strict=True
        ):
            yield Prepared.null() if is_null else Prepared.cell(data, start, end)
