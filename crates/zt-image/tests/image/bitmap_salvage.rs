//! PNG, GIF, WebP and the simple formats when they are cut short, untidy or damaged.

use zt_image::zt_core::{DType, ErrorKind, Format, Tensor};
use zt_image::{Apng, Bmp, Color, Dib, Gif, Ico, Pcx, Png, Pnm, Sgi, Tga, Transform, Webp, Xbm};

use crate::cuts::{family, open_salvaging, remarks, salvaged};
use crate::fixtures::{assert_same, decode, encode, fixture, open};
use crate::round_trip::noise;

fn select(format: &impl Format, file: &[u8], selection: &str) -> Tensor {
    open(format, file).unwrap().primary().unwrap().select(selection).unwrap().read().unwrap()
}

/// Checks what salvage makes of `cut`, and returns how many rows or frames of it are real.
fn real_rows(format: &impl Format, cut: &[u8], whole: &Tensor, what: &str) -> usize {
    let (array, warnings) = match salvaged(format, cut) {
        Ok(salvaged) => salvaged,
        Err(error) => {
            assert!(error.kind() == ErrorKind::Damaged && !error.is_panic(), "{what}: {error}");
            assert!(decode(format, cut).is_err(), "{what}");
            return 0;
        }
    };
    let (count, verdict) = (whole.shape()[0], open(format, cut).and_then(|file| file.verify()));
    let row_len = whole.bytes().len() / count;
    if warnings.is_empty() {
        assert!(array == *whole && decode(format, cut).unwrap() == *whole, "{what}");
        return count;
    }
    assert!(verdict.is_err(), "{what} verifies");
    // Nothing says that a GIF which stops in or just after its first frame had more.
    if array.shape().len() < whole.shape().len() {
        let first = Tensor::from_vec(array.shape(), whole.bytes()[..row_len].to_vec()).unwrap();
        return real_rows(format, cut, &first, what) / array.shape()[0];
    }
    let real = match warnings.split_once("; rows ") {
        Some((_, lost)) => {
            let numbers: Vec<usize> =
                lost.split(' ').filter_map(|word| word.parse().ok()).collect();
            let lost = numbers[0]..numbers[1] + 1;
            assert_eq!(array.shape(), whole.shape(), "{what}");
            assert!(
                array.bytes()[lost.start * row_len..lost.end * row_len].iter().all(|&b| b == 0)
            );
            assert!(decode(format, cut).unwrap_err().message().contains("salvage"), "{what}");
            if lost.start == 0 { lost.end..count } else { 0..lost.start }
        }
        None if warnings.contains("any may be wrong") => {
            assert!(array == *whole, "{what}");
            return count;
        }
        None => 0..array.shape()[0],
    };
    let bytes = real.start * row_len..real.end * row_len;
    assert!(array.bytes()[bytes.clone()] == whole.bytes()[bytes.clone()], "{what}: {warnings}");
    if !real.is_empty() {
        let window = select(format, cut, &format!("{}:{}", real.start, real.end));
        assert!(window.bytes()[..] == whole.bytes()[bytes], "{what}");
    }
    real.len()
}

/// Some cut of each file must leave a part of it, unless the file is among the `exceptions`.
fn check_cuts(format: impl Format, folder: &str, extensions: &[&str], exceptions: &[&str]) {
    for name in family(folder, extensions) {
        let file = fixture(&name);
        let whole = decode(&format, &file).unwrap();
        assert_eq!(remarks(&format, &file), "", "{name}");
        let ends = (1..file.len())
            .filter(|len| len % (file.len() / 150 + 1) == 0 || len + 30 > file.len());
        let real = |len| real_rows(&format, &file[..len], &whole, &format!("{name} cut to {len}"));
        let parts = ends.map(real).filter(|real| (1..whole.shape()[0]).contains(real)).count();
        assert!(parts > 0 || exceptions.iter().any(|end| name.ends_with(end)), "{name}");
    }
}

#[test]
fn a_cut_png_or_apng_is_a_true_prefix() {
    check_cuts(Png::new(), "png", &[".png"], &[]);
    check_cuts(Apng::new(), "png", &[".apng"], &[]);
}

#[test]
fn a_cut_gif_is_a_true_prefix() {
    // These two have a delay, and so are taken for animations that have no whole frame.
    check_cuts(Gif::new(), "gif", &[".gif"], &["inset.gif", "oversized.gif"]);
}

#[test]
fn a_cut_webp_is_a_true_prefix() {
    check_cuts(Webp::new(), "webp", &[".webp"], &["one_frame.webp"]);
}

#[test]
fn a_cut_bitmap_keeps_the_rows_that_it_stores_first() {
    check_cuts(Bmp::new(), "bitmaps", &[".bmp"], &[]);
    check_cuts(Dib::new(), "bitmaps", &[".dib"], &[]);
    check_cuts(Ico::new(), "bitmaps", &[".ico"], &[]);
    check_cuts(Pcx::new(), "bitmaps", &[".pcx"], &["/l.pcx", "/p.pcx"]);
    check_cuts(Pnm::new(), "bitmaps", &[".pbm", ".pgm", ".ppm", ".pam", ".pfm"], &[]);
    check_cuts(Sgi::new(), "bitmaps", &[".sgi"], &[]);
    check_cuts(Tga::new(), "bitmaps", &[".tga"], &[]);
    check_cuts(Xbm::new(), "bitmaps", &[".xbm"], &[]);
}

#[test]
fn bytes_after_the_picture_are_a_remark() {
    fn check(format: impl Format, name: &str) {
        let file = fixture(name);
        let longer = [&file[..], b" and another picture\n"].concat();
        assert_same(&decode(&format, &longer).unwrap(), &decode(&format, &file).unwrap());
        assert!(remarks(&format, &longer).contains("follow the picture"), "{name}");
    }
    check(Png::new(), "png/rgb.png");
    check(Apng::new(), "png/regions.apng");
    check(Gif::new(), "gif/clip.gif");
    check(Webp::new(), "webp/lossy.webp");
    check(Bmp::new(), "bitmaps/rle8.bmp");
    check(Ico::new(), "bitmaps/masked.ico");
    check(Pcx::new(), "bitmaps/rgb.pcx");
    check(Pnm::new(), "bitmaps/plain.pgm");
    check(Sgi::new(), "bitmaps/rle.sgi");
    check(Tga::new(), "bitmaps/rgb.tga");
    check(Xbm::new(), "bitmaps/1.xbm");
}

#[test]
fn a_crop_before_the_cut_reads_and_one_across_it_needs_salvage() {
    let file = fixture("png/rgb.png");
    let (cut, crop) = (&file[..file.len() / 2], Transform::new().crop(2, 3, 9, 20).resize(5, 5));
    let png = Png::new().transform(crop);
    assert_same(&decode(&png, cut).unwrap(), &decode(&png, &file).unwrap());
    let across = Png::new().transform(crop.crop(2, 3, 30, 20));
    assert!(decode(&across, cut).unwrap_err().message().contains("salvage"));
    assert!(salvaged(&across, cut).unwrap().1.contains("to 32 are zeros"));
}

#[test]
fn a_garbled_size_is_not_filled_with_zeros() {
    let error = salvaged(&Pnm::new(), b"P5 4 100000000 255 abcdefgh").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
    let (rows, _) = salvaged(&Pnm::new(), b"P5 4 3 255 abcdefghi").unwrap();
    assert_eq!(rows.bytes()[..], *b"abcdefgh\0\0\0\0");
}

#[test]
fn a_garbled_frame_repeats_the_last_good_one_and_later_frames_keep_their_place() {
    fn check(format: impl Format, garble: impl Fn(&mut [u8])) {
        let frames = noise(&DType::U8, &[4, 9, 11, 3], 5);
        let mut file = encode(&format, &frames).unwrap();
        garble(&mut file);
        assert!(decode(&format, &file).unwrap_err().message().contains("salvage"));
        assert_eq!(select(&format, &file, "0").bytes()[..], frames.bytes()[..9 * 11 * 3]);
        let (found, warnings) = salvaged(&format, &file).unwrap();
        let mut want = frames.bytes().to_vec();
        want.copy_within(..9 * 11 * 3, 9 * 11 * 3);
        assert!(
            found.bytes()[..] == want && warnings.contains("frames 1 to 1 repeat"),
            "{warnings}"
        );
    }
    fn find(file: &[u8], mark: &[u8], nth: usize) -> usize {
        (0..file.len()).filter(|&at| file[at..].starts_with(mark)).nth(nth).unwrap()
    }
    check(Apng::new(), |file| file[find(file, b"fdAT", 0) + 20] ^= 0x55);
    // No LZW code size is so large.
    check(Gif::new(), |file| {
        let descriptor = find(file, b",\0\0\0\0\x0b\0\x09\0", 1) + 9;
        let table_len = if file[descriptor] & 0x80 == 0 { 0 } else { 6 << (file[descriptor] & 7) };
        file[descriptor + 1 + table_len] = 13;
    });
    check(Webp::new(), |file| {
        let codes = find(file, b"VP8L", 1) + 13;
        file[codes..][..12].fill(0xff);
    });
}

#[test]
fn a_cut_animation_ends_early_and_keeps_its_delays() {
    let file = fixture("png/regions.apng");
    let cut = &file[..file.len() - 40];
    assert!(decode(&Apng::new(), cut).unwrap_err().message().contains("salvage"));
    let archive = open_salvaging(&Apng::new(), cut).unwrap();
    let delays = archive.primary().unwrap().attributes().get("delays");
    assert_eq!(delays, Some(&vec![0.1, 0.02, 0.03, 0.04].into()));
    let first = Apng::new().transform(Transform::new().frame(0).color(Color::Rgb));
    assert_same(&decode(&first, cut).unwrap(), &decode(&first, &file).unwrap());
}
