"""Hub's names for formats, and the shapes that its users stored."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from zt import _zt
from zt._errors import ArgumentError, Error, UnknownFormatError
from zt._sources import Source, can_seek

STILLS = {*"bmp dib gif ico jpeg jpeg2000 pcx png ppm sgi tga tiff webp wmf xbm".split()}
AUDIO = {"flac", "mp3", "wav"}
VIDEO = {"avi", "mkv", "mp4"}
NAMES = {"apng", "dcm", "lz4", *STILLS, *AUDIO, *VIDEO}
ALIASES = {"jp2": "jpeg2000", "jpg": "jpeg", "tif": "tiff"}

_HUB_NAMES = {"apng": "png", "dicom": "dcm", "emf": "wmf", "pnm": "ppm"}
_COLORS = {1: "gray", 3: "rgb", 4: "rgba"}
_WIDE = {"int8", "int16", "int32", "uint32"}


def name_of(format: str) -> str:
    """What Hub calls one of zt's formats."""
    return _HUB_NAMES.get(format, format)


def detect(head: bytes) -> str:
    """Hub's name for the format of a file, from as little as its first 32 bytes."""
    # Without the rest of their header, these formats are taken only if the name agrees.
    for name in ("", ".dib", ".ico", ".pcx", ".ppm", ".xbm"):
        try:
            return name_of(_zt.detect(head, name))
        except Error:
            continue
    raise UnknownFormatError("the content is of no known format")


def narrow(array: NDArray[Any], compression: str) -> NDArray[Any]:
    """An array in the type that Pillow wrote it as. Pillow clipped integers, which is refused here."""
    if array.dtype == np.bool_ and compression in ("gif", "jpeg", "webp"):
        return array.astype(np.uint8) * np.uint8(255)
    is_grey = array.ndim < 3 or array.shape[2:] == (1,) or (compression == "apng" and array.ndim == 3)
    if compression not in ("apng", "png", "ppm") or array.dtype.name not in _WIDE or not is_grey:
        return array
    if not 0 <= int(array.min()) <= int(array.max()) <= 0xFFFF:
        raise ArgumentError(
            f"{compression} holds values from 0 to 65535; tiff and lz4 hold any {array.dtype}"
        )
    return array.astype(np.uint16)


def restore(array: NDArray[Any], dtype: DTypeLike | None) -> NDArray[Any]:
    """A picture in the type that Hub recorded for it, where its format has no such type."""
    wanted = array.dtype if dtype is None else np.dtype(dtype)
    if wanted == array.dtype or array.dtype.kind not in "iu":
        return array
    if wanted == np.uint8 and array.dtype == np.uint16 and array.ndim > 2 and array.shape[-1] > 1:
        # Pillow keeps the high byte of 16-bit colour.
        return np.asarray(array >> 8, np.uint8)
    if wanted == np.bool_ and (np.isin(array, (0, 255)).all() or np.isin(array, (0, 1)).all()):
        return array.astype(bool)
    if wanted.name in _WIDE and np.array_equal(widened := array.astype(wanted), array):
        return widened
    return array


class Sample:
    """A file as Hub sees it: one array, with palettes as indices."""

    def __init__(self, source: Source, compression: str | None) -> None:
        # The source is opened more than once, which a stream does not allow.
        is_stream = hasattr(source, "read") and not can_seek(source)
        self._source = cast(Any, source).read() if is_stream else source
        self._format: str | None = None
        try:
            self.file = self._open()
        except UnknownFormatError as unknown:
            # A buffer has no extension to tell the formats that lack a signature.
            self._format = compression or "tga"
            try:
                self.file = self._open()
            except Error:
                raise unknown from None
        self.compression = name_of(self.file.format)
        names = self.file.names()
        wanted = "audio" if compression in AUDIO else "video" if compression in VIDEO else "image"
        self._entry = wanted if wanted in names else None
        if compression == "apng" and self.compression == "png":
            self.compression = "apng"
        elif compression in AUDIO | VIDEO and self._entry is not None:
            # Hub names audio and video by their extension, which may mislead.
            self.compression = compression
        if self.compression not in NAMES - {"lz4"}:
            raise UnknownFormatError(f"the content is {self.compression}, not one of Hub's media formats")
        if self.compression == "gif":
            self.file = _zt.gif_indices(self._source)
        elif self.compression in STILLS | {"apng"}:
            self._prefer_indices()

    def _open(self, **options: Any) -> _zt.File:
        return _zt.File(self._source, format=self._format, **options)

    def _prefer_indices(self) -> None:
        try:
            # Pillow takes a palette of black and white for a picture of one bit.
            if self.file.dtype(self._entry) == np.bool_:
                return
            indexed = self._open(color="index")
            indexed.dtype(self._entry)
        except Error as error:
            if error.kind not in ("invalid_argument", "unsupported"):
                raise
        else:
            self.file = indexed

    def describe(self) -> tuple[tuple[int, ...], str]:
        """The shape and typestr of what `read` returns."""
        dtype = np.dtype(self.file.dtype(self._entry))
        shape = self.file.shape(self._entry)
        if self.compression in STILLS and len(shape) == 4:
            shape = (1, *shape[1:])
        return self._arrange(np.broadcast_to(np.zeros((), dtype), shape)).shape, dtype.str

    def read(self) -> NDArray[Any]:
        is_first_of_many = self.compression in STILLS and len(self.file.shape(self._entry)) == 4
        array = self.file.read(self._entry, (slice(1),) if is_first_of_many else ())
        return np.ascontiguousarray(self._arrange(array))

    def read_as(self, shape: Sequence[int], dtype: DTypeLike | None) -> NDArray[Any]:
        """A still of `shape`, which has the channels that were written or that Pillow saw."""
        stored = self.describe()[0]
        is_same_picture = len(shape) in (2, 3) and tuple(shape[:2]) == stored[:2]
        color = _COLORS.get(math.prod(shape[2:]))
        if is_same_picture and color and math.prod(shape) != math.prod(stored):
            if self.compression in ("gif", "ico", "webp") or self._has_palette():
                self.file = self._open(color=color)
        picture = self.read()
        if is_same_picture and len(shape) == picture.ndim == 3:
            picture = self._with_pillows_channels(picture, shape[2], dtype)
        try:
            return picture.reshape(shape)
        except ValueError:
            raise ArgumentError(f"a picture of shape {stored} cannot take the shape {shape}") from None

    def _with_pillows_channels(
        self, picture: NDArray[Any], channels: int, dtype: DTypeLike | None
    ) -> NDArray[Any]:
        stored = picture.shape[2]
        if self.compression == "png" and picture.dtype == np.uint16 and (stored, channels) == (2, 4):
            # Pillow has no mode for 16-bit grey with alpha, and reads it as 8-bit RGBA.
            return restore(picture[..., [0, 0, 0, 1]], np.uint8 if dtype is None else dtype)
        if self.compression == "tiff" and channels in (3, 4) and stored > channels:
            # Pillow drops the bands of no stated meaning, which come last.
            return np.ascontiguousarray(picture[..., :channels])
        return picture

    def _has_palette(self) -> bool:
        return self.file.entry_attributes(self._entry).get("color") == "index"

    def _arrange(self, array: NDArray[Any]) -> NDArray[Any]:
        """From zt's axes to Hub's. A still comes with at most one frame."""
        if self.compression in AUDIO | VIDEO:
            return array
        frames = array.reshape((1, *array.shape, 1)[:4]) if array.ndim < 4 else array
        is_gray = frames.shape[3] == 1
        if self.compression == "apng":
            return np.moveaxis(frames[..., 0], 0, 2) if is_gray else frames
        if self.compression == "dcm" and len(frames) == 1:
            return np.asarray(frames[0])
        pictures = frames[..., 0] if is_gray else frames
        return pictures if self.compression == "dcm" else np.asarray(pictures[0])
