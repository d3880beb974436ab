use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use zt_image::Jpeg2000;
use zt_image::zt_core::{Context, DType, ErrorKind, Format, ReadAt, Result, Source, Tensor};
use zt_npy::Npy;

use crate::cuts::{assert_true_prefix, family, remarks, salvaged};
use crate::fixtures::{assert_same, decode, encode, fixture, largest_difference, open};

const START_OF_TILE: [u8; 4] = [0xFF, 0x90, 0, 10];
const END_OF_CODESTREAM: [u8; 2] = [0xFF, 0xD9];

fn pattern(dtype: DType, shape: &[usize]) -> Tensor {
    let mask = if dtype == DType::BOOL { 1 } else { 0xFF };
    let bytes = (0..dtype.byte_len(shape).unwrap()).map(|i| (i * i / 7) as u8 & mask);
    Tensor::from_bytes(dtype, shape, bytes.collect::<Vec<u8>>()).unwrap()
}

fn last_tile(file: &[u8]) -> usize {
    file.windows(4).rposition(|bytes| bytes == START_OF_TILE).unwrap()
}

#[track_caller]
fn assert_damaged(file: &[u8]) {
    assert_eq!(decode(&Jpeg2000::new(), file).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn lossy_files_match_pillow() {
    for name in ["lossy", "ycbcr"] {
        let pillows = decode(&Npy::new(), &fixture(&format!("jpeg2000/{name}.npy"))).unwrap();
        let ours = decode(&Jpeg2000::new(), &fixture(&format!("jpeg2000/{name}.jp2"))).unwrap();
        assert!(largest_difference(&ours, &pillows) <= 2, "{name}");
    }
}

#[test]
fn every_depth_and_channel_count_round_trips() {
    let shapes =
        [&[1, 1][..], &[9, 13], &[9, 13, 2], &[40, 33, 3], &[9, 13, 4], &[9, 13, 6], &[3, 2050]];
    for dtype in [DType::BOOL, DType::U8, DType::U16] {
        for shape in shapes {
            let array = pattern(dtype.clone(), shape);
            for codestream in [false, true] {
                let file = encode(&Jpeg2000::new().codestream(codestream), &array).unwrap();
                assert_eq!(file.starts_with(&[0xFF, 0x4F]), codestream);
                assert_same(&decode(&Jpeg2000::new(), &file).unwrap(), &array);
            }
        }
    }
}

#[test]
fn quality_trades_size_for_fidelity() {
    let array = decode(&Jpeg2000::new(), &fixture("jpeg2000/rgb.jp2")).unwrap();
    let [low, high] =
        [20, 95].map(|quality| encode(&Jpeg2000::new().quality(quality), &array).unwrap());
    let error = |file| largest_difference(&decode(&Jpeg2000::new(), file).unwrap(), &array);
    assert!(low.len() < high.len() && error(&low) > error(&high) && error(&high) < 10);
}

#[test]
fn what_cannot_be_held_is_refused() {
    for array in [
        pattern(DType::F32, &[4, 4]),
        pattern(DType::I16, &[4, 4]),
        pattern(DType::U8, &[2, 4, 4, 1]),
    ] {
        assert_eq!(encode(&Jpeg2000::new(), array).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    let error = encode(&Jpeg2000::new().quality(0), pattern(DType::U8, &[4, 4])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_missing_tile_is_damage_even_before_an_end_marker() {
    let file = fixture("jpeg2000/tiles.j2k");
    assert_damaged(&[&file[..last_tile(&file)], &END_OF_CODESTREAM].concat());
}

#[test]
fn a_cut_tile_is_damage_even_if_its_length_agrees() {
    let file = fixture("jpeg2000/gray.j2k");
    let (tile, end) = (last_tile(&file), file.len() - 100);
    let mut cut = [&file[..end], &END_OF_CODESTREAM].concat();
    assert_damaged(&cut);
    cut[tile + 6..tile + 10].copy_from_slice(&((end - tile) as u32).to_be_bytes());
    assert_damaged(&cut);
}

#[test]
fn the_last_tile_need_not_state_its_length() {
    let file = fixture("jpeg2000/gray.j2k");
    let mut open_ended = file.clone();
    open_ended[last_tile(&file) + 6..][..4].fill(0);
    let [ours, whole] = [&open_ended, &file].map(|file| decode(&Jpeg2000::new(), file).unwrap());
    assert_same(&ours, &whole);
}

#[test]
fn headers_alone_give_the_shape() {
    let archive = open(&Jpeg2000::new(), &fixture("jpeg2000/twelve_bits.jp2")[..200]).unwrap();
    let image = archive.primary().unwrap();
    assert_eq!(image.exact_shape().unwrap(), [35, 45]);
    assert_eq!(image.attributes().get("stored_bits"), Some(&12.into()));
    assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_cut_leaves_whole_tiles_and_zeros() {
    for name in family("jpeg2000", &[".jp2", ".j2k", ".j2c"]) {
        let file = fixture(&name);
        let whole = decode(&Jpeg2000::new(), &file).unwrap();
        for len in (0..file.len()).rev().step_by(41) {
            let what = format!("{name} cut to {len}");
            assert_true_prefix(&Jpeg2000::new(), &file[..len], &whole, &what);
        }
    }
    let file = fixture("jpeg2000/tiles.j2k");
    let (_, warnings) = salvaged(&Jpeg2000::new(), &file[..last_tile(&file) + 14]).unwrap();
    assert!(
        warnings.contains("to 44 of rows") && warnings.ends_with("to 34 are zeros"),
        "{warnings}"
    );
}

#[test]
fn a_cut_in_a_tile_part_beyond_the_stated_number_is_damage() {
    let file = fixture("jpeg2000/gray.j2k");
    // The tile again, with a length of 99, as part 1 of 1.
    let uncounted = [&START_OF_TILE[..], &[0, 0, 0, 0, 0, 99, 1, 1, 0xFF, 0x93]].concat();
    assert_damaged(&[&file[..file.len() - 2], &uncounted].concat());
}

#[test]
fn a_missing_end_marker_and_trailing_bytes_are_only_remarked_on() {
    let file = fixture("jpeg2000/tiles.j2k");
    let trailing = [&file[..], b"more"].concat();
    for (untidy, remark) in [(&file[..file.len() - 2], "is missing"), (&trailing, "4 bytes")] {
        let [ours, whole] = [untidy, &file].map(|file| decode(&Jpeg2000::new(), file).unwrap());
        assert_same(&ours, &whole);
        assert!(remarks(&Jpeg2000::new(), untidy).contains(remark));
    }
}

/// The bytes of a file, which panic once so many reads are spent.
struct Fragile(Vec<u8>, AtomicUsize);

impl ReadAt for Fragile {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        assert!(self.1.fetch_sub(1, SeqCst) != 0, "a bug in the reader");
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

#[test]
fn a_panic_in_any_read_is_an_error_and_no_abort() {
    let file = fixture("jpeg2000/lossy.jp2");
    let read = |reads| {
        let source = Source::from_reader(Fragile(file.clone(), AtomicUsize::new(reads)));
        Jpeg2000::new().open(&source, &Context::new())?.primary()?.read()
    };
    let errors: Vec<_> = (0..).map_while(|reads| read(reads).err()).collect();
    assert!(!errors.is_empty());
    for error in errors {
        assert!(error.is_panic() && error.message().contains("a bug in the reader"), "{error}");
    }
}

/// One tile of 4096 by 4096 bytes with no wavelet levels and no data, and these further segments in
/// its main header and in its tile-part's (ISO/IEC 15444-1 annex A).
fn empty_codestream(main: &[u8], tile: &[u8]) -> Vec<u8> {
    let grid = [4096_u32, 4096, 0, 0, 4096, 4096, 0, 0].map(u32::to_be_bytes);
    let size = [b"\xFF\x4F\xFF\x51\0\x29\0\0", grid.as_flattened(), &[0, 1, 7, 1, 1]].concat();
    let (quantization, len) = ([0xFF, 0x5C, 0, 4, 0x40, 0x40], 15 + tile.len() as u8);
    let part = [&START_OF_TILE[..], &[0, 0, 0, 0, 0, len, 0, 1], tile, &[0xFF, 0x93, 0]].concat();
    [&size[..], main, &quantization, &part, &END_OF_CODESTREAM].concat()
}

#[test]
fn a_header_that_cuts_a_tile_into_millions_of_packets_is_refused() {
    // The exponents of a precinct's height and width share a byte.
    let style =
        |layers: u8, precinct| [0xFF, 0x52, 0, 13, 1, 0, layers, 1, 0, 0, 4, 4, 0, 1, precinct];
    let (usual, of_component) = (style(0, 0xFF), [0xFF, 0x53, 0, 10, 0, 1, 0, 4, 4, 0, 1, 0]);
    for file in [
        empty_codestream(&style(0, 0), &[]),
        empty_codestream(&style(0xFF, 0x44), &[]),
        empty_codestream(&[&usual[..], &of_component].concat(), &[]),
        empty_codestream(&usual, &style(0, 0)),
    ] {
        assert_eq!(decode(&Jpeg2000::new(), &file).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
    assert!(decode(&Jpeg2000::new(), &empty_codestream(&usual, &[])).is_ok());
}
