"""PyAV reads the movies that zt writes."""

import sys
from fractions import Fraction

import av
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="only there do the tested builds have the encoders"
)


def bars(count, height, width):
    """Saturated colours, which a wrong matrix or range moves far, made brighter in each frame."""
    colours = np.array([[200, 0, 0], [0, 200, 0], [0, 0, 200], [0, 0, 0]])
    frame = colours[np.arange(width) // 32 % 4][None].repeat(height, 0)
    return (frame + np.arange(count)[:, None, None, None]).astype("u1")


@pytest.mark.parametrize(("height", "width"), [(48, 128), (35, 127), (720, 1280)])
def test_frames_colours_and_times(zt, tmp_path, height, width):
    frames = bars(26, height, width)
    np.save(tmp_path / "in.npy", frames)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.mp4", "--fps", 12.5)
    with av.open(tmp_path / "out.mp4") as movie:
        stream = movie.streams.video[0]
        decoded = list(movie.decode(stream))
        coding = stream.codec_context
        assert (coding.name, coding.profile, coding.pix_fmt) == ("h264", "Constrained Baseline", "yuv420p")
        assert (coding.colorspace, coding.color_range, coding.color_primaries, coding.color_trc) == (
            6,
            1,
            1,
            13,
        )
        assert stream.average_rate == Fraction(25, 2)
    assert [frame.pts * frame.time_base for frame in decoded] == [Fraction(2 * at, 25) for at in range(26)]
    assert [at for at, frame in enumerate(decoded) if frame.key_frame] == [0, 25]
    got = np.stack([frame.to_ndarray(format="rgb24") for frame in decoded])
    assert got.shape == (26, height, width, 3)
    assert np.abs(got[:, :, 16::32].astype(int) - frames[:, :, 16::32]).max() <= 6


@pytest.mark.parametrize(("rate", "channels"), [(44100, 2), (96000, 1), (48000, 6)])
def test_sound_has_its_length_and_no_delay(zt, tmp_path, rate, channels):
    pitches = np.array([300, 450, 600, 60, 750, 900])[:channels]
    sound = (0.4 * np.sin(2 * np.pi * np.arange(rate + 77)[:, None] * pitches / rate)).astype("f4")
    np.savez(tmp_path / "in.npz", video=bars(25, 32, 32), audio=sound)
    zt("convert", tmp_path / "in.npz", tmp_path / "out.mp4", "--fps", 25, "--rate", rate)
    with av.open(tmp_path / "out.mp4") as movie:
        stream = movie.streams.audio[0]
        assert (stream.rate, stream.start_time, stream.duration * stream.time_base * rate) == (
            rate,
            0,
            len(sound),
        )
        got = np.concatenate([frame.to_ndarray() for frame in movie.decode(stream)], axis=1).T
    assert np.abs(got[: len(sound)] - sound).mean() < 0.01


@pytest.mark.parametrize("name", ["variable_rate.mp4", "sound_late.mkv"])
def test_a_converted_movie_keeps_its_timing(zt, fixtures, tmp_path, name):
    def timing(path):
        with av.open(path) as movie:
            starts = [float(stream.start_time * stream.time_base) for stream in movie.streams]
            return np.array(starts + [frame.time for frame in movie.decode(video=0)]) - min(starts)

    zt("convert", fixtures / "video" / name, tmp_path / "out.mp4")
    before, after = timing(fixtures / "video" / name), timing(tmp_path / "out.mp4")
    np.testing.assert_allclose(after, before, atol=1e-3)
