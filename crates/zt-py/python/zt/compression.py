"""A drop-in for `hub.core.compression` of Activeloop Hub 2.7, which reads the buffers that it stored.

Arrays keep Hub's shapes: palette images are indices, a GIF or TIFF is its first frame, one grey
DICOM frame is `(H, W, 1)`, and a grey APNG is `(H, W, N)`.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from zt import _hub, _hub_media, _zt
from zt._errors import ArgumentError, Error
from zt._hub_errors import (
    CorruptedSampleError,
    NoEncoderError,
    SampleCompressionError,
    SampleDecompressionError,
    UnsupportedCompressionError,
    failing_as,
)
from zt._sources import Source, is_seekable, snapshot

__all__ = [
    "CorruptedSampleError",
    "SampleCompressionError",
    "SampleDecompressionError",
    "UnsupportedCompressionError",
    "compress_array",
    "compress_bytes",
    "compress_multiple",
    "decompress_array",
    "decompress_bytes",
    "decompress_multiple",
    "get_compression",
    "read_meta_from_compressed_file",
    "to_image",
    "verify_compressed_file",
]

# Hub's other modules import these, in spite of their names.
_open_video = _hub_media.open_video
_read_metadata_from_vstream = _hub_media.describe_video
_read_video_shape = _hub_media.read_video_shape
_decompress_video = _hub_media.read_frames
_read_timestamps = _hub_media.read_timestamps
_read_audio_meta = _hub_media.describe_audio

_Buffer = bytes | bytearray | memoryview
_Shape = tuple[int, ...]


def to_image(array: NDArray[Any]) -> Any:
    """The array as an image of Pillow, which only this function needs."""
    from PIL import Image

    return Image.fromarray(array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array)


def compress_bytes(buffer: _Buffer, compression: str | None) -> bytes:
    """Compresses bytes with "lz4", in the layout of numcodecs. No bytes give no bytes."""
    if not (data := snapshot(buffer)):
        return b""
    if compression != "lz4":
        raise SampleCompressionError(f"bytes are compressed with lz4, not {compression!r}")
    with failing_as(SampleCompressionError):
        return _zt.pack([np.frombuffer(data, np.uint8)], "lz4")


def decompress_bytes(buffer: _Buffer, compression: str | None) -> bytes:
    """Decompresses "lz4": a block in the layout of numcodecs, or frames."""
    if not (data := snapshot(buffer)):
        return b""
    if compression != "lz4":
        raise SampleDecompressionError(f"bytes are compressed with lz4, not {compression!r}")
    with failing_as(SampleDecompressionError):
        return _zt.decompress_lz4(data)


def compress_array(array: ArrayLike, compression: str | None) -> bytes:
    """Encodes an array as an image, as lz4, or for None as its bytes. An empty one gives no bytes.

    For "apng", three axes are a stack of masks `(H, W, N)`, and four are `(N, H, W, C)`.
    """
    array = np.asarray(array)
    if array.size == 0:
        return b""
    compression = _resolve(compression)
    if compression is None or compression == "lz4":
        return compress_multiple([array], compression)
    _refuse(compression, _hub.AUDIO | _hub.VIDEO, "arrays cannot be compressed as")
    if array.ndim not in ((3, 4) if compression == "apng" else (1, 2, 3)):
        raise SampleCompressionError(f"{compression} cannot hold an array of shape {array.shape}")
    # Pillow takes one axis for a column.
    picture = array[:, None] if array.ndim == 1 else array
    with failing_as(SampleCompressionError):
        masks = compression == "apng" and array.ndim == 3
        return _zt.encode(_hub.narrow(picture, compression), None, None, format=compression, masks=masks)


def decompress_array(
    buffer: Source,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    compression: str | None = None,
    start_idx: int | None = None,
    end_idx: int | None = None,
    step: int | None = None,
    reverse: bool = False,
) -> NDArray[Any]:
    """Decodes a buffer, or the file at a path.

    lz4 and uncompressed buffers need `shape` and `dtype`; a still image is reshaped to `shape`. Of a
    video the frames `start_idx:end_idx:step` are taken, and then reversed if `reverse` is set.
    """
    compression = _resolve(compression)
    if compression == "lz4" and (shape is None or dtype is None):
        raise ArgumentError("an lz4 buffer stores neither shape nor dtype; give both")
    is_buffer = isinstance(buffer, _Buffer)
    source = snapshot(buffer) if is_buffer or compression == "lz4" else buffer
    if compression in _hub.VIDEO and (source or shape is None or 0 not in shape):
        return _hub_media.read_frames(source, start_idx, end_idx, step, reverse)
    if shape is not None and 0 in shape and not (source and compression in _hub.AUDIO):
        return np.zeros(shape, dtype)
    if shape is not None and isinstance(source, bytes):
        fits = -1 in shape or len(source) == math.prod(shape) * np.dtype(dtype).itemsize
        is_raw = compression is None and fits and (isinstance(buffer, memoryview) or not _is_sample(source))
        if compression == "lz4" or is_raw:
            elements = _elements(source, dtype, compression)
            try:
                return elements.reshape(shape)
            except (OverflowError, ValueError) as error:
                raise SampleDecompressionError(str(error)) from None
    with failing_as(SampleDecompressionError):
        sample = _hub.Sample(source, compression)
        if sample.compression in _hub.VIDEO:
            return _hub_media.read_rows(sample.file, "video", slice(start_idx, end_idx, step), reverse)
        if sample.compression in _hub.STILLS:
            return _hub.restore(sample.read() if shape is None else sample.read_as(shape, dtype), dtype)
        is_masks = sample.compression == "apng" and len(sample.describe()[0]) == 3
        return (
            _hub.restore(sample.read(), dtype) if is_masks and np.dtype(dtype) != np.uint8 else sample.read()
        )


def compress_multiple(arrays: Sequence[ArrayLike], compression: str | None) -> bytes:
    """Packs arrays of one dtype into one buffer, which does not keep their shapes.

    With "lz4" or None their bytes are joined. With an image format they are laid side by side on one
    canvas, and need the same number of channels.
    """
    compression = _resolve(compression)
    parts = [np.asarray(array) for array in arrays]
    if parts:
        _refuse(compression, {"apng", *_hub.AUDIO, *_hub.VIDEO}, "several arrays cannot be packed as")
    if not (parts := [part for part in parts if part.size]):
        return b""
    if others := [part.dtype for part in parts if part.dtype != parts[0].dtype]:
        raise SampleCompressionError(f"{parts[0].dtype} and {others[0]} cannot share a buffer")
    if parts[0].dtype.hasobject:
        raise SampleCompressionError("an array of objects has no bytes to store")
    if compression is None:
        return b"".join(part.tobytes() for part in parts)
    if compression == "lz4":
        parts = [np.ascontiguousarray(part).reshape(-1).view(np.uint8) for part in parts]
    with failing_as(SampleCompressionError):
        return _zt.pack([_hub.narrow(part, compression) for part in parts], compression)


def decompress_multiple(
    buffer: _Buffer,
    shapes: Sequence[Sequence[int]],
    dtype: DTypeLike | None = None,
    compression: str | None = None,
) -> list[NDArray[Any]]:
    """Takes apart what `compress_multiple` packed. An image needs no `dtype` or `compression`.

    `shapes` may be those of only the first arrays.
    """
    compression, data = _resolve(compression), snapshot(buffer)
    if all(0 in shape for shape in shapes):
        return [np.zeros(shape, np.uint8 if dtype is None else dtype) for shape in shapes]
    if not data:
        return []
    if compression == "lz4" or (compression is None and dtype is not None and not _is_sample(data)):
        return _split(_elements(data, dtype, compression), shapes)
    with failing_as(SampleDecompressionError):
        arrays = _zt.unpack(data, _hub.Sample(data, compression).compression, _checked(shapes))
    return [_hub.restore(array, dtype) if array.size else array for array in arrays]


def verify_compressed_file(file: Source, compression: str) -> tuple[_Shape, str]:
    """Decodes all of a file, checks its checksums, and returns the array's shape and typestr."""
    expected = _resolve(compression)
    with failing_as(CorruptedSampleError):
        sample = _open_as(file, expected)
        sample.file.verify()
        return sample.describe()


def get_compression(header: _Buffer | None = None, path: str | os.PathLike[str] | None = None) -> str | None:
    """Names audio, video and DICOM by the extension of `path`, and the rest by a file's first bytes."""
    extension = str(path).rpartition(".")[2].lower() if path and "." in str(path) else None
    if extension in {"dcm", *_hub.AUDIO, *_hub.VIDEO}:
        return extension
    if header is None or not (head := snapshot(header)):
        return None
    with failing_as(SampleDecompressionError):
        name = _hub.detect(head)
    if name not in _hub.NAMES:
        raise SampleDecompressionError(f"the content is {name}, which is not one of Hub's compressions")
    return name


def read_meta_from_compressed_file(file: Source, compression: str | None = None) -> tuple[str, _Shape, str]:
    """The compression, shape and typestr of a file, without decoding it."""
    expected = _resolve(compression)
    with failing_as(CorruptedSampleError, unknown=None if expected else SampleDecompressionError):
        sample = _open_as(file, expected)
        return sample.compression, *sample.describe()


def _resolve(compression: str | None) -> str | None:
    if compression is None:
        return None
    name = compression.lower() if isinstance(compression, str) else ""
    if (name := _hub.ALIASES.get(name, name)) in _hub.NAMES:
        return name
    raise UnsupportedCompressionError(
        f"{compression!r} is not a compression; use None, {', '.join(sorted(_hub.NAMES))}"
    )


def _refuse(compression: str | None, refused: set[str], problem: str) -> None:
    if compression in refused:
        raise NoEncoderError(f"{problem} {compression}")


def _is_sample(buffer: bytes) -> bool:
    try:
        _hub.Sample(buffer, None).read()
    except Error:
        return False
    return True


def _checked(shapes: Sequence[Sequence[int]]) -> list[list[int]]:
    if any(not 0 <= length < 2**63 for shape in shapes for length in shape):
        raise SampleDecompressionError("a shape holds an impossible length")
    return [[int(length) for length in shape] for shape in shapes]


def _elements(buffer: bytes, dtype: DTypeLike | None, compression: str | None) -> NDArray[Any]:
    """The flat array whose bytes are `buffer`, once it is decompressed."""
    if dtype is None and compression == "lz4":
        raise ArgumentError("an lz4 buffer does not store its dtype; give one")
    dtype = np.dtype(dtype)
    if dtype.hasobject:
        raise SampleDecompressionError("no buffer holds an array of objects")
    if compression == "lz4":
        with failing_as(SampleDecompressionError):
            joined = _zt.File(buffer, format="lz4").read(None)
    else:
        joined = np.frombuffer(buffer, np.uint8).copy()
    if not dtype.itemsize or len(joined) % dtype.itemsize:
        raise SampleDecompressionError(f"{len(joined)} bytes are not a whole number of {dtype}")
    return joined.view(dtype)


def _split(elements: NDArray[Any], shapes: Sequence[Sequence[int]]) -> list[NDArray[Any]]:
    sizes = [math.prod(shape) for shape in _checked(shapes)]
    if sum(sizes) > len(elements):
        raise SampleDecompressionError(
            f"the shapes take {sum(sizes)} elements, but there are {len(elements)}"
        )
    *parts, _rest = np.split(elements, np.cumsum(sizes, dtype=np.int64))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _open_as(file: Any, compression: str | None) -> _hub.Sample:
    if is_seekable(file):
        file.seek(0)
    sample = _hub.Sample(file, compression)
    if compression not in (None, sample.compression):
        raise ArgumentError(f"the content is {sample.compression}, not {compression}")
    return sample
