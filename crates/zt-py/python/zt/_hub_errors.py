"""Hub's exceptions, and how zt's become them."""

from collections.abc import Iterator
from contextlib import contextmanager

from zt._errors import Error


class UnsupportedCompressionError(Error, ValueError):
    """The name is not that of a compression."""

    kind = "unsupported"


class SampleCompressionError(Error, ValueError):
    """The compression cannot hold the data."""


class SampleDecompressionError(Error, ValueError):
    """The buffer is damaged, or does not hold what the arguments say."""

    kind = "damaged"


class CorruptedSampleError(Error, ValueError):
    """The file is not a valid one of the compression named."""

    kind = "damaged"


class NoEncoderError(SampleCompressionError, NotImplementedError):
    kind = "unsupported"


# Tracebacks and pickles then name each class as it is exported.
for _class in (
    UnsupportedCompressionError,
    SampleCompressionError,
    SampleDecompressionError,
    CorruptedSampleError,
):
    _class.__module__ = "zt.compression"


@contextmanager
def failing_as(exception: type[Error], unknown: type[Error] | None = None) -> Iterator[None]:
    """Turns zt's errors into Hub's, except for those that Hub too raises as built-ins."""
    try:
        yield
    except Error as error:
        if isinstance(error, OSError | IndexError):
            raise
        translated = (unknown if unknown and error.kind == "unknown_format" else exception)(str(error))
        vars(translated).update(vars(error), kind=error.kind)
        raise translated from error
