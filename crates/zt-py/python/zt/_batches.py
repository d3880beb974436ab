"""Many files as one array, and the files of a collection."""

from __future__ import annotations

import os
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from zt import _arrow, _zt
from zt._errors import ArgumentError, ArgumentTypeError
from zt._results import Batch
from zt._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from zt._options import BatchOptions, Size, SourceOptions


def load_batch(
    sources: Iterable[Source],
    resize: Size | Literal["auto"] | None = "auto",
    *,
    on_error: Literal["raise", "skip"] = "raise",
    threads: int | None = None,
    out: NDArray[Any] | None = None,
    **options: Unpack[BatchOptions],
) -> Batch:
    """Decodes files in parallel into one array, in the order given.

    `sources` may be a pyarrow column of files' bytes, or of paths. Pictures are "rgb" unless `color`
    says otherwise, and 224 by 224 unless `resize`, `crop` or `center_crop` does. `name="audio"` and
    `name="video"` give sound and clips, padded with zeros to the longest.

    The options are those of `load`, and `random_crop`, `random_flip` and `seed`. `crop`, `flip` and
    `seconds` also take a value for each source. `out` is an array to fill, with a row for each. With
    `on_error="skip"`, a bad file is left out and listed in the result's `errors`.
    """
    return _zt.load_batch(_checked(sources), out, threads, **batch_options(resize, on_error, options))


def batches(
    sources: Iterable[Source],
    size: int,
    *,
    resize: Size | Literal["auto"] | None = "auto",
    on_error: Literal["raise", "skip"] = "raise",
    threads: int | None = None,
    **options: Unpack[BatchOptions],
) -> Generator[Batch, None, None]:
    """Batches of `size` rows, as `load_batch` makes them, decoded ahead while the caller works.

    Each but the last is full although files are skipped, and positions count from the start of
    `sources`, which is advanced only on the caller's thread. Closing or dropping the generator
    stops its threads.
    """
    stream = _zt.Batches(_checked(sources), size, threads, **batch_options(resize, on_error, options))
    generator = _closing(stream)
    # This also runs at exit, while threads that read through fsspec can still take the GIL and end.
    weakref.finalize(generator, stream.close)
    return generator


def members(source: Source, **options: Unpack[SourceOptions]) -> Iterator[tuple[str, _zt.Member]]:
    """The name and the content of each file in a folder, a tar, a tar.gz or a zip, in stored order.

    A member is a source, and its `read()` gives its bytes. A tar may be a stream.
    """
    return _zt.Members(source, False, **options)


def samples(source: Source, **options: Unpack[SourceOptions]) -> Iterator[dict[str, Any]]:
    """Groups neighbouring members as WebDataset does: `{"__key__": "a/1", "jpg": ..., "cls": ...}`."""
    return _zt.Members(source, True, **options)


def check_on_error(on_error: str) -> None:
    if on_error not in ("raise", "skip"):
        raise ArgumentError(f'on_error must be "raise" or "skip", not {on_error!r}')


def batch_options(resize: object, on_error: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of the native calls."""
    check_on_error(on_error)
    if isinstance(resize, str) and resize == "auto":
        if isinstance(name := options.get("name"), str):
            has_pictures = name.partition(".")[0] in ("image", "video")
        else:
            has_pictures = options.get("rate") is None and not options.get("mono")
        has_size = options.get("crop") is not None or options.get("center_crop") is not None
        resize = (224, 224) if has_pictures and not has_size else None
    return {**options, "resize": resize, "on_error": on_error}


def _checked(sources: Iterable[Source]) -> Iterable[Source]:
    if _arrow.is_column(sources):
        return _arrow.cells(sources)
    is_one = isinstance(sources, str | os.PathLike | bytes | bytearray | memoryview)
    if is_one or hasattr(sources, "read") or not isinstance(sources, Iterable):
        raise ArgumentTypeError(f"sources must be a list of sources, not {type(sources).__name__}")
    return sources


def _closing(stream: _zt.Batches) -> Generator[Batch, None, None]:
    try:
        yield from stream
    finally:
        stream.close()
