"""A PyTorch dataset over a folder of images, with one subfolder a class.

python torch_dataset.py FOLDER
"""

import sys
from pathlib import Path

import torch
import zt
from torch.utils.data import DataLoader, Dataset


class ImageFolder(Dataset[tuple[torch.Tensor, int]]):  # type: ignore[misc, unused-ignore]
    def __init__(self, folder: Path, size: tuple[int, int] = (224, 224)) -> None:
        self.classes = sorted(path.name for path in folder.iterdir() if path.is_dir())
        self.samples = [
            (path, label)
            for label, name in enumerate(self.classes)
            for path in sorted((folder / name).iterdir())
        ]
        self.size = size

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path, label = self.samples[index]
        # The loader's workers already use every core.
        pixels = zt.load(path, color="rgb", resize=self.size, orient=True, threads=1)
        return torch.from_numpy(pixels).permute(2, 0, 1), label


def main(folder: Path) -> None:
    for images, labels in DataLoader(ImageFolder(folder), batch_size=32, num_workers=2):
        print(tuple(images.shape), images.dtype, labels.tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
