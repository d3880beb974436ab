"""Runs each section of the guide as it is printed, on files under the names that it uses."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import av
import gguf
import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

ROOT = Path(__file__).parents[2]
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "docs/guide.md").read_text(), re.M))


@pytest.fixture
def follow(zt, fixtures, tmp_path, monkeypatch):
    """Copies `files` from the fixtures, runs a section's samples in order, and gives their variables."""
    monkeypatch.chdir(tmp_path)

    def run(title, files, **names):
        for name, fixture in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(fixtures / fixture, name)
        for language, sample in re.findall(r"```(\w+)\n(.*?)```", SECTIONS[title], re.S):
            if language == "python":
                exec(sample, names)
                continue
            assert language == "console"
            # The guide shows the output only of a command that fails.
            for line, output in re.findall(r"^\$ zt (.*)\n((?:[^$].*\n)*)", sample, re.M):
                printed = zt(*shlex.split(line), status=1 if output else 0)
                assert not output or printed == output
        return names

    return run


def test_every_section_has_a_test():
    assert all(f"test_{title.lower().replace(' ', '_')}" in globals() for title in SECTIONS)
    assert len(SECTIONS) == 5


def test_train_on_images(follow):
    Path("photos/dog").mkdir(parents=True)
    Image.new("L", (40, 30), 255).save("photos/dog/white.png")
    Path("photos/dog/bad.jpg").write_text("gone")
    steps = []
    files = {"photos/cat/1.jpg": "jpeg/orientation_6.jpg", "photos/cat/2.jpg": "jpeg/cmyk.jpg"}
    names = follow("Train on images", files, step=lambda *batch: steps.append(batch))

    upright = ImageOps.exif_transpose(Image.open("photos/cat/1.jpg")).convert("RGB")
    assert_array_equal(names["photo"], upright.resize((224, 224), Image.BILINEAR))
    mean, std = np.array(names["imagenet"])
    assert len(steps) == 2
    for pictures, labels in steps:
        assert (pictures.shape, pictures.dtype, sorted(labels)) == ((3, 3, 224, 224), "f4", [0, 0, 1])
        assert_allclose(pictures[labels == 1][0, :, 9, 9], (1 - mean) / std, rtol=1e-6)
    assert names["held_out"].array.shape == (2, 3, 224, 224)


def test_speech(follow):
    names = follow("Speech", {"speech/a.flac": "audio/s16.flac", "speech/b.mp3": "audio/vbr.mp3"})
    stored = [soundfile.info(path) for path in ("speech/a.flac", "speech/b.mp3")]
    lengths = [-(-info.frames * 16000 // info.samplerate) for info in stored]
    assert (names["samples"].shape, names["stored_rate"]) == ((lengths[0], 1), stored[0].samplerate)
    assert_array_equal(soundfile.read("start.wav", dtype="float32")[0], names["samples"][:4000, 0])
    assert names["is_real"].sum(axis=1).tolist() == lengths
    assert_array_equal(names["waveforms"][0, names["is_real"][0]], names["samples"][:, 0])
    assert not names["waveforms"][~names["is_real"]].any()
    written = soundfile.info("b.flac")
    assert (written.frames, written.channels, written.samplerate) == (lengths[1], 1, 16000)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the wheel write movies")
def test_video(follow):
    names = follow("Video", {"clips/a.mp4": "video/sound_aac.mp4", "clips/b.mkv": "video/b_frames.mkv"})
    with av.open("clips/a.mp4") as movie:
        times, frames = zip(
            *((f.time, f.to_ndarray(format="rgb24")) for f in movie.decode(video=0)), strict=True
        )
    assert_allclose(names["times"], np.array(times)[[3, 30, 7]])
    # FFmpeg's conversion to RGB rounds otherwise.
    assert_allclose(names["frames"], np.array(frames, float)[[3, 30, 7]], atol=3)
    assert_allclose(names["part"], np.array(frames, float)[10:30:5], atol=3)
    assert len(names["brightness"]) == len(frames)
    assert names["batch"].array.shape == (2, 16, 224, 224, 3)
    assert_array_equal(names["batch"].array[0], names["clip"])
    with av.open("preview.mp4") as preview:
        assert [frame.time for frame in preview.decode(video=0)] == [index / 8 for index in range(16)]
    assert Image.open("sheet.png").format == "PNG"


def test_convert_a_model(follow):
    follow("Convert a model", {"checkpoint.pt": "torch/training.pt", "model.gguf": "gguf/quantized.gguf"})
    model = safetensors.numpy.load_file("model.safetensors")
    half = dict(safetensors.deserialize(Path("half.safetensors").read_bytes()))
    assert len(model) == 7 and model.keys() == half.keys()
    assert half["0.weight"]["data"] == model["0.weight"].astype(ml_dtypes.bfloat16).tobytes()
    assert half["1.num_batches_tracked"]["dtype"] == "I64"
    assert safetensors.safe_open("model.safetensors", "np").metadata()["epoch"] == "7"
    plain = safetensors.numpy.load_file("dequantized.safetensors")
    for tensor in gguf.GGUFReader("model.gguf").tensors:
        with np.errstate(over="ignore"):
            values = gguf.dequantize(tensor.data, tensor.tensor_type).astype("f2")
        assert_array_equal(plain.pop(tensor.name), values, strict=True)
    assert not plain


def test_audit_a_scrape(follow, fixtures):
    import zt

    Path("scrape").mkdir()
    Path("scrape/cut.jpg").write_bytes((fixtures / "jpeg/baseline.jpg").read_bytes()[:-100])
    Path("scrape/gone.jpg").write_text("<html>404</html>")
    Path("scrape/urls.txt").write_text("a list")
    with pytest.warns(zt.DamageWarning, match="are zeros"):
        names = follow("Audit a scrape", {"scrape/good.jpg": "jpeg/baseline.jpg"})
    assert names["good"] == ["good.jpg"]
    assert names["bad"] == {"cut.jpg": "damaged", "gone.jpg": "damaged", "urls.txt": "unknown_format"}
    assert_array_equal(names["rescued"][0], np.asarray(Image.open("scrape/good.jpg"))[0])
    assert not names["rescued"][-1].any()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_of_the_manual_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], path
