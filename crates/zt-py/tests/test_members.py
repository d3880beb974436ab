"""The files inside folders, tars and zips, and the examples that feed models from them."""

import io
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import soundfile
import zt
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = ["cat/0.cls", "cat/0.jpg", "cat/1.cls", "cat/1.jpg", "dog/0.cls", "dog/0.jpg"]
LABELS = [0, 0, 1]


@pytest.fixture
def folder(tmp_path, noise):
    folder = tmp_path / "set"
    for name, label, size in zip(NAMES[1::2], LABELS, [(300, 400), (500, 260), (100, 100)], strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise(6, 8, 3)).resize(size).save(folder / name)
        (folder / name).with_suffix(".cls").write_text(str(label))
    return folder


@pytest.fixture
def shard(folder):
    with tarfile.open(folder.with_suffix(".tar"), "w") as tar:
        for name in NAMES:
            tar.add(folder / name, name)
    return folder.with_suffix(".tar")


class Pipe:
    def __init__(self, data):
        self.read = io.BytesIO(data).read


@pytest.mark.parametrize("kind", ["folder", "tar", "gztar", "zip", "bytes", "file", "pipe", "url"])
def test_members_are_sources_with_names_and_bytes(folder, shard, server, kind):
    server.files["/a.tar"] = data = shard.read_bytes()
    given = {
        "folder": folder,
        "tar": shard,
        "bytes": data,
        "file": io.BytesIO(data),
        "pipe": Pipe(data),
        "url": f"{server.url}/a.tar",
    }
    found = dict(zt.members(given.get(kind) or shutil.make_archive(folder, kind, folder)))
    assert sorted(map(os.path.normpath, found)) == list(map(os.path.normpath, NAMES))
    for name, member in [*found.items(), *pickle.loads(pickle.dumps(found)).items()]:
        assert member.name == name and member.read() == (folder / name).read_bytes()
        if name.endswith(".jpg"):
            assert_array_equal(zt.load(member), Image.open(folder / name))


def test_samples_group_neighbours_by_their_key(shard):
    samples = list(zt.samples(shard))
    assert [list(sample) for sample in samples] == [["__key__", "cls", "jpg"]] * 3
    assert [sample["__key__"] for sample in samples] == ["cat/0", "cat/1", "dog/0"]
    with pytest.raises(zt.UnknownFormatError, match="set.tar:cat/0.cls"):
        zt.load(samples[0]["cls"])


def test_a_cut_shard_gives_its_whole_members_and_then_fails(shard):
    with tarfile.open(shard) as tar:
        shard.write_bytes(shard.read_bytes()[: tar.getmember("cat/1.jpg").offset_data + 10])
    seen = []
    with pytest.raises(zt.DamagedError, match="cat/1.jpg"):
        seen.extend(name for name, _ in zt.members(shard))
    assert seen == NAMES[:3]


def evaluated_by_pillow(path):
    picture = Image.open(path)
    width, height = (int(256 * side / min(picture.size)) for side in picture.size)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    return np.asarray(picture.resize((width, height), Image.BILINEAR))[top : top + 224, left : left + 224]


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=240, check=True).stdout


@pytest.mark.parametrize("kind", ["folder", "tar", "parquet"])
def test_the_imagenet_example_gives_pillows_pixels_with_their_labels(folder, shard, kind):
    images = [{"bytes": (folder / name).read_bytes(), "path": name} for name in NAMES[1::2]]
    table = pa.table({"image": [{"bytes": b"junk", "path": "junk"}, *images], "label": [9, *LABELS]})
    pyarrow.parquet.write_table(table, folder.with_suffix(".parquet"))
    dataset = {"folder": folder, "tar": shard, "parquet": folder.with_suffix(".parquet")}[kind]
    assert run_example("imagenet.py", "train", dataset) == f"(3, 3, 224, 224) float32 {LABELS}\n"

    example = runpy.run_path(EXAMPLES / "imagenet.py")
    ((pixels, labels),) = example["read"](dataset, example["RECIPES"]["evaluate"])
    levels = (pixels.transpose(0, 2, 3, 1) * example["STD"] + example["MEAN"]) * 255
    assert_allclose(levels, [evaluated_by_pillow(folder / name) for name in NAMES[1::2]], atol=1.01)
    assert labels.tolist() == LABELS


def test_the_speech_example_pads_to_the_longest(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(4000), 8000)
    soundfile.write(tmp_path / "b.flac", np.zeros((44100, 2)), 44100)
    assert (
        run_example("speech_batch.py", tmp_path / "a.wav", tmp_path / "b.flac")
        == "(2, 16000) float32 [8000, 16000]\n"
    )


def test_the_clip_example_gives_frames_of_planes(fixtures):
    movies = [fixtures / "video" / name for name in ("b_frames.mp4", "b_frames.mkv", "mjpeg.avi")]
    assert run_example("clip_batch.py", *movies) == "(3, 16, 3, 224, 224) float32\n"
