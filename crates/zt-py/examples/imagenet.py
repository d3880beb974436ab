"""The ImageNet recipes for training and for evaluation, from a dataset as it is shipped.

python imagenet.py train|evaluate DATASET

DATASET is a folder with one subfolder a class, a WebDataset tar of `jpg` and `cls` members, or a
Parquet file with a column `image` (of bytes, or Hugging Face's struct) and a column `label`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import zt
from numpy.typing import NDArray

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SHARED: dict[str, Any] = {"normalize": (MEAN, STD), "channels_first": True, "on_error": "skip"}
RECIPES: dict[str, dict[str, Any]] = {
    "train": {"resize": (224, 224), "random_crop": (0.08, 1.0), "random_flip": True, **SHARED},
    "evaluate": {"resize": 256, "center_crop": (224, 224), **SHARED},
}
BATCH_SIZE = 64

Pairs = Iterator[tuple[NDArray[np.float32], NDArray[np.int64]]]


def labelled(samples: Iterator[tuple[Any, int]], recipe: dict[str, Any]) -> Pairs:
    """Decodes `(source, label)` pairs ahead. A label waits here only until its batch comes out."""
    labels: dict[int, int] = {}

    def sources() -> Iterator[Any]:
        for position, (source, label) in enumerate(samples):
            labels[position] = label
            yield source

    for batch in zt.batches(sources(), BATCH_SIZE, **recipe):
        for position, error in batch.errors:
            print("skipped", error, file=sys.stderr)
            del labels[position]
        yield batch.array, np.array([labels.pop(position) for position in batch.indices], np.int64)


def from_folder(folder: Path, recipe: dict[str, Any]) -> Pairs:
    classes = sorted(path.name for path in folder.iterdir() if path.is_dir())
    numbers = {name: number for number, name in enumerate(classes)}
    files = ((member, numbers[name.split("/")[0]]) for name, member in zt.members(folder) if "/" in name)
    return labelled(files, recipe)


def from_tar(shard: Path, recipe: dict[str, Any]) -> Pairs:
    return labelled(((sample["jpg"], int(sample["cls"].read())) for sample in zt.samples(shard)), recipe)


def from_parquet(path: Path, recipe: dict[str, Any]) -> Pairs:
    import pyarrow as pa
    import pyarrow.parquet

    for rows in pyarrow.parquet.ParquetFile(path).iter_batches(BATCH_SIZE, columns=["image", "label"]):
        images = rows["image"].field("bytes") if pa.types.is_struct(rows["image"].type) else rows["image"]
        batch = zt.load_batch(images, **recipe)
        yield batch.array, rows["label"].to_numpy()[batch.indices]


def read(dataset: Path, recipe: dict[str, Any]) -> Pairs:
    reader = from_folder if dataset.is_dir() else from_parquet if dataset.suffix == ".parquet" else from_tar
    return reader(dataset, recipe)


if __name__ == "__main__":
    for images, labels in read(Path(sys.argv[2]), RECIPES[sys.argv[1]]):
        # `torch.from_numpy(images)` is the model's input, with no copy.
        print(images.shape, images.dtype, labels.tolist())
