"""Rows for medical volumes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from peers import data
from peers.arrays import load
from peers.data import Array
from peers.row import Row, use


def scan(slices: int, side: int) -> Array:
    """Twelve bits of tissue and noise inside a circle, and nothing around it."""
    inside = np.hypot(*np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]) < 0.9
    tissue = np.stack([data.photo(side, side, seed)[..., 0] for seed in range(8)]).astype("i2") * 8
    noise = np.random.default_rng(0).integers(0, 16, (slices, side, side), "i2")
    return np.asarray((np.resize(tissue, noise.shape) + noise) * inside)


def write_nifti(path: Path, scale: int) -> None:
    nibabel = use("nibabel")
    nibabel.save(nibabel.Nifti1Image(scan(256 * scale, 256).T, np.eye(4)), path)


def write_series(path: Path, scale: int) -> None:
    pydicom = use("pydicom")
    path.mkdir(exist_ok=True)
    for index, pixels in enumerate(scan(200 * scale, 512)):
        file = pydicom.Dataset()
        file.SOPClassUID, file.SOPInstanceUID = pydicom.uid.CTImageStorage, f"1.2.3.{index}"
        file.set_pixel_data(pixels, "MONOCHROME2", 16)
        file.StudyInstanceUID, file.SeriesInstanceUID, file.Modality = "1.2", "1.2.3", "CT"
        file.ImageOrientationPatient, file.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, -index]
        file.PixelSpacing = [0.7, 0.7]
        file.save_as(path / f"{index:05}.dcm", enforce_file_format=True)


def pydicom_series(folder: str) -> Array:
    slices = [use("pydicom").dcmread(path) for path in Path(folder).iterdir()]
    slices.sort(key=lambda file: float(file.ImagePositionPatient[2]))
    return np.stack([file.pixel_array for file in slices])


def simpleitk_series(folder: str) -> Any:
    reader = use("SimpleITK").ImageSeriesReader()
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(folder))
    return use("SimpleITK").GetArrayFromImage(reader.Execute())


ROWS = {
    "nifti": Row(
        "256x256x256 .nii.gz, 2 threads",
        data.cached("scan.nii.gz", write_nifti),
        lambda path: load(path, threads=2),
        {"nibabel": lambda path: np.asarray(use("nibabel").load(path).dataobj)},
        2,
        cores=2,
    ),
    "series": Row(
        "DICOM series of 200 slices, 2 threads",
        data.cached("series", write_series),
        lambda folder: use("zt").load_series(folder, threads=2),
        {"pydicom": pydicom_series, "SimpleITK": simpleitk_series},
        3,
        cores=2,
    ),
}
