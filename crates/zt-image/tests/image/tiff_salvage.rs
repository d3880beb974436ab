//! What is left of a damaged TIFF.

use zt_image::zt_core::{DType, Entry};
use zt_image::{Tiff, Transform};

use crate::cuts::*;
use crate::fixtures::*;
use crate::tiff::{noise, tiff};

#[test]
fn a_cut_leaves_a_true_prefix() {
    for name in family("tiff", &[".tif"]) {
        let file = fixture(&name);
        let whole = open(&Tiff::new(), &file).unwrap().entry("image").unwrap().read().unwrap();
        for len in (0..file.len()).rev().step_by(17) {
            assert_true_prefix(&Tiff::new(), &file[..len], &whole, &format!("{name} cut to {len}"));
        }
    }
}

#[test]
fn a_cut_strip_gives_its_first_rows() {
    let array = noise(DType::U8, &[100, 100]);
    for level in [0, 6] {
        let file = encode(&Tiff::new().level(level), &array).unwrap();
        let cut = &file[..file.len() - 2050];
        assert_eq!(assert_true_prefix(&Tiff::new(), cut, &array, "noise") / 100, 79);
        assert!(salvaged(&Tiff::new(), cut).unwrap().1.ends_with("rows 79 to 99 are zeros"));
    }
}

#[test]
fn a_cut_checksum_is_only_remarked_on() {
    let file = encode(&Tiff::new().level(6), noise(DType::U8, &[9, 9])).unwrap();
    assert!(remarks(&Tiff::new(), &file[..file.len() - 2]).contains("after its last pixel"));
}

#[test]
fn a_corrupt_strip_or_page_spares_the_others() {
    for (shape, lost, outcome) in [
        (&[768, 1024][..], "256:512", "rows 256 to 511 are zeros"),
        (&[3, 256, 1024, 1], "1", "in page 1, rows 0 to 255 are zeros"),
    ] {
        let array = noise(DType::U8, shape);
        let mut file = encode(&Tiff::new().level(1), &array).unwrap();
        let middle = file.len() / 2;
        file[middle] ^= 1;
        assert!(decode(&Tiff::new(), &file).unwrap_err().message().contains("salvage"));
        let (found, warnings) = salvaged(&Tiff::new(), &file).unwrap();
        assert!(warnings.ends_with(outcome), "{warnings}");
        let mut want = array.bytes().to_vec();
        want[256 << 10..512 << 10].fill(0);
        assert!(found.bytes()[..] == want, "{lost}");
    }
}

#[test]
fn a_cut_tile_is_named_by_its_columns() {
    let file = tiff("planar_tiles_u16");
    let (_, warnings) = salvaged(&Tiff::new(), &file[..file.len() - 500]).unwrap();
    assert!(warnings.contains("columns 32 to 36 of rows"), "{warnings}");
}

#[test]
fn a_broken_chain_of_pages_ends_early() {
    let array = noise(DType::U8, &[4, 30, 30, 1]);
    let file = encode(&Tiff::new().level(1), &array).unwrap();
    let cut = &file[..file.len() * 5 / 8];
    // The description states the number of pages.
    assert!(open(&Tiff::new(), cut).unwrap_err().message().contains("salvage"));
    let (found, warnings) = salvaged(&Tiff::new(), cut).unwrap();
    assert!(found.shape()[0] == 3 && warnings.contains("after page 2"), "{warnings}");
    assert!(found.bytes()[..1800] == array.bytes()[..1800]);

    // Nothing states it here, and a wild pointer need not have been to any page.
    let mut file = tiff("packbits");
    let directory = u32::from_le_bytes(file[4..8].try_into().unwrap()) as usize;
    let pointer = directory + 2 + 12 * usize::from(file[directory]);
    file[pointer..][..4].fill(0x7F);
    let found = decode(&Tiff::new(), &file).unwrap();
    assert_same(&found, &decode(&Tiff::new(), &tiff("packbits")).unwrap());
    assert_eq!(found.warnings().len(), 1);
}

#[test]
fn a_crop_reads_only_its_blocks() {
    for name in ["planar_tiles_u16", "jpeg_tiles", "palette", "ycbcr_subsampled"] {
        let whole = Entry::from_tensor("whole", decode(&Tiff::new(), &tiff(name)).unwrap());
        let format = Tiff::new().transform(Transform::new().crop(3, 14, 15, 20));
        let want = whole.select("3:18,14:34").unwrap().read().unwrap();
        assert_same(&decode(&format, &tiff(name)).unwrap(), &want);
    }
    let file = encode(&Tiff::new().level(1), noise(DType::U8, &[768, 1024])).unwrap();
    let top = Tiff::new().transform(Transform::new().crop(0, 9, 200, 9));
    assert_same(&decode(&top, &file[..file.len() / 2]).unwrap(), &decode(&top, &file).unwrap());
}
