"""zt and soundfile read what the other writes, and zt resamples as SciPy does."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly


def noise(shape, dtype):
    rng = np.random.default_rng(4)
    if np.dtype(dtype).kind == "f":
        return rng.uniform(-1, 1, shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def at_full_scale(samples):
    if samples.dtype.kind == "f":
        return samples.astype("f8")
    scale = 2.0 ** (8 * samples.itemsize - 1)
    return samples / scale - (samples.dtype.kind == "u")


@pytest.mark.parametrize("shape", [(1001,), (5000, 2), (333, 6)])
@pytest.mark.parametrize(
    ("suffix", "dtype", "subtype", "tolerance"),
    [
        ("wav", "u1", "PCM_U8", 0),
        ("wav", "i1", "PCM_U8", 0),
        ("wav", "i2", "PCM_16", 0),
        ("wav", "i4", "PCM_32", 0),
        ("wav", "f2", "FLOAT", 0),
        ("wav", "f4", "FLOAT", 0),
        ("wav", "f8", "DOUBLE", 0),
        ("flac", "u1", "PCM_S8", 0),
        ("flac", "i2", "PCM_16", 0),
        ("flac", "f4", "PCM_24", 2.0**-24),
    ],
)
def test_soundfile_reads_what_we_write(zt, tmp_path, shape, suffix, dtype, subtype, tolerance):
    samples = noise(shape, dtype)
    np.save(tmp_path / "in.npy", samples)
    zt("convert", tmp_path / "in.npy", tmp_path / f"out.{suffix}", "--rate", 22050)
    got, rate = soundfile.read(tmp_path / f"out.{suffix}")
    assert (rate, soundfile.info(tmp_path / f"out.{suffix}").subtype) == (22050, subtype)
    np.testing.assert_allclose(got, at_full_scale(samples), rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("rate", [11025, 44100, 192000, 100001])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_integer_audio_converts_to_flac_unchanged(zt, tmp_path, subtype, rate):
    soundfile.write(tmp_path / "in.wav", noise((9000, 2), "f8"), rate, subtype)
    zt("convert", tmp_path / "in.wav", tmp_path / "out.flac")
    got, got_rate = soundfile.read(tmp_path / "out.flac", dtype="int32")
    assert (got_rate, soundfile.info(tmp_path / "out.flac").subtype) == (rate, subtype)
    np.testing.assert_array_equal(got, soundfile.read(tmp_path / "in.wav", dtype="int32")[0])


def test_soundfile_seeks_in_a_long_flac(zt, tmp_path):
    """Frame numbers from 2048 on take three bytes."""
    samples = (np.arange(2100 * 4096) // 1000).astype("i2")
    np.save(tmp_path / "in.npy", samples)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.flac", "--rate", 48000)
    for start in (200 * 4096, 2090 * 4096):
        got, _ = soundfile.read(tmp_path / "out.flac", frames=9000, start=start, dtype="int16")
        np.testing.assert_array_equal(got, samples[start : start + 9000])


def test_resampling_agrees_with_scipy(zt, tmp_path):
    time = np.arange(44100)[:, None] / 44100
    samples = 0.4 * np.sin(2 * np.pi * time * [440, 3000])
    soundfile.write(tmp_path / "in.wav", samples, 44100, "FLOAT")
    zt(
        "convert",
        tmp_path / "in.wav",
        tmp_path / "out.wav",
        "--rate",
        16000,
        "--mono",
        "--seconds",
        "0.25:0.75",
    )
    got, rate = soundfile.read(tmp_path / "out.wav")
    assert rate == 16000
    want = resample_poly(samples.mean(axis=1), 160, 441, window=("kaiser", 10.0))[4000:12000]
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-4, strict=True)


@pytest.mark.parametrize(
    ("container", "subtype", "endian"),
    [
        *(("AIFF", subtype, "FILE") for subtype in ("PCM_S8", "PCM_U8", "PCM_32", "DOUBLE", "ALAW")),
        *(("AIFF", subtype, "LITTLE") for subtype in ("PCM_24", "PCM_32")),
        *(("CAF", subtype, "FILE") for subtype in ("PCM_S8", "PCM_24", "ULAW", "ALAC_16")),
        *(("AU", subtype, endian) for subtype in ("PCM_24", "FLOAT") for endian in ("BIG", "LITTLE")),
        *(("NIST", subtype, "FILE") for subtype in ("PCM_16", "PCM_24", "ULAW", "ALAW")),
        *((kind, subtype, "FILE") for kind in ("WAV", "W64") for subtype in ("IMA_ADPCM", "MS_ADPCM")),
        ("W64", "FLOAT", "FILE"),
    ],
)
@pytest.mark.parametrize("channels", [1, 2])
def test_we_read_what_soundfile_writes(zt, tmp_path, container, subtype, endian, channels):
    """Under the name that TIMIT gives its SPHERE files. libsndfile keeps the padding of a last block."""
    soundfile.write(tmp_path / "IN.WAV", noise((5002, channels), "f8") / 2, 16000, subtype, endian, container)
    zt("convert", tmp_path / "IN.WAV", tmp_path / "out.npy")
    got, want = (
        np.load(tmp_path / "out.npy"),
        soundfile.read(tmp_path / "IN.WAV", dtype="f4", always_2d=True)[0],
    )
    assert 5002 <= len(got) <= len(want)
    np.testing.assert_array_equal(got, want[: len(got)], strict=True)


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_soundfile_reads_our_opus(zt, tmp_path, channels):
    time = np.arange(60000)[:, None] / 48000
    samples = 0.3 * np.sin(2 * np.pi * time * [330, 440, 550, 60, 660, 770][:channels])
    np.save(tmp_path / "in.npy", samples)
    zt("convert", tmp_path / "in.npy", tmp_path / "out.opus", "--rate", 48000)
    got, rate = soundfile.read(tmp_path / "out.opus", always_2d=True)
    # libsndfile leaves the channels in Vorbis's order.
    want = samples[:, [0, 2, 1, 4, 5, 3]] if channels == 6 else samples
    assert (rate, got.shape) == (48000, want.shape)
    assert np.abs(got - want).mean() < 0.01
