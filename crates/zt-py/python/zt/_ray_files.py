"""Lists files for Ray's workers, and opens them there."""

import io
import os
from typing import Any

import pyarrow as pa
import pyarrow.fs

from zt._errors import ArgumentError, ArgumentTypeError, IoError
from zt._sources import Source


def as_list(paths: Any) -> list[str]:
    try:
        return [os.fsdecode(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    except TypeError as error:
        raise ArgumentTypeError(f"paths must be a path or a list of paths: {error}") from None


def list_files(path: str, filesystem: Any, stores: dict[str, Any]) -> list[dict[str, str]]:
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
        # pyarrow lists with forward slashes, on Windows too. In a bucket a backslash is only a letter.
        store, location = "", os.path.abspath(location).replace(os.sep, "/")
    else:
        stores.setdefault(store, filesystem)

    found = [location]
    if filesystem.get_file_info(location).type == pa.fs.FileType.Directory:
        folder = location.strip("/")
        depth = len(folder.split("/")) if folder else 0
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


def open_file(stores: dict[str, Any], store: str, path: str, location: str) -> Source:
    """A file that `list_files` found. It is closed when the source is dropped."""
    if not store:
        return location
    try:
        return _NamedFile(stores[store].open_input_file(location), path)
    except OSError as error:
        raise IoError(f"{path}: {type(error).__name__}: {error}") from error


class _NamedFile(io.RawIOBase):
    """A pyarrow file with a name, for messages and for the formats that have no signature."""

    def __init__(self, file: Any, name: str) -> None:
        self.name = name
        self.read, self.seek, self.tell = file.read, file.seek, file.tell  # type: ignore[method-assign]

    def seekable(self) -> bool:
        return True
