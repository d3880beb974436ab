"""NIfTI against nibabel."""

import gzip

import nibabel
import numpy as np
import pytest
import zt
from scipy.spatial.transform import Rotation

VOLUME = np.random.default_rng(0).integers(-900, 3000, (9, 10, 11), "i2")
AFFINE = nibabel.affines.from_matvec(
    Rotation.from_rotvec([0.2, 1, -0.4]).as_matrix() * [2, 3, -4], [5, -6, 7]
)


@pytest.mark.parametrize("form", ["sform", "qform", "neither"])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr", "a.img", "a.img.gz"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_voxels_and_affine_are_nibabels_and_survive_a_conversion(tmp_path, kind, name, form):
    image = kind(VOLUME, None)
    image.header.set_zooms([2, 3, 4])
    if form != "neither":
        getattr(image, f"set_{form}")(AFFINE, code=1)
    nibabel.save(image, tmp_path / name)
    original, entry = nibabel.load(tmp_path / name), zt.open(tmp_path / name)["image"]
    np.testing.assert_array_equal(entry[...], VOLUME)
    np.testing.assert_allclose(entry.attributes["affine"], original.affine, atol=1e-5)
    np.testing.assert_allclose(entry.attributes["spacing"], original.header.get_zooms())

    zt.save(tmp_path / "copy.nii.gz", entry)
    copy = nibabel.load(tmp_path / "copy.nii.gz")
    np.testing.assert_array_equal(copy.dataobj, VOLUME)
    np.testing.assert_allclose(copy.affine, original.affine, atol=1e-5)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f8"])
def test_the_slope_is_applied_on_request_and_kept_in_writing(tmp_path, dtype):
    image = nibabel.Nifti1Image(VOLUME.astype(dtype), AFFINE)
    image.header.set_slope_inter(0.25, -1024)
    nibabel.save(image, path := tmp_path / "a.nii")
    real = nibabel.load(path).get_fdata()
    np.testing.assert_array_equal(zt.load(path, rescale=True), real.astype("f4"), strict=True)
    np.testing.assert_array_equal(
        zt.open(path, rescale=True)["image"][::-2, [3, 1], 4], real[::-2, [3, 1], 4]
    )
    for rescale in (False, True):
        zt.save(tmp_path / "b.nii", zt.open(path, rescale=rescale)["image"])
        np.testing.assert_array_equal(nibabel.load(tmp_path / "b.nii").get_fdata(), real)


def test_an_array_is_written_with_the_affine_given_and_maps_without_a_copy(tmp_path):
    long = np.arange(80_000, dtype="f4").reshape(2, 40_000, 1)
    zt.save(path := tmp_path / "a.nii", long, affine=AFFINE)
    image = nibabel.load(path)
    np.testing.assert_array_equal(image.dataobj, long)
    np.testing.assert_allclose(image.affine, AFFINE)
    mapped = zt.load(path, mmap=True)
    assert not mapped.flags.writeable and np.array_equal(mapped, long)


def test_gzips_checksum_counts_and_spare_bytes_are_remarked_on():
    plain = zt.encode(VOLUME, "nifti")
    zipped = bytearray(gzip.compress(plain))
    zipped[-6] ^= 1
    for read in (zt.load, zt.verify):
        with pytest.raises(zt.DamagedError):
            read(bytes(zipped))
    for file in (plain + b"spare", gzip.compress(plain + b"spare")):
        np.testing.assert_array_equal(zt.load(file), VOLUME)
        assert "5 bytes follow" in zt.verify(file).remarks[0]


def test_an_intercept_that_is_no_number_is_zero(tmp_path):
    nibabel.save(nibabel.Nifti1Image(VOLUME, AFFINE), path := tmp_path / "a.nii")
    data = bytearray(path.read_bytes())
    data[112:120] = np.array([2, np.nan], "<f4").tobytes()
    np.testing.assert_array_equal(zt.load(bytes(data), rescale=True), 2 * VOLUME)


def test_a_compressed_file_must_be_named_so(tmp_path):
    with pytest.raises(ValueError, match=r"\.nii\.gz"):
        zt.save(tmp_path / "a.nii", VOLUME, compress=True)
