"""The reference libraries read what the package writes."""

import io
import zipfile

import av
import numpy as np
import pytest
import safetensors
import soundfile
import zt
from numpy.testing import assert_array_equal
from PIL import Image


def test_a_dict_is_saved_compressed(tmp_path):
    zt.save(tmp_path / "a.npz", {"b": np.zeros(1000), "a": [1, 2]}, compress=True)
    with np.load(tmp_path / "a.npz") as saved:
        assert saved.files == ["b", "a"] and saved["a"].tolist() == [1, 2]
        assert saved.zip.getinfo("b.npy").compress_type == zipfile.ZIP_DEFLATED


def test_pictures_are_encoded_with_options(noise):
    picture = noise(16, 24, 3)[:, :, ::-1]
    assert_array_equal(Image.open(io.BytesIO(zt.encode(picture, "png", level=1))), picture)
    assert len(zt.encode(picture, "jpg", quality=10)) < len(zt.encode(picture, "jpg", quality=95))


def test_audio_needs_a_rate(tmp_path):
    samples = np.linspace(-1, 1, 200, dtype="f4").reshape(-1, 2)
    with pytest.raises(zt.Error, match="rate"):
        zt.save(tmp_path / "a.wav", samples)
    for options in ({"rate": 8000}, {"attributes": {"sample_rate": 8000}}):
        zt.save(tmp_path / "a.wav", samples, **options)
        saved, rate = soundfile.read(tmp_path / "a.wav", dtype="float32")
        assert rate == 8000 and np.array_equal(saved, samples)


def test_attributes_are_saved_as_metadata(tmp_path):
    zt.save(tmp_path / "a.safetensors", {"w": np.ones(2)}, attributes={"format": "pt"})
    assert safetensors.safe_open(tmp_path / "a.safetensors", "np").metadata() == {"format": "pt"}


def test_attributes_keep_their_types():
    given = {"list": [1, 2.5, None, True], "nested": {"raw": b"\0", "big": 2**64 - 1}}
    encoded = zt.encode({"w": [1]}, "zt", attributes={**given, "step": np.int32(3)})
    assert zt.probe(encoded).attributes == {**given, "step": 3}


def test_attributes_that_hold_themselves_are_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(zt.Error, match="depth"):
        zt.encode([1], "zt", attributes={"loop": loop})


def test_open_files_and_entries_are_converted(tmp_path):
    source = zt.open(zt.encode({"a": np.arange(3), "b": np.ones(2)}, "zt", attributes={"by": "me"}))
    zt.save(tmp_path / "a.safetensors", source)
    converted = safetensors.safe_open(tmp_path / "a.safetensors", "np")
    assert converted.get_tensor("a").tolist() == [0, 1, 2] and converted.metadata() == {"by": "me"}
    renamed = np.load(io.BytesIO(zt.encode({"c": source["a"]}, "npz")))
    assert renamed["c"].tolist() == [0, 1, 2]


def test_rows_are_appended(tmp_path):
    rows = np.arange(12).reshape(6, 2)
    for part in (rows[:1], rows[1:4], rows[4:]):
        zt.save(tmp_path / "a.npy", part, append=True)
    with pytest.raises(zt.Error):
        zt.save(tmp_path / "a.npy", np.ones((1, 3), rows.dtype), append=True)
    assert_array_equal(np.load(tmp_path / "a.npy"), rows)
    with pytest.raises(zt.Error, match="npy"):
        zt.save(tmp_path / "a.npz", rows, append=True)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    zt.save(tmp_path / "a.png", np.zeros((2, 2), "u1"))
    before = (tmp_path / "a.png").read_bytes()
    with pytest.raises(zt.Error):
        zt.save(tmp_path / "a.png", np.zeros((2, 2), "c8"))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_an_animation_takes_its_delays_from_fps(noise):
    picture = Image.open(io.BytesIO(zt.encode(noise(3, 4, 4, 1), "gif", fps=25)))
    assert (picture.n_frames, picture.info["duration"]) == (3, 40)


def test_a_movie_is_saved_with_its_frame_rate_and_sound(tmp_path):
    frames = np.broadcast_to(np.arange(0, 250, 10, dtype="u1")[:, None, None, None], (25, 32, 48, 3))
    try:
        zt.save(
            tmp_path / "a.mp4", {"video": frames, "audio": np.zeros((16000, 1), "f4")}, fps=25, rate=16000
        )
    except zt.UnsupportedError as error:
        pytest.skip(str(error))
    with av.open(tmp_path / "a.mp4") as movie:
        assert (movie.streams.video[0].average_rate, movie.streams.audio[0].rate) == (25, 16000)
        decoded = [frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0)]
    assert np.abs(np.array(decoded, int) - frames).max() <= 6
