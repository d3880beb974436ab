"""What a Ray task does: from sources to Arrow tables of decoded rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
from ray.data.extensions import ArrowPythonObjectArray, ArrowTensorArray, ArrowVariableShapedTensorArray

from zt import _arrow, _batches, _zt
from zt._errors import ArgumentError, DamageWarning, Error, NoSuchEntryError, warn
from zt._ray_files import open_file
from zt._reading import report_on
from zt._sources import Source

# How many decoded bytes, or rows of a tensor column, a task gathers before it hands them to Ray.
_BLOCK_BYTES = 32 << 20
_BLOCK_ROWS = 128

_SOURCE_OPTIONS = {"headers", "retries", "storage_options", "timeout"}

# What identifies a row, and its source or the reason that it has none.
_Item = tuple[Any, Source | Error]


@dataclass
class Decoder:
    name: str | None
    mode: str
    on_error: str
    tensor: bool
    threads: int | None
    options: dict[str, Any]

    def check(self) -> None:
        """Raises now what would otherwise be raised on another machine."""
        _batches.check_on_error(self.on_error)
        if self.mode not in ("load", "probe", "verify"):
            raise ArgumentError(f'mode must be "load", "probe" or "verify", not {self.mode!r}')
        if not self.tensor:
            return _zt.check_options(self.threads, **self.options)
        if self.mode != "load":
            raise ArgumentError('a tensor column needs the mode "load"')
        if self.options.get("seed") is not None:
            raise ArgumentError("rows have no fixed positions in Ray, so a seed cannot fix their crops")
        self._load_batch([])

    def blocks(self, items: Iterable[_Item]) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        """The identities of some rows, and their decoded columns."""
        return self._tensor_blocks(iter(items)) if self.tensor else self._object_blocks(items)

    def _load_batch(self, sources: list[Source]) -> Any:
        return _batches.load_batch(
            sources,
            on_error="skip" if self.on_error == "skip" else "raise",
            threads=self.threads,
            name=self.name,
            **self.options,
        )

    def _tensor_blocks(self, items: Iterator[_Item]) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        while block := list(islice(items, _BLOCK_ROWS)):
            failures = [source for _, source in block if isinstance(source, Error)]
            if failures and self.on_error == "raise":
                raise failures[0]
            opened = [(row, source) for row, source in block if not isinstance(source, Error)]
            batch = self._load_batch([source for _, source in opened])
            # A tensor column has no place for a failure, so Ray's log gets it.
            for error in [*failures, *(error for _, error in batch.errors)]:
                warn((DamageWarning if error.kind == "damaged" else UserWarning)(f"skipped {error}"))
            for _, warning in batch.warnings:
                warn(warning)
            if not batch.indices:
                continue
            if batch.lengths is None or self.options.get("frames"):
                array = ArrowTensorArray.from_numpy(batch.array)
            else:
                # Padding would depend on which rows happen to share a block.
                rows = [row[:length] for row, length in zip(batch.array, batch.lengths, strict=True)]
                array = ArrowVariableShapedTensorArray.from_numpy(rows)
            yield [opened[index][0] for index in batch.indices], {"array": array}

    def _object_blocks(self, items: Iterable[_Item]) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        rows: list[dict[str, Any]] = []
        size = 0
        for identity, source in items:
            rows.append({"identity": identity, **self._read_row(source)})
            size += getattr(rows[-1]["array"], "nbytes", 0)
            if size >= _BLOCK_BYTES:
                yield self._object_columns(rows)
                rows, size = [], 0
        if rows:
            yield self._object_columns(rows)

    def _read_row(self, source: Source | Error) -> dict[str, Any]:
        row: dict[str, Any] = {"format": None, "array": None, "error": None, "info": None}
        try:
            if isinstance(source, Error):
                raise source
            file = _zt.File(source, False, self.threads, **self.options)
            row["format"] = file.format
            if self.mode == "load":
                row["array"] = file.read(self.name)
            else:
                row["info"] = file.info() if self.mode == "probe" else report_on(file)
        except Error as error:
            if self.on_error == "raise":
                raise
            row.update(format=row["format"] or error.format, error=str(error))
        return row

    def _object_columns(self, rows: list[dict[str, Any]]) -> tuple[list[Any], dict[str, Any]]:
        def texts(column: str) -> Any:
            return pa.array([row[column] for row in rows], pa.string())

        # Ray's tensor columns have one dtype and rank, and would cast arrays that differ.
        def objects(column: str) -> Any:
            return ArrowPythonObjectArray.from_objects([row[column] for row in rows])

        columns = {"format": texts("format"), "array": objects("array"), "error": texts("error")}
        if self.mode != "load":
            columns["info"] = objects("info")
        return [row["identity"] for row in rows], columns


@dataclass
class FileReader:
    decoder: Decoder
    stores: dict[str, Any]
    members: bool | str

    def read_blocks(self, listing: Any) -> Iterator[Any]:
        items = (item for file in listing.to_pylist() for item in self._items(**file))
        for rows, decoded in self.decoder.blocks(items):
            columns = {}
            for name in dict.fromkeys(name for row in rows for name in row):
                is_text = name in ("path", "member", "__key__")
                columns[name] = pa.array(
                    [row.get(name) for row in rows], pa.string() if is_text else pa.binary()
                )
            yield _table(columns, decoded)

    def _items(self, store: str, path: str, location: str) -> Iterator[_Item]:
        options = {
            name: value
            for name, value in self.decoder.options.items()
            if name in _SOURCE_OPTIONS or name.startswith("max_")
        }
        row: dict[str, Any] = {"path": path}
        if self.members:
            row["member" if self.members is True else "__key__"] = None
        try:
            source = open_file(self.stores, store, path, location)
            if isinstance(self.members, str):
                yield from (self._sample(path, parts) for parts in _batches.samples(source, **options))
            elif self.members:
                for name, member in _batches.members(source, **options):
                    yield {**row, "member": name}, member
            else:
                yield row, source
        except Error as error:
            yield row, error

    def _sample(self, path: str, parts: dict[str, Any]) -> _Item:
        key = parts.pop("__key__")
        lacking = NoSuchEntryError(f"{path}: the sample {key!r} has no {self.members} member")
        source = parts.pop(str(self.members), lacking)
        # A suffix must not replace a column of ours.
        others = {
            f".{name}" if name in ("path", "format", "array", "error", "info") else name: part
            for name, part in parts.items()
        }
        return {"path": path, "__key__": key, **{name: part.read() for name, part in others.items()}}, source


@dataclass
class ColumnReader:
    decoder: Decoder
    column: str

    def decode_blocks(self, table: Any) -> Iterator[Any]:
        if self.column not in table.column_names:
            raise ArgumentError(f"there is no column {self.column!r}; the columns are {table.column_names}")
        others = table.drop_columns(self.column)
        for positions, decoded in self.decoder.blocks(enumerate(_arrow.cells(table[self.column]))):
            kept = others.take(positions)
            yield _table(dict(zip(kept.column_names, kept.columns, strict=True)), decoded)


def _table(columns: dict[str, Any], decoded: dict[str, Any]) -> Any:
    if taken := sorted(columns.keys() & decoded.keys()):
        raise ArgumentError(f"the dataset has a column {taken[0]!r} already; rename it first")
    return pa.table({**columns, **decoded})
