"""Reads files on a Ray cluster. Needs the `ray` extra: `pip install "zt-io[ray]"`."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from zt import _zt
from zt._errors import ArgumentError, ArgumentTypeError, Error, IoError
from zt._reading import check_on_error
from zt._results import EntryReport, Report
from zt._sources import Source

try:
    import pyarrow as pa
    import pyarrow.fs
    import ray.data
    from ray.data.extensions import ArrowPythonObjectArray
except ImportError as error:
    raise ImportError('zt.ray needs Ray Data: pip install "zt-io[ray]"') from error

__all__ = ["read"]

# How many decoded bytes a task gathers before it hands them to Ray.
_BLOCK_BYTES = 32 << 20


def read(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    name: str | None = None,
    *,
    mode: Literal["load", "probe", "verify"] = "load",
    on_error: Literal["raise", "skip"] = "raise",
    filesystem: Any = None,
    threads: int | None = 1,
    override_num_blocks: int | None = None,
    **options: Any,
) -> ray.data.Dataset:
    """A lazy dataset with one row a file: `path`, `format`, `array` and `error`.

    `paths` are files, folders, URIs such as `s3://bucket/folder`, or HTTP URLs of files. A pyarrow
    or fsspec `filesystem` replaces the one that a URI implies. Folders are listed now, without
    their hidden files, and the workers read only the ranges that they need.

    `name` and `options` are those of `zt.load`. The modes "probe" and "verify" leave `array` None,
    and add a column `info` with what `zt.probe` or `zt.verify` returns. With `on_error="skip"`, a
    bad file is a row whose `error` is the message. `threads` is for each of Ray's tasks.
    """
    check_on_error(on_error)
    if mode not in ("load", "probe", "verify"):
        raise ArgumentError(f'mode must be "load", "probe" or "verify", not {mode!r}')
    _zt.check_options(threads, **options)
    if filesystem is not None and not isinstance(filesystem, pa.fs.FileSystem):
        filesystem = pa.fs.PyFileSystem(pa.fs.FSSpecHandler(filesystem))

    stores: dict[str, Any] = {}
    files = [file for path in _as_list(paths) for file in _list_files(path, filesystem, stores)]
    reader = _Reader(stores, name, mode, on_error, threads, options)
    listing = ray.data.from_items(files, override_num_blocks=override_num_blocks)
    return listing.map_batches(reader.read_blocks, batch_format="pyarrow", batch_size=None)


def _as_list(paths: Any) -> list[str]:
    try:
        return [os.fsdecode(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    except TypeError as error:
        raise ArgumentTypeError(f"paths must be a path or a list of paths: {error}") from None


def _list_files(path: str, filesystem: Any, stores: dict[str, Any]) -> list[dict[str, str]]:
    """The files at `path`. Their `store` is a key of `stores`, or empty where zt opens them itself."""
    scheme, separator, rest = path.partition("://")
    if filesystem is None and scheme.lower() in ("http", "https") and separator:
        return [{"store": "", "path": path, "location": path}]
    store = f"{scheme}://{rest.partition('/')[0]}?{rest.partition('?')[2]}" if separator else "given"
    if filesystem is not None:
        location = rest if separator else path
    elif separator:
        filesystem, location = _resolve(path)
    else:
        filesystem, location = pa.fs.LocalFileSystem(), path
    if isinstance(filesystem, pa.fs.LocalFileSystem):
        # A worker has another working directory, and shards are found only beside a real path.
        store, location = "", os.path.abspath(location)
    else:
        stores.setdefault(store, filesystem)

    found = [location]
    if filesystem.get_file_info(location).type == pa.fs.FileType.Directory:
        depth = len(location.strip("/").split("/")) if location.strip("/") else 0
        found = sorted(
            item.path
            for item in filesystem.get_file_info(pa.fs.FileSelector(location, recursive=True))
            if item.is_file
            and not any(part.startswith(".") for part in item.path.strip("/").split("/")[depth:])
        )
    prefix = f"{scheme}://" if separator and store else ""
    return [{"store": store, "path": prefix + file, "location": file} for file in found]


def _resolve(uri: str) -> tuple[Any, str]:
    """pyarrow's filesystem for a URI, or else fsspec's."""
    try:
        filesystem, location = pa.fs.FileSystem.from_uri(uri)
    except ValueError:
        try:
            import fsspec

            wrapped, location = fsspec.url_to_fs(uri)
        except (ImportError, ValueError) as error:
            raise ArgumentError(f"no filesystem reads {uri.partition('?')[0]}: {error}") from error
        filesystem = pa.fs.PyFileSystem(pa.fs.FSSpecHandler(wrapped))
    return filesystem, location


class _NamedFile(io.RawIOBase):
    """A pyarrow file with a name, for messages and for the formats that have no signature."""

    def __init__(self, file: Any, name: str) -> None:
        self.name = name
        self.read, self.seek, self.tell = file.read, file.seek, file.tell  # type: ignore[method-assign]

    def seekable(self) -> bool:
        return True


@dataclass
class _Reader:
    stores: dict[str, Any]
    name: str | None
    mode: str
    on_error: str
    threads: int | None
    options: dict[str, Any]

    def read_blocks(self, listing: Any) -> Iterator[Any]:
        rows: list[dict[str, Any]] = []
        size = 0
        for file in listing.to_pylist():
            rows.append(self._read_row(**file))
            size += getattr(rows[-1]["array"], "nbytes", 0)
            if size >= _BLOCK_BYTES:
                yield self._table(rows)
                rows, size = [], 0
        if rows:
            yield self._table(rows)

    def _read_row(self, store: str, path: str, location: str) -> dict[str, Any]:
        row: dict[str, Any] = {"path": path, "format": None, "array": None, "error": None, "info": None}
        try:
            with self._source(store, path, location) as source:
                file = _zt.File(source, False, self.threads, **self.options)
                row["format"] = file.format
                if self.mode == "load":
                    row["array"] = file.read(self.name)
                elif self.mode == "probe":
                    row["info"] = file.info()
                else:
                    row["info"] = Report(file.format, [EntryReport(*found) for found in file.verify()])
        except Error as error:
            if self.on_error == "raise":
                raise
            row.update(format=row["format"] or error.format, error=str(error))
        return row

    @contextmanager
    def _source(self, store: str, path: str, location: str) -> Iterator[Source]:
        if not store:
            yield location
            return
        try:
            file = self.stores[store].open_input_file(location)
        except OSError as error:
            raise IoError(f"{path}: {type(error).__name__}: {error}") from error
        with file:
            yield _NamedFile(file, path)

    def _table(self, rows: list[dict[str, Any]]) -> Any:
        def texts(column: str) -> Any:
            return pa.array([row[column] for row in rows], pa.string())

        # Ray's tensor columns have one dtype and rank, and would cast arrays that differ.
        def objects(column: str) -> Any:
            return ArrowPythonObjectArray.from_objects([row[column] for row in rows])

        columns = {"path": texts("path"), "format": texts("format"), "array": objects("array")}
        columns["error"] = texts("error")
        if self.mode != "load":
            columns["info"] = objects("info")
        return pa.table(columns)
