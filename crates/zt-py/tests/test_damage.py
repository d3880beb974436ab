"""Untidy files read, and damage is never passed over in silence."""

import io
import pickle
import subprocess
import sys
import warnings

import ml_dtypes
import numpy as np
import pytest
import soundfile
import zt
from numpy.testing import assert_array_equal
from PIL import Image

pytestmark = pytest.mark.filterwarnings("error::zt.DamageWarning")


@pytest.fixture
def sound(tmp_path, noise):
    """A WAV that has lost its last 1,000 samples, and those that are left."""
    samples = noise(4000, 2).astype("f4") / 256
    soundfile.write(tmp_path / "a.wav", samples, 8000, subtype="FLOAT")
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:-8000])
    return tmp_path / "a.wav", samples[:3000]


@pytest.fixture
def jpeg(noise):
    Image.fromarray(noise(64, 48, 3)).save(buffer := io.BytesIO(), "jpeg")
    return buffer.getvalue(), np.array(Image.open(buffer))


def opened(path, **options):
    return zt.open(path, salvage=True, **options)["audio"]


WAYS_OF_READING = {
    "load": lambda path: zt.load(path, salvage=True),
    "out": lambda path: zt.load(path, salvage=True, out=np.empty((3000, 2), "f4")),
    "mapped": lambda path: zt.load(path, salvage=True, mmap=True),
    "load_all": lambda path: zt.load_all(path, salvage=True)["audio"],
    "index": lambda path: opened(path)[:],
    "mapped index": lambda path: opened(path, mmap=True)[:],
    "asarray": lambda path: np.asarray(opened(path)),
    "iteration": lambda path: np.stack(list(iter(opened(path)))),
    "encode": lambda path: np.load(io.BytesIO(zt.encode(opened(path), "npy"))),
    "convert": lambda path: np.load(io.BytesIO(zt.encode(zt.open(path, salvage=True), "npz")))["audio"],
}


@pytest.mark.parametrize("read", WAYS_OF_READING.values(), ids=WAYS_OF_READING)
def test_every_way_of_reading_warns_once_from_the_callers_line(sound, read):
    path, samples = sound
    with pytest.warns(zt.DamageWarning, match="a.wav") as caught:
        assert_array_equal(read(path), samples)
    assert [(found.filename, found.message.path) for found in caught] == [(__file__, str(path))]
    with pytest.raises(zt.DamageWarning):
        read(path)


def test_lost_values_are_an_error_that_names_salvage(sound, jpeg):
    for source in (sound[0], jpeg[0][:-300]):
        with pytest.raises(zt.DamagedError, match="salvage"):
            zt.load(source)
        with pytest.raises(zt.DamagedError):
            zt.verify(source, salvage=True)


def test_a_batch_lists_its_warnings(jpeg):
    whole, pixels = jpeg
    batch = zt.load_batch([whole, whole[:-300]], (64, 48), salvage=True)
    assert_array_equal(batch.array[:, :32], [pixels[:32]] * 2)
    ((position, warning),) = pickle.loads(pickle.dumps(batch)).warnings
    assert (position, type(warning), batch.errors) == (1, zt.DamageWarning, [])


def test_an_untidy_file_reads_in_silence_and_verifies_with_a_remark(jpeg):
    whole, pixels = jpeg
    assert_array_equal(zt.load(whole[:-2]), pixels)
    assert len(zt.verify(whole[:-2]).remarks) == 1 and zt.verify(whole).remarks == []


def test_a_file_that_states_no_length_and_stops_short_warns_without_salvage(noise):
    frames = noise(3, 8, 8, 1).repeat(3, axis=3)
    gif = zt.encode(frames, "gif")[:-1]
    with pytest.warns(zt.DamageWarning):
        assert_array_equal(zt.load(gif, color="rgb"), frames)
    with pytest.raises(zt.DamagedError):
        zt.verify(gif)


def test_probe_names_the_axes_and_remarks_on_a_misleading_name(tmp_path, fixtures, jpeg):
    (tmp_path / "a.png").write_bytes(jpeg[0])
    info = zt.probe(tmp_path / "a.png")
    assert info.entries[0].axes == ("height", "width", "channel") and len(info.remarks) == 1
    path = fixtures / "video" / "sound_aac.mp4"
    axes = {entry.name: entry.axes for entry in zt.probe(path).entries}
    assert (axes["video"], axes["audio"]) == (("frame", "height", "width", "channel"), ("sample", "channel"))
    assert zt.open(path)["audio"].axes == axes["audio"]


def test_probe_gives_an_entry_whose_codec_is_lacking_its_shape_and_its_error(fixtures):
    path = fixtures / "video" / "b_frames.avi"
    unknown = path.read_bytes().replace(b"H264", b"ZZZZ")
    video = zt.probe(unknown).entries[0]
    assert video.shape[1:] == zt.probe(path).entries[0].shape[1:]
    assert isinstance(video.error, zt.UnsupportedError)
    with pytest.raises(zt.UnsupportedError):
        zt.verify(unknown)


def test_sound_options_alone_choose_a_movies_sound(fixtures):
    path = fixtures / "video" / "sound_aac.mp4"
    assert_array_equal(zt.load(path, rate=16000, mono=True), zt.load(path, "audio", rate=16000, mono=True))


def test_a_movie_with_only_sound_needs_no_name(fixtures):
    path = fixtures / "video" / "sound_only.mkv"
    assert_array_equal(zt.load(path), zt.load(path, "audio"))


def test_float8_that_numpy_saved_gives_its_values(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.save(tmp_path / "a.npy", np.array([1.5, -2, 3], ml_dtypes.float8_e5m2))
    assert zt.load(tmp_path / "a.npy").astype("f4").tolist() == [1.5, -2, 3]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_processes_that_race_to_create_a_file_all_append(tmp_path):
    script = """if True:
        import multiprocessing, sys, numpy as np, zt
        context = multiprocessing.get_context("fork")
        gate = context.Barrier(4)

        def append(number):
            for trial in range(10):
                gate.wait(60)
                zt.save(f"{sys.argv[1]}/{trial}.npy", np.full((1, 100_000), number), append=True)

        workers = [context.Process(target=append, args=[number]) for number in range(4)]
        [worker.start() for worker in workers], [worker.join() for worker in workers]
    """
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, timeout=240)
    for trial in range(10):
        assert sorted(np.load(tmp_path / f"{trial}.npy")[:, -1]) == [0, 1, 2, 3]
