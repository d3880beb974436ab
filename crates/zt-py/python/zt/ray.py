"""Reads files on a Ray cluster. Needs the `ray` extra: `pip install "zt-io[ray]"`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

try:
    import pyarrow as pa
    import pyarrow.fs
    import ray.data
except ImportError as error:
    raise ImportError('zt.ray needs Ray Data: pip install "zt-io[ray]"') from error

from zt._ray_blocks import ColumnReader, Decoder, FileReader
from zt._ray_files import as_list, list_files

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from zt._options import RayOptions

__all__ = ["decode", "read"]


def read(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    name: str | None = None,
    *,
    mode: Literal["load", "probe", "verify"] = "load",
    on_error: Literal["raise", "skip"] = "raise",
    members: bool | str = False,
    tensor: bool = False,
    filesystem: Any = None,
    threads: int | None = 1,
    override_num_blocks: int | None = None,
    **options: Unpack[RayOptions],
) -> ray.data.Dataset:
    """A lazy dataset with one row a file: `path`, `format`, `array` and `error`.

    `paths` are files, folders, URIs such as `s3://bucket/folder`, or HTTP URLs of files. A pyarrow
    or fsspec `filesystem` replaces the one that a URI implies. Folders are listed now, without
    their hidden files, and the workers read only the ranges that they need.

    `name` and `options` are those of `zt.load`. The modes "probe" and "verify" leave `array` None,
    and add a column `info` with what `zt.probe` or `zt.verify` returns. With `on_error="skip"`, a
    bad file is a row whose `error` is the message. `threads` is for each of Ray's tasks.

    With `members=True` the files are tar or zip shards, and each `member` is a row. With a suffix
    such as "jpg", a row is a WebDataset sample: that member decoded, and the others as bytes.

    With `tensor=True`, whole blocks are decoded as `zt.load_batch` does, and `array` is one of Ray's
    tensor columns. There is no `format` or `error` then: a skipped file goes to Ray's log.
    """
    decoder = Decoder(name, mode, on_error, tensor, threads, dict(options))
    decoder.check()
    if filesystem is not None and not isinstance(filesystem, pa.fs.FileSystem):
        filesystem = pa.fs.PyFileSystem(pa.fs.FSSpecHandler(filesystem))

    stores: dict[str, Any] = {}
    files = [file for path in as_list(paths) for file in list_files(path, filesystem, stores)]
    listing = ray.data.from_items(files, override_num_blocks=override_num_blocks)
    return _map(listing, FileReader(decoder, stores, members).read_blocks)


def decode(
    dataset: ray.data.Dataset,
    column: str,
    name: str | None = None,
    *,
    on_error: Literal["raise", "skip"] = "raise",
    tensor: bool = False,
    threads: int | None = 1,
    **options: Unpack[RayOptions],
) -> ray.data.Dataset:
    """Replaces a column of files' bytes, or of paths, with the columns that `read` would give.

    The bytes are read where Arrow has them. Of a struct, the field `bytes` is taken.
    """
    decoder = Decoder(name, "load", on_error, tensor, threads, dict(options))
    decoder.check()
    return _map(dataset, ColumnReader(decoder, column).decode_blocks)


def _map(dataset: ray.data.Dataset, blocks: Any) -> ray.data.Dataset:
    return dataset.map_batches(blocks, batch_format="pyarrow", batch_size=None)
