"""Batches of pictures, sound and clips, at once and as a stream."""

import io
import itertools
import os
import sys
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import soundfile
import zt
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@pytest.fixture
def pictures(noise):
    return [noise(30 + number, 50 - number, 3) for number in range(12)]


@pytest.fixture
def files(pictures):
    return [zt.encode(picture, "png") for picture in pictures]


def by_pillow(picture, crop, flip, size=(8, 10)):
    top, left, height, width = crop
    part = Image.fromarray(picture[top : top + height, left : left + width])
    return np.asarray(part.resize(size[::-1], Image.BILINEAR))[:, :: -1 if flip else 1]


def test_random_rows_are_what_their_crops_and_flips_say(pictures, files):
    options = {
        "random_crop": (0.08, 1.0),
        "random_flip": True,
        "normalize": (MEAN, STD),
        "channels_first": True,
    }
    batch = zt.load_batch(files, (8, 10), seed=7, threads=2, **options)
    assert (batch.array.dtype, batch.crops.shape, batch.flips.dtype, batch.lengths) == (
        "f4",
        (12, 4),
        bool,
        None,
    )
    assert 0 < batch.flips.sum() < 12
    expected = np.stack(list(map(by_pillow, pictures, batch.crops, batch.flips)))
    assert_allclose((batch.array.transpose(0, 2, 3, 1) * STD + MEAN) * 255, expected, atol=1.01)
    assert_array_equal(zt.load_batch(files, (8, 10), seed=7, threads=1, **options).array, batch.array)
    streamed = zt.batches(files, 5, resize=(8, 10), seed=7, **options)
    assert_array_equal(np.vstack([part.array for part in streamed]), batch.array)
    first, second = (zt.load_batch(files, (8, 10), **options).crops for _ in range(2))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("container", [list, np.array])
def test_each_source_may_have_its_own_crop_and_flip(pictures, files, container):
    # Four crops must not be taken for the four numbers of one.
    crops, flips = [(number, 2, 20, 10 + number) for number in range(4)], [True, False, False, True]
    batch = zt.load_batch(files[:4], (8, 10), crop=container(crops), flip=container(flips))
    assert_allclose(batch.array, list(map(by_pillow, pictures, crops, flips)), atol=1)
    shared = zt.load_batch(files[:4], crop=container(crops[1]), flip=True)
    assert_array_equal(shared.array, [picture[1:21, 2:13][:, ::-1] for picture in pictures[:4]])


@pytest.mark.parametrize("count", [2, 4])
def test_a_value_for_each_source_must_be_as_many(files, count):
    with pytest.raises(zt.ArgumentError, match=f"flip has {count} values"):
        zt.load_batch(files[:3], flip=[True] * count)
    with pytest.raises(zt.ArgumentError, match=f"flip has {count} values"):
        list(zt.batches(files[:3], 2, flip=[True] * count))


def test_out_gets_the_good_rows_first(files):
    expected = zt.load_batch(files[:2], (8, 10)).array
    out = np.ones((2, 8, 10, 3), "u1")
    assert zt.load_batch(files[:2], (8, 10), out=out).array is out
    assert_array_equal(out, expected)
    batch = zt.load_batch([b"junk", files[1]], (8, 10), out=out, on_error="skip")
    assert np.shares_memory(batch.array, out) and not out[1].any()
    assert_array_equal(batch.array, expected[1:])
    for wrong in (out[:1], out.astype("f4"), out[:, ::-1], out.tolist()):
        with pytest.raises(zt.Error, match="out must"):
            zt.load_batch(files[:2], (8, 10), out=wrong)


def test_raising_stops_at_the_first_bad_file(files):
    class Watched(io.BytesIO):
        def read(self, size):
            pytest.fail("a file after the bad one was read")

    with pytest.raises(zt.DamagedError):
        zt.load_batch([files[0], files[1][:100], Watched(files[2]), "gone.png"], threads=1)


def test_sound_is_padded_and_may_have_a_window_for_each_source(noise):
    sounds = [noise(length, 1).astype("f4") / 256 for length in (800, 2000)]
    files = []
    for samples in sounds:
        soundfile.write(buffer := io.BytesIO(), samples, 8000, "FLOAT", format="WAV")
        files.append(buffer.getvalue())
    batch = zt.load_batch(files, name="audio")
    assert batch.lengths.tolist() == [800, 2000]
    assert_array_equal(batch.array, [np.pad(sounds[0], ((0, 1200), (0, 0))), sounds[1]])
    batch = zt.load_batch(files, mono=True, seconds=[(0.05, None), (0.1, 0.15)])
    assert_array_equal(batch.array, [sounds[0][400:], sounds[1][800:1200]])


def test_a_clip_has_evenly_spaced_frames_and_one_crop(fixtures):
    path = fixtures / "video" / "b_frames.mp4"
    frames = zt.load(path)
    frames = frames[np.round(np.linspace(0, len(frames) - 1, 5)).astype(int)]
    assert_array_equal(zt.load_batch([path] * 2, None, name="video", frames=5).array, [frames] * 2)
    batch = zt.load_batch([path], (8, 10), name="video", frames=5, random_crop=(0.5, 0.6), seed=1)
    assert_array_equal(batch.array[0], zt.load(path, frames=5, crop=batch.crops[0], resize=(8, 10)))


@pytest.mark.parametrize("type", [pa.binary(), pa.large_binary(), pa.binary_view()], ids=str)
def test_an_arrow_column_may_be_sliced_and_chunked_and_hold_nulls(files, type):
    column = pa.array([*files[:3], None, *files[3:]], type)
    chunked = pa.chunked_array([column[2:6], column[:0], column[:1]])
    batch = zt.load_batch(chunked, (8, 10), on_error="skip")
    assert_array_equal(batch.array, zt.load_batch([*files[2:5], files[0]], (8, 10)).array)
    assert [(position, str(error)) for position, error in batch.errors] == [(1, "the source is null")]


def test_an_arrow_column_is_not_copied(noise):
    column = pa.array([zt.encode(noise(1000, 1000, 3), "bmp")] * 3)
    tracemalloc.start()
    try:
        batch, peak = zt.load_batch(column, (2, 2)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(batch.array) == 3 and peak < column.nbytes / 10


def test_an_arrow_column_of_structs_gives_its_bytes(files):
    column = pa.array([None, *({"path": "a.png", "bytes": file} for file in files[:3])])
    batch = zt.load_batch(pa.chunked_array([column[2:], column[:2]]), (8, 10), on_error="skip")
    assert_array_equal(batch.array, zt.load_batch([*files[1:3], files[0]], (8, 10)).array)
    assert batch.indices == [0, 1, 3]


def test_the_mean_may_be_any_sized_iterable(files):
    mean = {"red": 0.1, "green": 0.2, "blue": 0.3}.values()
    expected = zt.load_batch(files[:1], normalize=(list(mean), 1)).array
    assert_array_equal(zt.load_batch(files[:1], normalize=(mean, 1)).array, expected)


def test_an_arrow_column_of_strings_holds_paths(tmp_path, files):
    (tmp_path / "a.png").write_bytes(files[0])
    (batch,) = zt.batches(pa.array([str(tmp_path / "a.png")]), 4)
    assert_array_equal(batch.array, zt.load_batch(files[:1]).array)


def test_a_stream_fills_each_batch_although_files_are_skipped(files):
    sources = [files[0], b"junk", *files[1:4], b"junk", *files[4:7]]
    batches = list(zt.batches(iter(sources), 3, resize=(8, 10), on_error="skip"))
    assert [batch.indices for batch in batches] == [[0, 2, 3], [4, 6, 7], [8]]
    assert [position for batch in batches for position, _ in batch.errors] == [1, 5]
    assert_array_equal(np.vstack([batch.array for batch in batches]), zt.load_batch(files[:7], (8, 10)).array)
    stream = zt.batches(sources[2:], 3)
    assert next(stream).indices == [0, 1, 2]
    with pytest.raises(zt.UnknownFormatError):
        next(stream)
    assert list(stream) == []


def test_what_the_sources_raise_comes_after_the_rows_before_it(files):
    def sources():
        yield from files[:3]
        raise LookupError("the listing failed")

    seen = []
    with pytest.raises(LookupError, match="listing"):
        for batch in zt.batches(sources(), 2):
            seen += batch.indices
    assert seen == [0, 1, 2]


def test_a_stream_reads_a_file_object_before_it_is_closed(tmp_path, files):
    (tmp_path / "a.png").write_bytes(files[0])

    def sources():
        for _ in range(6):
            with open(tmp_path / "a.png", "rb") as file:
                yield file

    assert [len(batch.array) for batch in zt.batches(sources(), 4)] == [4, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads in /proc")
def test_a_stream_stays_a_little_ahead_and_its_threads_end_with_it(run_script):
    script = """
        import itertools, os, time, numpy as np, zt
        png, taken = zt.encode(np.zeros((9, 9), "u1"), "png"), itertools.count()

        def threads_end():
            # A thread that has been joined may be listed a moment longer.
            return any(len(os.listdir("/proc/self/task")) == before or time.sleep(0.1) for _ in range(300))

        before = len(os.listdir("/proc/self/task"))
        stream = zt.batches((png for _ in taken), 10)
        next(stream)
        assert len(os.listdir("/proc/self/task")) > before
        stream.close()
        assert threads_end() and next(taken) <= 40 and list(stream) == []
        for batch in zt.batches(itertools.repeat(png), 10):
            break
        assert threads_end()
        left_running = zt.batches(itertools.repeat(png), 10)
        print(len(next(left_running).array))
    """
    assert run_script(script) == "10"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_stops_a_stream(run_script):
    script = """
        import itertools, os, signal, threading, numpy as np, zt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        png = zt.encode(np.zeros((2000, 2000, 3), "u1"), "png")
        try:
            threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
            next(zt.batches(itertools.repeat(png), 100_000, resize=(2, 2)))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(script) == "interrupted"


@pytest.mark.parametrize(
    ("size", "options"), [(0, {}), ("2", {}), (2, {"colour": "rgb"}), (2, {"resize": 9})]
)
def test_wrong_arguments_fail_before_the_first_batch_is_asked_for(size, options):
    with pytest.raises(zt.Error):
        zt.batches(itertools.repeat("a.png"), size, **options)
