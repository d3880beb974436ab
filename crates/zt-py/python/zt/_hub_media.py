"""Video and audio as Hub describes them, in the terms of PyAV."""

import re
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from zt import _zt
from zt._errors import OutOfRangeError
from zt._hub_errors import SampleDecompressionError, failing_as
from zt._sources import Source

# To stream one video out of a remote chunk, Hub names its bytes in FFmpeg's `subfile` protocol.
_SUBFILE = re.compile(r"subfile,,start,(\d{1,19}),end,(\d{1,19}),,:(.+)", re.DOTALL)

# What FFmpeg's decoders give for each stored type. Its lossy decoders give planes of floats.
_SAMPLE_FORMATS = {
    **dict.fromkeys(["int8", "uint8"], "u8"),
    **dict.fromkeys(["int12", "int16", "alaw", "mulaw"], "s16"),
    **dict.fromkeys(["int20", "int24", "int32"], "s32"),
    "int64": "s64",
    "float32": "flt",
    "float64": "dbl",
}


def _open_with(source: Source, medium: str) -> _zt.File:
    """A file that has "video" or "audio". Hub raises an IndexError for one that has not."""
    if isinstance(source, str) and (subfile := _SUBFILE.fullmatch(source)):
        source = _zt.Prepared.part(subfile[3], int(subfile[1]), int(subfile[2]))
    file = _zt.File(source)
    if medium not in file.names():
        raise OutOfRangeError(f"the {file.format} file has no {medium}")
    return file


@failing_as(SampleDecompressionError)
def open_video(file: Source) -> tuple[_zt.File, str]:
    """Two handles for `describe_video`, in place of PyAV's container and stream."""
    return _open_with(file, "video"), "video"


@failing_as(SampleDecompressionError)
def read_frames(
    file: Source, start: int | None, stop: int | None, step: int | None, reverse: bool
) -> NDArray[Any]:
    return read_rows(_open_with(file, "video"), "video", slice(start, stop, step), reverse)


@failing_as(SampleDecompressionError)
def read_timestamps(
    file: Source, start: int | None, stop: int | None, step: int | None, reverse: bool
) -> NDArray[Any]:
    return read_rows(_open_with(file, "video"), "timestamps", slice(start, stop, step), reverse).astype("f4")


def read_rows(file: _zt.File, name: str, rows: slice, reverse: bool) -> NDArray[Any]:
    return file.read(name, (rows,), (slice(None, None, -1 if reverse else 1),))


def read_video_shape(file: Source) -> tuple[int, ...]:
    return describe_video(*open_video(file))[0]


@failing_as(SampleDecompressionError)
def describe_video(file: _zt.File, name: str) -> tuple[tuple[int, ...], int, float, float]:
    """The shape, the duration in ticks, the frames a second, and the seconds of a tick."""
    shape, attributes = file.shape(name), file.entry_attributes(name)
    fps = attributes.get("fps")
    if fps is None:
        times = file.read("timestamps")
        fps = (len(times) - 1) / float(times[-1] - times[0]) if len(times) and times[-1] > times[0] else 0.0
    seconds = attributes.get("duration") or file.attributes().get("duration") or (fps and shape[0] / fps)
    tick = float(Fraction(attributes["time_base"]))
    return shape, round(seconds / tick), fps, tick


@failing_as(SampleDecompressionError)
def describe_audio(source: Source) -> dict[str, Any]:
    file = _open_with(source, "audio")
    (samples, channels), attributes = file.shape("audio"), file.entry_attributes("audio")
    sample_format = _SAMPLE_FORMATS.get(attributes.get("sample_format", ""), "fltp")
    return {
        "duration": samples,
        "time_base": 1 / attributes["sample_rate"],
        "sample_rate": attributes["sample_rate"],
        "frame_size": attributes.get("frame_size", 0),
        "nchannels": channels,
        "sample_format": "s16" if (attributes["codec"], sample_format) == ("flac", "u8") else sample_format,
    }
