//! Crops, flips and frames equal slices of the picture that has none.

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::{Context, DType, ErrorKind};
use zt_picture::{Color, Conversion, Filter, Model, Orientation, Picture, Region, Transform};

use crate::pictures::*;

const FILTERS: [Filter; 4] = [Filter::Bilinear, Filter::Bicubic, Filter::Lanczos, Filter::Nearest];

fn turned(exif: u32) -> Picture {
    Picture { orientation: Orientation::from_exif(exif), ..rgb(37, 52) }
}

#[test]
fn a_crop_is_a_slice_of_the_upright_picture() {
    for (exif, color) in (1..=8).zip([Color::Rgb, Color::Gray, Color::Rgb16].into_iter().cycle()) {
        let upright = Transform::new().orient(true).color(color);
        let whole = read(&turned(exif), upright);
        assert_eq!(read(&turned(exif), upright.crop(3, 5, 20, 11)), slice(&whole, "3:23, 5:16"));
        let flipped = read(&turned(exif), upright.crop(3, 5, 20, 11).flip(true));
        assert_eq!(flipped, slice(&whole, "3:23, 15:4:-1"));
    }
}

#[test]
fn a_resize_sees_nothing_outside_the_crop() {
    let part = slice(&read(&rgb(37, 52), Transform::new()), "3:33, 5:25");
    for filter in FILTERS {
        let resize = Transform::new().resize(13, 31).filter(filter);
        let part = part.clone();
        let alone = rgb(30, 20).still(resize, move |pixels, _| {
            pixels.copy_from_slice(part.bytes());
            Ok(())
        });
        assert_eq!(read(&rgb(37, 52), resize.crop(3, 5, 30, 20)), alone.unwrap().read().unwrap());
    }
}

#[test]
fn a_centre_crop_is_a_slice_of_the_resized_picture() {
    for (exif, filter) in (1..=8).flat_map(|exif| FILTERS.map(|filter| (exif, filter))) {
        for model in [Model::Rgb, Model::Rgba] {
            let picture = Picture { model, ..turned(exif) };
            let resize = Transform::new().orient(true).resize(23, 70).filter(filter);
            // torchvision rounds the margins 7.5 and 30.5 to 8 and 30.
            let want = slice(&read(&picture, resize), "8:16, 30:39");
            assert_eq!(read(&picture, resize.center_crop(8, 9)), want);
        }
    }
}

#[test]
fn a_centre_crop_pads_a_short_side_with_the_odd_zero_last() {
    let padded = row_with(Transform::new().center_crop(2, 2), Model::Gray, vec![1_u8, 2, 3, 4]);
    assert_eq!(padded.as_slice::<u8>().unwrap(), [2, 3, 0, 0]);
    let padded = row_with(Transform::new().center_crop(1, 5), Model::Gray, vec![1_u8, 2]);
    assert_eq!(padded.as_slice::<u8>().unwrap(), [0, 1, 2, 0, 0]);
}

#[test]
fn the_longer_side_is_rounded_down_as_in_torchvision() {
    let shorter = Transform::new().resize_shorter(256);
    let shape = |picture, transform| Conversion::new(&picture, transform).unwrap().shape();
    assert_eq!(shape(rgb(375, 500), shorter), [256, 341, 3]);
    assert_eq!(shape(rgb(500, 333), shorter), [384, 256, 3]);
    assert_eq!(shape(rgb(375, 500), shorter.crop(0, 0, 100, 30)), [853, 256, 3]);
    assert_eq!(shape(turned(6), shorter.orient(true)), [359, 256, 3]);
}

#[test]
fn a_decoder_may_give_only_the_region_that_is_needed() {
    let transform = Transform::new().orient(true).resize_shorter(20).center_crop(6, 8).flip(true);
    let conversion = Conversion::new(&turned(6), transform).unwrap();
    let needed @ Region { top, left, height, width } = conversion.needed();
    assert!(height * width < 37 * 52 / 6);
    let rows = format!("{top}:{}, {left}:{}", top + height, left + width);
    let part = slice(&read(&turned(6), Transform::new()), &rows);
    assert!(conversion.clone().with_input(Region { height: height - 1, ..needed }).is_err());
    let entry = conversion.with_input(needed).unwrap().still(move |pixels, _| {
        pixels.copy_from_slice(part.bytes());
        Ok(())
    });
    assert_eq!(entry.unwrap().read().unwrap(), read(&turned(6), transform));
}

#[test]
fn one_frame_is_shaped_as_a_still() {
    let frames = |model, transform| {
        Picture::new(2, 3, DType::U8, model).frames(transform, 4, |index, pixels, _| {
            pixels.fill(index as u8);
            Ok(())
        })
    };
    let (second, planar) = (Transform::new().frame(2), Transform::new().channels_first(true));
    let cases: [(_, _, &[usize], &[_]); 4] = [
        (Model::Gray, second, &[2, 3], &[Height, Width]),
        (Model::Rgb, second, &[2, 3, 3], &[Height, Width, Channel]),
        (Model::Gray, planar.frame(2), &[1, 2, 3], &[Channel, Height, Width]),
        (Model::Rgba, planar, &[4, 4, 2, 3], &[Frame, Channel, Height, Width]),
    ];
    for (model, transform, shape, axes) in cases {
        let entry = frames(model, transform).unwrap();
        let array = entry.read().unwrap();
        assert_eq!((array.shape(), &entry.axes().unwrap()[..]), (shape, axes));
        assert_eq!(array.bytes()[array.bytes().len() / 2], 2);
    }
    assert!(frames(Model::Gray, Transform::new().frame(4)).is_err());
    assert_eq!(read(&rgb(2, 3), Transform::new().frame(0)), read(&rgb(2, 3), Transform::new()));
}

#[test]
fn what_does_not_fit_the_picture_is_the_callers_fault() {
    let none = Transform::new();
    for transform in [
        none.crop(1, 0, 2, 3),
        none.crop(0, usize::MAX, 1, 2),
        none.crop(0, 0, 0, 3),
        none.center_crop(0, 1),
        none.resize_shorter(0),
        none.frame(1),
        none.normalize(&[0.5; 2], &[1.0]),
        none.normalize(&[0.5; 5], &[1.0]),
        none.normalize(&[], &[1.0]),
        none.normalize(&[0.5], &[0.0]),
        none.normalize(&[f64::NAN], &[1.0]),
    ] {
        assert_eq!(noisy(&rgb(2, 3), transform).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn sizes_that_no_memory_holds_end_quickly() {
    for filter in FILTERS {
        let huge = Transform::new().filter(filter).resize_shorter(usize::MAX);
        assert!(noisy(&rgb(2, 3), huge).is_err());
        assert_eq!(
            read(&rgb(2, 3), huge.resize(1 << 40, 1 << 40).center_crop(2, 2)).shape(),
            [2, 2, 3]
        );
    }
}

#[test]
fn threads_do_not_change_a_resize() {
    let deep = Picture::new(701, 903, DType::U16, Model::Rgb);
    for (picture, (height, width)) in
        [(rgb(1201, 1003), (905, 801)), (rgb(1201, 1003), (401, 1500)), (deep, (650, 500))]
    {
        let conversion = Conversion::new(&picture, Transform::new().resize(height, width)).unwrap();
        let on = |threads| {
            let context = Context::new().with_threads(threads);
            let len = conversion.dtype().byte_len(&conversion.shape()).unwrap();
            let mut output = context.allocate(len).unwrap();
            let fill = |pixels: &mut [u8]| {
                pixels.copy_from_slice(&noise(pixels.len()));
                Ok(())
            };
            conversion.fill(&mut output, &context, fill).unwrap();
            output
        };
        assert!(*on(3) == *on(1));
    }
}
