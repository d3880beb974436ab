"""The warning, and the exceptions: each is a `zt.Error` and the built-in that a user would catch.

All can be made from one message, which is how pickle and torch's DataLoader rebuild them.
"""

import sys
import warnings


class Error(Exception):
    """Any failure of zt.

    `kind` is "io", "unknown_format", "damaged", "unsupported", "limit_exceeded", "no_such_entry",
    "out_of_range" or "invalid_argument". `path`, `format` and `entry` say where, if that is known.
    """

    kind: str = "invalid_argument"
    path: str | None = None
    format: str | None = None
    entry: str | None = None


class IoError(Error, OSError):
    kind = "io"


class NotFoundError(IoError, FileNotFoundError):
    pass


class AccessError(IoError, PermissionError):
    pass


class IsAFolderError(IoError, IsADirectoryError):
    pass


class NotAFolderError(IoError, NotADirectoryError):
    pass


class TimedOutError(IoError, TimeoutError):
    pass


class UnknownFormatError(Error, ValueError):
    kind = "unknown_format"


class DamagedError(Error, ValueError):
    kind = "damaged"


class UnsupportedError(Error, ValueError):
    kind = "unsupported"


class LimitError(Error, ValueError):
    kind = "limit_exceeded"


class OutOfMemoryError(LimitError, MemoryError):
    pass


class NoSuchEntryError(Error, KeyError, ValueError):
    """A name that is not there, or none where one is needed."""

    kind = "no_such_entry"

    def __str__(self) -> str:
        # KeyError would print the message in quotes.
        return Exception.__str__(self)


class OutOfRangeError(Error, IndexError):
    kind = "out_of_range"


class ArgumentError(Error, ValueError):
    pass


class ArgumentTypeError(Error, TypeError):
    pass


class IndexTypeError(ArgumentTypeError, IndexError):
    """NumPy raises IndexError for an index of the wrong type, and sequences TypeError."""


class DamageWarning(UserWarning):
    """A read went on past damage: the file stops short, or `salvage` left out or made up values."""

    path: str | None = None


# Tracebacks and pickles then name each class as it is exported.
for _class in list(globals().values()):
    if isinstance(_class, type):
        _class.__module__ = "zt"


def warn(warning: Warning) -> None:
    """Issues a warning from the line that called into zt, however deep the call has gone."""
    frame, level = sys._getframe(), 1
    while frame.f_back and _is_ours(frame.f_globals):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def _is_ours(names: dict[str, object]) -> bool:
    return names.get("__package__") == "zt" or names.get("__name__") == "contextlib"
