"""zt.compression against the libraries that Hub used: Pillow, numcodecs, lz4 and pydicom."""

import io
import pickle

import av
import lz4.frame
import numcodecs.lz4
import numpy as np
import pydicom
import pytest
import soundfile
import tifffile
import zt
from numpy.testing import assert_array_equal
from PIL import Image
from zt import compression as hub

LOSSLESS = "bmp dib ico jpeg2000 pcx png ppm sgi tga tiff webp".split()
STILLS = [*LOSSLESS, "gif", "jpeg", "xbm"]


def pillow_bytes(picture, format, **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options, **({"sizes": [picture.size]} if format == "ico" else {}))
    return buffer.getvalue()


def pillow_array(buffer):
    return np.array(Image.open(io.BytesIO(buffer)))


def test_lz4_has_the_layout_of_numcodecs():
    assert hub.compress_bytes(b"a", "lz4") == bytes.fromhex("01 00 00 00 10 61")
    data = b"abc" * 1000
    assert numcodecs.lz4.decompress(hub.compress_bytes(memoryview(data), "lz4")) == data
    assert hub.decompress_bytes(numcodecs.lz4.compress(data), "lz4") == data
    assert hub.decompress_bytes(lz4.frame.compress(data) * 2, "lz4") == data * 2
    assert hub.compress_bytes(b"", "lz4") == hub.decompress_bytes(b"", "lz4") == b""
    assert hub.decompress_bytes(bytes(5), "lz4") == b""


@pytest.mark.parametrize("compression", [None, "lz4"])
@pytest.mark.parametrize("dtype", [">i4", "f2", "M8[s]", "?"])
def test_raw_bytes_keep_their_dtype(compression, dtype):
    array = np.arange(24).astype(dtype).reshape(4, 6).T
    buffer = hub.compress_array(array, compression)
    assert (numcodecs.lz4.decompress(buffer) if compression else buffer) == array.tobytes()
    for wrapped in (buffer, memoryview(buffer)):
        assert_array_equal(hub.decompress_array(wrapped, array.shape, dtype, compression), array, strict=True)
    arrays = [array, array[:0], array[1:3, 0]]
    buffer = hub.compress_multiple(arrays, compression)
    results = hub.decompress_multiple(buffer, [part.shape for part in arrays], dtype, compression)
    for result, part in zip(results, arrays, strict=True):
        assert_array_equal(result, part, strict=True)


@pytest.mark.parametrize("compression", STILLS)
def test_what_hub_stored_reads_as_in_pillow(tmp_path, noise, compression):
    picture = Image.fromarray(noise(16, 24, 3)).convert("1" if compression == "xbm" else "RGB")
    buffer = pillow_bytes(picture, compression)
    expected = pillow_array(buffer)
    assert_array_equal(hub.decompress_array(buffer), expected, strict=True)
    assert_array_equal(hub.decompress_array(memoryview(buffer), expected.shape, None, compression), expected)
    if compression != "tga":
        assert hub.get_compression(buffer[:32]) == compression
    (tmp_path / "sample").write_bytes(buffer)
    with open(tmp_path / "sample", "rb") as file:
        file.read(5)
        for source in (buffer, str(tmp_path / "sample"), file):
            assert hub.verify_compressed_file(source, compression) == (expected.shape, expected.dtype.str)
            assert hub.read_meta_from_compressed_file(source) == (
                compression,
                expected.shape,
                expected.dtype.str,
            )
    with pytest.raises(hub.CorruptedSampleError):
        hub.verify_compressed_file(buffer[: len(buffer) // 2], compression)


@pytest.mark.parametrize("compression", [*LOSSLESS, "gif"])
@pytest.mark.parametrize("shape", [(16, 24), (16, 24, 1), (16, 24, 3)])
def test_pictures_come_back_in_their_shape(noise, compression, shape):
    array = noise(*shape) // 64 * 64
    buffer = hub.compress_array(array, compression)
    opened = Image.open(io.BytesIO(buffer))
    assert opened.format.lower() == compression
    assert_array_equal(opened.convert("RGB"), Image.fromarray(array.squeeze()).convert("RGB"))
    assert_array_equal(hub.decompress_array(buffer, shape), array, strict=True)


@pytest.mark.parametrize("compression", ["png", "gif", "bmp", "tiff", "pcx", "tga"])
def test_palette_images_are_indices(noise, compression):
    buffer = pillow_bytes(Image.fromarray(noise(16, 24, 3)).quantize(40), compression)
    assert_array_equal(hub.decompress_array(buffer), pillow_array(buffer), strict=True)


@pytest.mark.parametrize(
    ("compression", "mode"), [("gif", "P"), ("tiff", "L"), ("tiff", "RGB"), ("png", "RGB")]
)
def test_several_frames_give_the_first(noise, compression, mode):
    first, *rest = (Image.fromarray(noise(8, 9, 3)).convert(mode) for _ in range(3))
    buffer = pillow_bytes(first, compression, save_all=True, append_images=rest)
    expected = pillow_array(buffer)
    assert_array_equal(hub.decompress_array(buffer, compression=compression), expected, strict=True)
    assert hub.read_meta_from_compressed_file(buffer) == (compression, expected.shape, "|u1")


@pytest.mark.parametrize("shape", [(5, 6, 4), (5, 6, 1), (3, 5, 6, 3), (1, 5, 6, 4)])
def test_apng_keeps_masks_and_equal_frames(noise, shape):
    arrays = [noise(*shape), np.ones(shape, "u1")] + ([noise(*shape) > 99] if len(shape) == 3 else [])
    for array in arrays:
        buffer = hub.compress_array(array, "apng")
        assert_array_equal(pillow_array(buffer), array[:, :, 0] if array.ndim == 3 else array[0])
        assert_array_equal(hub.decompress_array(buffer, compression="apng"), array, strict=True)
        assert hub.verify_compressed_file(buffer, "apng") == (shape, array.dtype.str)


@pytest.mark.parametrize("compression", LOSSLESS)
def test_many_pictures_share_a_canvas(noise, compression):
    arrays = [noise(4, 6, 3), np.zeros((0, 0, 0), "u1"), noise(7, 2, 3)]
    canvas = np.zeros((7, 8, 3), "u1")
    canvas[:4, :6], canvas[:, 6:] = arrays[0], arrays[2]
    buffer = hub.compress_multiple(arrays, compression)
    assert_array_equal(Image.open(io.BytesIO(buffer)).convert("RGB"), canvas)
    for result, array in zip(hub.decompress_multiple(buffer, [a.shape for a in arrays]), arrays, strict=True):
        assert_array_equal(result, array, strict=True)


@pytest.mark.parametrize("compression", [None, "lz4", "png", "jpg", "apng", "mp3"])
def test_an_empty_array_is_no_bytes(compression):
    assert hub.compress_array(np.zeros((0, 3)), compression) == b""
    assert hub.decompress_array(b"", (0, 3), "f4", compression).shape == (0, 3)
    assert hub.compress_multiple([], compression) == b"" and hub.decompress_multiple(b"", []) == []


@pytest.mark.parametrize("name", ["ct.dcm", "planar.dcm", "enhanced.dcm", "palette.dcm"])
def test_dicom_has_pydicoms_shape_with_a_channel_for_one_grey_frame(fixtures, name):
    path = fixtures / "dicom" / name
    expected = pydicom.dcmread(path).pixel_array
    expected = expected[..., None] if expected.ndim == 2 else expected
    assert_array_equal(hub.decompress_array(path.read_bytes(), compression="dcm"), expected, strict=True)
    assert hub.read_meta_from_compressed_file(str(path)) == ("dcm", expected.shape, expected.dtype.str)


@pytest.mark.parametrize("name", ["s16.wav", "s24.flac"])
def test_audio_is_scaled(fixtures, name):
    path = fixtures / "audio" / name
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0]
    compression = hub.get_compression(path=str(path))
    assert_array_equal(hub.decompress_array(str(path), compression=compression), expected, strict=True)
    assert hub.verify_compressed_file(path.read_bytes(), compression) == (expected.shape, "<f4")


@pytest.mark.parametrize("compression", ["mp4", "mkv", "avi"])
def test_video_frames_are_sliced_then_reversed(fixtures, compression):
    path = fixtures / "video" / f"b_frames.{compression}"
    frames = zt.load(path)
    part = hub.decompress_array(path.read_bytes(), None, None, compression, 1, 9, 3, reverse=True)
    assert_array_equal(part, frames[[7, 4, 1]])
    assert hub.read_meta_from_compressed_file(str(path)) == (compression, frames.shape, "|u1")


GRAY = np.zeros((4, 4), "u1")
PNG = pillow_bytes(Image.fromarray(GRAY), "png")


@pytest.mark.parametrize(
    ("expected", "call"),
    [
        (hub.UnsupportedCompressionError, lambda: hub.compress_array(GRAY, "zip")),
        (hub.SampleCompressionError, lambda: hub.compress_bytes(b"a", "png")),
        (hub.SampleCompressionError, lambda: hub.compress_array(GRAY.astype("c8"), "png")),
        (hub.SampleCompressionError, lambda: hub.compress_array(np.zeros((2, 4, 4, 3), "u1"), "png")),
        (hub.SampleCompressionError, lambda: hub.compress_array(GRAY, "apng")),
        (hub.SampleCompressionError, lambda: hub.compress_multiple([GRAY, GRAY.astype("i1")], "lz4")),
        (ValueError, lambda: hub.compress_multiple([GRAY, np.zeros((4, 4, 3), "u1")], "png")),
        (NotImplementedError, lambda: hub.compress_array(GRAY, "mp4")),
        (NotImplementedError, lambda: hub.compress_multiple([GRAY], "apng")),
        (hub.SampleDecompressionError, lambda: hub.decompress_bytes(b"\x09\0\0\0junk", "lz4")),
        (hub.SampleDecompressionError, lambda: hub.decompress_array(b"junk")),
        (hub.SampleDecompressionError, lambda: hub.decompress_array(PNG, (5, 5))),
        (hub.SampleDecompressionError, lambda: hub.decompress_array(b"\1\0\0\0\x10a", (2,), "u1", "lz4")),
        (hub.SampleDecompressionError, lambda: hub.decompress_multiple(PNG, [(4, 4), (4, 1)])),
        (hub.SampleDecompressionError, lambda: hub.get_compression(b"no format has this header")),
        (ValueError, lambda: hub.decompress_array(b"\1\0\0\0\x10a", compression="lz4")),
        (hub.CorruptedSampleError, lambda: hub.verify_compressed_file(PNG, "jpeg")),
        (hub.CorruptedSampleError, lambda: hub.read_meta_from_compressed_file(PNG[:12], "png")),
        (FileNotFoundError, lambda: hub.verify_compressed_file("missing.png", "png")),
    ],
)
def test_failures_raise_what_hubs_callers_catch(expected, call):
    with pytest.raises(expected) as caught:
        call()
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), zt.Error)


@pytest.mark.parametrize("compression", ["png", "ppm", "tiff"])
@pytest.mark.parametrize("dtype", ["uint32", "int32", "int16", ">u4"])
def test_wide_integer_masks_keep_their_values_and_type(compression, dtype):
    mask = (np.arange(24).reshape(4, 6, 1) * 1000).astype(dtype)
    buffer = hub.compress_array(mask, compression)
    assert_array_equal(pillow_array(buffer), mask[..., 0])
    assert_array_equal(hub.decompress_array(buffer, mask.shape, dtype, compression), mask, strict=True)
    buffer = hub.compress_multiple([mask, mask[:2]], compression)
    parts = hub.decompress_multiple(buffer, [mask.shape, (2, 6, 1)], dtype, compression)
    assert_array_equal(parts[1], mask[:2], strict=True)


def test_wide_integer_masks_stack_as_an_apng():
    masks = np.arange(24, dtype="u4").reshape(2, 3, 4) * 1000
    assert_array_equal(
        hub.decompress_array(hub.compress_array(masks, "apng"), None, "u4", "apng"), masks, strict=True
    )


@pytest.mark.parametrize("value", [-1, 65536])
def test_a_value_that_png_cannot_hold_is_refused_not_clipped(value):
    with pytest.raises(hub.SampleCompressionError, match="65535"):
        hub.compress_array(np.full((2, 2), value, "i4"), "png")


@pytest.mark.parametrize("compression", ["bmp", "dib", "png", "tiff", "pcx", "ppm", "tga", "gif"])
def test_a_bool_picture_comes_back_as_bool(noise, compression):
    mask = noise(5, 16) > 99
    for buffer in (pillow_bytes(Image.fromarray(mask), compression), hub.compress_array(mask, compression)):
        assert_array_equal(hub.decompress_array(buffer, mask.shape, "bool", compression), mask, strict=True)
        if compression != "gif":
            assert_array_equal(hub.decompress_array(buffer), mask, strict=True)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_a_deep_png_has_the_shape_and_type_that_hub_stored(noise, channels):
    buffer = zt.encode(noise(4, 6, 2 * channels).view("u2"), "png")
    expected = pillow_array(buffer)
    assert_array_equal(hub.decompress_array(buffer, expected.shape, expected.dtype), expected, strict=True)


@pytest.mark.parametrize("extra", [["unspecified"], ["unassalpha", "unspecified"]])
def test_a_tiff_with_an_extra_band_has_the_shape_that_hub_stored(noise, extra):
    tifffile.imwrite(
        buffer := io.BytesIO(),
        noise(4, 6, 3 + len(extra)),
        photometric="rgb",
        planarconfig="contig",
        extrasamples=extra,
    )
    expected = pillow_array(buffer.getvalue())
    assert_array_equal(hub.decompress_array(buffer.getvalue(), expected.shape), expected, strict=True)


@pytest.mark.parametrize("compression", [None, "lz4", "png"])
def test_a_length_may_be_left_open_and_later_arrays_left_out(noise, compression):
    array = noise(4, 6, 3)
    buffer = hub.compress_array(array, compression)
    assert_array_equal(hub.decompress_array(buffer, (-1, 6, 3), "u1", compression), array)
    buffer = hub.compress_multiple([array, array[:2]], compression)
    assert_array_equal(hub.decompress_multiple(buffer, [array.shape], "u1", compression), [array])


def test_a_name_may_be_in_capitals(noise):
    buffer = hub.compress_array(noise(8, 8, 3), "JPEG")
    assert_array_equal(hub.decompress_array(buffer, compression="JPEG"), pillow_array(buffer))


def test_to_image_takes_one_channel_for_grey(noise):
    assert [hub.to_image(noise(4, 6, channels)).mode for channels in (1, 3)] == ["L", "RGB"]


@pytest.mark.parametrize("name", ["b_frames.mp4", "b_frames.mkv"])
def test_a_video_is_described_as_pyav_does(fixtures, name):
    path = str(fixtures / "video" / name)
    shape, duration, fps, time_base = hub._read_metadata_from_vstream(*hub._open_video(path))
    with av.open(path) as movie:
        stream, frames = movie.streams.video[0], list(movie.decode(video=0))
        assert shape == hub._read_video_shape(path) == (len(frames), stream.height, stream.width, 3)
        assert (duration * time_base, fps) == pytest.approx((movie.duration / 1e6, stream.guessed_rate), 1e-2)
        times = np.array([frame.time for frame in frames], "f4")
    assert_array_equal(hub._read_timestamps(path, 1, 9, 3, True), times[[7, 4, 1]], strict=True)
    assert_array_equal(hub._decompress_video(path, 1, 9, 3, True), zt.load(path)[[7, 4, 1]])


def test_a_video_is_streamed_out_of_a_remote_chunk(fixtures, server):
    video = (fixtures / "video" / "b_frames.mp4").read_bytes()
    server.files["/chunk"] = bytes(100) + video + bytes(50)
    url = f"subfile,,start,100,end,{100 + len(video)},,:{server.url}/chunk"
    assert_array_equal(hub.decompress_array(url, None, None, "mp4", 2, 4), zt.load(video)[2:4])
    with pytest.raises(IndexError, match="no video"):
        hub._open_video(str(fixtures / "audio" / "s16.wav"))


@pytest.mark.parametrize(
    "name", ["s16.wav", "u8.wav", "f32.wav", "alaw.wav", "s24.flac", "s8.flac", "vbr.mp3"]
)
def test_audio_is_described_as_pyav_does(fixtures, name):
    path = str(fixtures / "audio" / name)
    meta = hub._read_audio_meta(path)
    with av.open(path) as file:
        stream = file.streams.audio[0]
        assert (meta["sample_rate"], meta["nchannels"]) == (stream.sample_rate, stream.channels)
        assert meta["sample_format"] == stream.format.name and meta["frame_size"] >= stream.frame_size
    assert meta["duration"] * meta["time_base"] == pytest.approx(soundfile.info(path).duration)
