"""Rows for audio and video."""

from __future__ import annotations

from typing import Any

import numpy as np

from peers import data, real
from peers.arrays import load, on_two_threads
from peers.data import Maker
from peers.row import Row, Work, use


def torchcodec_audio(path: str) -> Any:
    return use("torchcodec.decoders").AudioDecoder(path).get_all_samples().data.T


def soundfile_audio(path: str) -> Any:
    return use("soundfile").read(path, dtype="float32")[0]


def sound(name: str, file: Maker, target: float | None = None, tolerance: float = 0) -> Row:
    peers: dict[str, Work] = {"soundfile": soundfile_audio, "torchcodec": torchcodec_audio}
    if name in ("AAC", "ALAC"):
        del peers["soundfile"]

    def three_minutes(samples: Any) -> Any:
        """FFmpeg keeps the padding at the end of AAC."""
        return samples[: len(samples) // 44_100 * 44_100] if name == "AAC" else samples

    return Row(f"{name}, 3 minutes", file, load, peers, target, decode=three_minutes, tolerance=tolerance)


def spaced(count: int) -> list[int]:
    return [round(index) for index in np.linspace(0, count - 1, 16)]


def ours_all(path: str, threads: int = 1) -> Any:
    return load(path, threads, max_decoded_bytes=1 << 40)


def ours_spaced(path: str) -> Any:
    video = use("zt").open(path, threads=1)["video"]
    return video[spaced(len(video))]


def torchcodec_video(path: str, every: bool) -> Any:
    video = use("torchcodec.decoders").VideoDecoder(path, dimension_order="NHWC", num_ffmpeg_threads=1)
    return video[:] if every else video.get_frames_at(spaced(len(video))).data


def decord_video(path: str, every: bool) -> Any:
    video = use("decord").VideoReader(path, num_threads=1)
    return video.get_batch(range(len(video)) if every else spaced(len(video))).asnumpy()


def ours_one_by_one(path: str) -> Any:
    video = use("zt").open(path, threads=1)["video"]
    return [video[index] for index in range(40)]


def frames(codec: str, file: Maker, every: bool, target: float) -> Row:
    peers: dict[str, Work] = {
        "torchcodec": lambda path: torchcodec_video(path, every),
        "decord": lambda path: decord_video(path, every),
    }
    if codec in ("HEVC", "AV1"):
        # decord seeks to the wrong frames in open groups of pictures, and has no AV1.
        del peers["decord"]
    # swscale's fast conversion to RGB truncates where ours rounds.
    title, ours = ("all 300 frames", ours_all) if every else ("16 spaced frames", ours_spaced)
    return Row(f"720p {codec}, {title}", file, ours, peers, target, tolerance=2)


ROWS = {
    "wav": sound("WAV", data.WAV, 3),
    "flac": sound("FLAC", data.FLAC, 2),
    "mp3": sound("MP3", data.MP3, 1.6, 1e-5),
    "vorbis": sound("Vorbis", data.VORBIS, 1.1, 1e-5),
    "opus": sound("Opus", data.OPUS, 1.1, 1e-3),
    "aac": sound("AAC", data.AAC, 1.1, 1e-2),
    "alac": sound("ALAC", data.ALAC, 1.1),
    "flac-speech": sound("FLAC speech", real.FLAC, 2),
    "mp3-speech": sound("MP3 speech", real.MP3, 1.6, 1e-5),
    "vorbis-speech": sound("Vorbis speech", real.VORBIS, 1.1, 1e-5),
    "opus-speech": sound("Opus speech", real.OPUS, 1.1, 1e-3),
    "h264-all": frames("H.264", data.CLIP, True, 1.4),
    "h264-spaced": frames("H.264", data.CLIP, False, 1.8),
    "h264-loop": Row(
        "720p H.264, 40 frames one by one",
        data.CLIP,
        ours_one_by_one,
        {"zt as one slice": lambda path: use("zt").open(path, threads=1)["video"][:40]},
        0.83,
    ),
    "hevc-spaced": frames("HEVC", data.HEVC, False, 1.4),
    "vp9-spaced": frames("VP9", data.VP9, False, 1.05),
    "av1-spaced": frames("AV1", data.AV1, False, 1.05),
    "threads-flac": on_two_threads("FLAC", data.FLAC),
    "threads-mp3": on_two_threads("MP3", data.MP3),
    "threads-h264": on_two_threads("720p H.264", data.CLIP, ours_all),
}
