"""DICOM series, real values and windows, against pydicom and the standard's geometry."""

import shutil

import nibabel
import numpy as np
import pydicom
import pytest
import zt
from pydicom.pixels import apply_modality_lut, apply_windowing
from scipy.spatial.transform import Rotation

ACROSS, DOWN, NORMAL = Rotation.from_rotvec([0.3, -0.2, 0.5]).as_matrix().T.round(6)
VOLUME = np.random.default_rng(0).integers(0, 2000, (5, 6, 7), "u2")


def write_slice(path, index, series=1, **elements):
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.CTImageStorage, f"1.2.{series}.{index}"
    data.set_pixel_data(VOLUME[index], "MONOCHROME2", 12)
    data.SeriesInstanceUID, data.SeriesNumber, data.Modality = f"1.2.{series}", series, "CT"
    data.ImageOrientationPatient = [*ACROSS, *DOWN]
    data.ImagePositionPatient = list((np.array([10, -20, 30]) + 2.5 * index * NORMAL).round(3))
    data.PixelSpacing, data.RescaleSlope, data.RescaleIntercept = [0.5, 0.75], 1 + index / 2, -1024
    data.update(elements)
    data.save_as(path, enforce_file_format=True)
    return data


@pytest.fixture
def folder(tmp_path):
    """Five slices whose names are out of order."""
    (tmp_path / "ct").mkdir()
    for index, name in enumerate("caebd"):
        write_slice(tmp_path / "ct" / name, index)
    return tmp_path / "ct"


def real_values(folder):
    slices = [pydicom.dcmread(folder / name) for name in "caebd"]
    return np.stack([apply_modality_lut(data.pixel_array, data) for data in slices]).astype("f4")


def test_slices_ascend_along_their_normal_each_with_its_own_slope(folder):
    np.testing.assert_array_equal(zt.load_series(folder), VOLUME, strict=True)
    np.testing.assert_array_equal(zt.load_series(folder, rescale=True), real_values(folder), strict=True)
    zipped = shutil.make_archive(folder.parent / "ct", "zip", folder)
    np.testing.assert_array_equal(zt.open(zipped, series=True)["image"][::-2], VOLUME[::-2])


def test_every_voxel_of_a_nifti_lands_where_the_standard_puts_it(folder):
    path = folder.parent / "ct.nii.gz"
    with pytest.raises(zt.UnsupportedError, match="rescale"):
        zt.save(path, zt.open(folder, series=True)["image"])
    zt.save(path, zt.open(folder, series=True, rescale=True)["image"])
    image = nibabel.load(path)
    np.testing.assert_array_equal(image.get_fdata(), real_values(folder))
    # PS3.3 C.7.6.2.1.1, for slice 3, row 4 and column 5; then from LPS to RAS.
    place = (
        np.array(pydicom.dcmread(folder / "b").ImagePositionPatient, float)
        + 4 * 0.5 * DOWN
        + 5 * 0.75 * ACROSS
    )
    np.testing.assert_allclose(
        nibabel.affines.apply_affine(image.affine, [3, 4, 5]), place * [-1, -1, 1], atol=2e-3
    )


def test_localisers_reports_and_other_files_are_passed_over_with_a_remark(folder):
    write_slice(folder / "scout", 0, series=2, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    report = write_slice(folder / "report", 0, series=3)
    del report[0x00280000:0x7FE10000]
    report.save_as(folder / "report")
    (folder / "notes.txt").write_text("seen")
    np.testing.assert_array_equal(zt.load_series(folder), VOLUME)
    remarks = zt.verify(folder, series=True).remarks
    assert sorted(remark.split()[0] for remark in remarks) == ["notes.txt", "report", "scout"]


def test_one_of_several_series_must_be_chosen(folder):
    write_slice(folder / "other", 2, series=4)
    with pytest.raises(KeyError, match=r"number 1 \(1.2.1, 5 slices of CT\), number 4"):
        zt.load_series(folder)
    np.testing.assert_array_equal(zt.load_series(folder, series=4), VOLUME[2:3])
    np.testing.assert_array_equal(zt.load_series(folder, series="1.2.1"), VOLUME)
    attributes = zt.open(folder / "other")["image"].attributes
    assert (attributes["series_uid"], attributes["series_number"]) == ("1.2.4", 4)


def test_a_gap_a_repeat_and_a_damaged_slice_are_named(folder):
    (folder / "e").rename(folder / ".e")
    with pytest.raises(zt.DamagedError, match=r"most are 2.50 mm apart, but a and b are 5.00"):
        zt.load_series(folder)
    with pytest.warns(zt.DamageWarning, match="no affine"):
        assert len(zt.load_series(folder, salvage=True)) == 4
    shutil.copy(folder / ".e", folder / "e")
    shutil.copy(folder / ".e", folder / "f")
    with pytest.raises(zt.DamagedError, match="e and f lie in one place"):
        zt.load_series(folder)
    (folder / "f").unlink()
    (folder / "d").write_bytes((folder / "d").read_bytes()[:-9])
    with pytest.raises(zt.DamagedError, match="ct/d"):
        zt.load_series(folder)


def test_a_window_of_the_real_values_becomes_black_to_white(tmp_path):
    data = write_slice(path := tmp_path / "a.dcm", 1, WindowCenter=[40, 600], WindowWidth=[400, 1600])
    # pydicom's window spans the range of the rescaled bits.
    windowed = apply_windowing(apply_modality_lut(data.pixel_array, data), data)
    levels = ((windowed + 1024) / (4095 * 1.5) * 255).round()
    for window in ("stored", (40, 400)):
        np.testing.assert_array_equal(zt.load(path, color="gray", window=window), levels)
    row = zt.load_batch([path], resize=(6, 7), window=(40, 400)).array[0]
    np.testing.assert_array_equal(row, np.dstack([levels] * 3))
    with pytest.raises(ValueError, match="color"):
        zt.load(path, window="stored")


def test_a_window_of_width_one_is_a_threshold(tmp_path):
    data = write_slice(path := tmp_path / "a.dcm", 0)
    real = apply_modality_lut(data.pixel_array, data)
    center = float(np.sort(real, axis=None)[20])
    # PS3.3 C.11.2.1.2.1: black up to the centre less a half.
    np.testing.assert_array_equal(zt.load(path, color="gray", window=(center, 1)), 255 * (real >= center))
    with pytest.raises(ValueError, match="window"):
        zt.load(path, color="gray", window=(0, np.inf))


def test_a_zip_is_read_without_its_hidden_files_and_within_the_limit(folder):
    (folder / "._a.dcm").write_bytes(b"\0\5\x16\7" + bytes(200))
    zipped = shutil.make_archive(folder.parent / "ct", "zip", folder)
    np.testing.assert_array_equal(zt.load_series(zipped), VOLUME)
    with pytest.raises(zt.Error, match="max_decoded_bytes"):
        zt.load_series(zipped, max_decoded_bytes=3 * (folder / "a").stat().st_size)


def test_salvage_names_the_slice_that_lost_rows(folder):
    (folder / "b").write_bytes((folder / "b").read_bytes()[:-9])
    with pytest.warns(zt.DamageWarning, match=r"slice 3 \(b\)"):
        volume = zt.load_series(folder, salvage=True)
    np.testing.assert_array_equal(volume[:, :5], VOLUME[:, :5])
