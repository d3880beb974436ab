"""The keywords of the package's functions, for type checkers and editors. None means the default.

Each is a line here, and a row in `src/options.rs` or `src/batch.rs`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import DTypeLike, NDArray

# A list is as good as a tuple, so the lengths are checked only at run time.
Integers: TypeAlias = Sequence[int] | NDArray[Any]
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Window: TypeAlias = Sequence[float | None] | NDArray[Any]
Size: TypeAlias = int | Integers


class SourceOptions(TypedDict, total=False):
    """The limits, and how URLs are fetched."""

    max_decoded_bytes: int | None
    max_header_bytes: int | None
    max_entries: int | None
    max_depth: int | None
    max_pixels: int | None
    headers: Mapping[str, str] | None
    timeout: float | None
    retries: int | None
    storage_options: Mapping[str, Any] | None


class _DecodeOptions(SourceOptions, total=False):
    format: str | None
    salvage: bool | None
    names: str | Sequence[str] | None
    strip_prefix: bool | None
    dtype: DTypeLike | None
    orient: bool | None
    color: Literal["gray", "rgb", "rgba", "rgb16", "index"] | None
    filter: Literal["bilinear", "bicubic", "lanczos", "nearest"] | None
    draft: bool | None
    center_crop: Size | None
    normalize: Sequence[float | Numbers] | None
    channels_first: bool | None
    masks: bool | None
    frame: int | None
    frames: int | None
    fps: float | None
    rate: int | None
    mono: bool | None
    rescale: bool | None
    window: Numbers | Literal["stored"] | None


class ReadOptions(_DecodeOptions, total=False):
    """For one file."""

    crop: Integers | None
    resize: Size | None
    flip: bool | None
    seconds: Window | None
    series: bool | int | str | None


class BatchOptions(_DecodeOptions, total=False):
    """For many files. `crop`, `flip` and `seconds` have one value for all, or one for each."""

    crop: Integers | Sequence[Integers | None] | None
    flip: bool | Sequence[bool] | NDArray[Any] | None
    seconds: Window | Sequence[Window | None] | None
    name: str | None
    random_crop: Numbers | None
    random_flip: bool | None
    seed: int | None


class RayOptions(ReadOptions, total=False):
    """For the rows of a dataset. The random ones need a tensor column."""

    random_crop: Numbers | None
    random_flip: bool | None


class EncodeOptions(TypedDict, total=False):
    """For writing."""

    compress: bool | None
    quality: int | None
    level: int | None
    masks: bool | None
    rate: int | None
    fps: float | None
    version: Literal["2", "1.2"] | None
    affine: Sequence[Numbers] | NDArray[Any] | None
    max_shard_bytes: int | None
    chunks: Sequence[int] | None


class SaveOptions(EncodeOptions, total=False):
    """For writing to a path, whose extension names the format unless `format` does."""

    format: str | None
