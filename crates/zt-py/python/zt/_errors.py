"""The exceptions: each is a `zt.Error` and the built-in that a user would catch.

All can be made from one message, which is how pickle and torch's DataLoader rebuild them.
"""


class Error(Exception):
    """Any failure of zt.

    `kind` is "io", "unknown_format", "damaged", "unsupported", "limit_exceeded", "no_such_entry",
    "out_of_range" or "invalid_argument". `path`, `format` and `entry` say where, if that is known.
    """

    __module__ = "zt"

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
