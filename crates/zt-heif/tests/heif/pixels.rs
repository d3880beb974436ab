//! What a build with libavcodec decodes.

use zt_core::{Context, DType, Entry, ErrorKind, Limits, Tensor};
use zt_heif::{Color, Transform};

use crate::decoded::{bytes, distance, read, reference};
use crate::{UPRIGHT, names, open, open_in, patched};

fn part(whole: &Tensor, selection: &str) -> Tensor {
    Entry::from_tensor("", whole.clone()).select(selection).unwrap().read().unwrap()
}

#[test]
fn pixels_are_the_references_but_for_rounding() {
    let mut failures = Vec::new();
    for name in names() {
        let transform =
            if name == "premultiplied.avif" { UPRIGHT.color(Color::Rgba) } else { UPRIGHT };
        let found = read(&open(&name, transform)).unwrap();
        let allowed = match &*name {
            "lossless.avif" | "gray.avif" | "gray.heic" => 0,
            // The references round to the stored depth; this is a level of 10 bits.
            _ if *found.dtype() == DType::U16 => 64,
            // Dividing by an alpha of a half doubles the difference.
            "premultiplied.avif" => 4,
            // libavif uses libyuv, whose 6-bit factors are this far from H.273's equations here.
            "rgb.avif" | "animation.avif" => 3,
            _ => 2,
        };
        let distance = distance(&found, &reference(&name));
        failures.extend((distance > allowed).then_some((name, distance)));
    }
    assert_eq!(failures, []);
}

#[test]
fn a_crop_is_a_slice_of_the_whole() {
    for name in ["grid.avif", "grid.heic", "rgba.heic", "deep10.avif", "turned.heic"] {
        let whole = read(&open(name, UPRIGHT)).unwrap();
        for (top, left, height, width) in
            [(1, 3, 9, 8), (0, 0, 64, 64), (64, 64, 6, 36), (65, 67, 3, 2), (3, 63, 2, 2)]
        {
            if top + height <= whole.shape()[0] && left + width <= whole.shape()[1] {
                let found = read(&open(name, UPRIGHT.crop(top, left, height, width))).unwrap();
                assert_eq!(
                    found,
                    part(&whole, &format!("{top}:{}, {left}:{}", top + height, left + width)),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_clean_aperture_is_measured_from_the_centre() {
    // 20 by 10 pixels, whose centre is 19 left of and 25 above that of the 64 by 64 that are coded.
    let fractions = [20, 1, 10, 1, -19, 1, -25, 1].map(i32::to_be_bytes);
    let file = patched("rgb.heic", b"clap", 4, fractions.as_flattened());
    let found = read(&open_in(&file, UPRIGHT, &Context::new()).unwrap()).unwrap();
    assert_eq!(found, part(&read(&open("rgb.heic", UPRIGHT)).unwrap(), "2:12, 3:23"));
}

#[test]
fn a_lost_tile_needs_salvage_unless_a_crop_avoids_it() {
    let (file, whole) = (bytes("grid.avif"), read(&open("grid.avif", UPRIGHT)).unwrap());
    let read_cut =
        |transform, context: &Context| read(&open_in(&file[..file.len() - 9], transform, context)?);
    assert!(read_cut(UPRIGHT, &Context::new()).unwrap_err().to_string().contains("salvage"));
    assert_eq!(
        read_cut(UPRIGHT.crop(0, 0, 60, 100), &Context::new()).unwrap(),
        part(&whole, ":60")
    );

    let strict = open_in(&file[..file.len() - 9], UPRIGHT, &Context::new()).unwrap();
    assert_eq!(
        strict.primary().unwrap().select(..63).unwrap().read().unwrap(),
        part(&whole, ":63")
    );

    let found = read_cut(UPRIGHT, &Context::new().with_salvage(true)).unwrap();
    assert!(found.warnings()[0].message().contains("rows 63 to 69 of columns 63 to 99 are zeros"));
    assert!(part(&found, "63:, 63:").bytes().iter().all(|&byte| byte == 0));
    for kept in [":63", ":, :63"] {
        assert_eq!(part(&found, kept), part(&whole, kept));
    }
}

#[test]
fn a_cut_animation_ends_early_under_salvage() {
    let (file, whole) = (bytes("animation.avif"), read(&open("animation.avif", UPRIGHT)).unwrap());
    let cut = &file[..file.len() - 9];
    let strict = open_in(cut, UPRIGHT, &Context::new()).unwrap();
    assert!(read(&strict).unwrap_err().to_string().contains("salvage"));
    assert_eq!(strict.primary().unwrap().select(..3).unwrap().read().unwrap(), part(&whole, ":3"));

    let found = read(&open_in(cut, UPRIGHT, &Context::new().with_salvage(true)).unwrap()).unwrap();
    assert_eq!((&found.bytes()[..], found.warnings().len()), (&part(&whole, ":3").bytes()[..], 1));
}

#[test]
fn the_limit_on_decoded_bytes_holds_behind_a_small_result() {
    let context = Context::new().with_limits(Limits::new().max_decoded_bytes(1000));
    for name in ["grid.heic", "rgb.heic"] {
        let archive = open_in(&bytes(name), Transform::new().crop(0, 0, 2, 2), &context).unwrap();
        assert_eq!(read(&archive).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}
