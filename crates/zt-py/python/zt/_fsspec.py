"""Opens the URLs of fsspec's filesystems, such as `s3://`, `gs://` and `hf://`."""

import posixpath
import weakref
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from zt._errors import UnsupportedError
from zt._sources import FileObject, handle_lock, keeps_files_apart

# How far a small read fetches ahead. Some filesystems would fetch 50 MB to give a header.
_BLOCK_BYTES = 1 << 20


class Store:
    """A file of a filesystem, and those beside it."""

    def __init__(self, url: str, storage_options: Mapping[str, Any] | None) -> None:
        try:
            import fsspec
        except ImportError as error:
            raise UnsupportedError("this URL is read by fsspec: pip install fsspec") from error
        for link in url.split("::"):
            try:
                fsspec.get_filesystem_class(link.partition("://")[0])
            except (ImportError, ValueError) as error:
                # The last link of a chain may be a local path.
                if "://" in link:
                    raise UnsupportedError(f"fsspec cannot read this URL: {error}") from error
        self._filesystem, self._path = fsspec.url_to_fs(url, **(storage_options or {}))

    def open(self, sibling: str | None) -> FileObject:
        path = self._path if sibling is None else posixpath.join(posixpath.dirname(self._path), sibling)
        return _File(self._filesystem, path)


class _File(FileObject):
    def __init__(self, filesystem: Any, path: str) -> None:
        self._filesystem, self._path = filesystem, path
        self._fetches_in_parallel = keeps_files_apart(filesystem)
        # Opening may move a handle that another file is reading from.
        with nullcontext() if self._fetches_in_parallel else handle_lock():
            file = filesystem.open(path, "rb", block_size=_BLOCK_BYTES)
        weakref.finalize(self, file.close)
        super().__init__(file)

    def read_at(self, offset: int, size: int) -> Any:
        if self._fetches_in_parallel and size >= _BLOCK_BYTES:
            return self._filesystem.cat_file(self._path, start=offset, end=offset + size)
        return super().read_at(offset, size)
