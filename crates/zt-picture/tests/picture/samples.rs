//! Depths, colours and normalising, against their formulas.

use half::{bf16, f16};
use zt_core::DType;
use zt_picture::{Color, Float, Model, Picture, Transform};

use crate::pictures::*;

const MEAN: [f64; 4] = [0.485, 0.456, 0.406, 0.5];
const STD: [f64; 4] = [0.229, 0.224, 0.225, 2.0];

#[test]
fn deeper_samples_are_scaled_not_clipped() {
    let gray = Transform::new().color(Color::Gray);
    let levels = |tensor: zt_core::Tensor| tensor.bytes().to_vec();
    assert_eq!(levels(row_with(gray, Model::Gray, vec![0_u16, 257 * 100, 65535])), [0, 100, 255]);
    assert_eq!(levels(row_with(gray, Model::Gray, vec![i16::MIN, 0, i16::MAX])), [0, 128, 255]);
    assert_eq!(levels(row_with(gray, Model::Gray, vec![0.2_f32, 0.6])), [51, 153]);
    assert_eq!(levels(row_with(gray, Model::Gray, vec![-100_f64, 0.0, 400.0])), [0, 51, 255]);
}

#[test]
fn floats_are_resized_without_rounding() {
    let doubled = row_with(Transform::new().resize(1, 4), Model::Gray, vec![0_f32, 1.0]);
    assert_eq!(doubled.as_slice::<f32>().unwrap(), [0.0, 0.25, 0.75, 1.0]);
}

#[test]
fn resizing_indices_invents_no_labels() {
    let palette = Model::Palette([[0; 4]; 10].into());
    let doubled =
        row_with(Transform::new().color(Color::Index).resize(1, 4), palette, vec![1_u8, 9]);
    assert_eq!(doubled.as_slice::<u8>().unwrap(), [1, 1, 9, 9]);
}

#[test]
fn rgb16_spans_the_whole_range_from_any_depth() {
    let deep = Transform::new().color(Color::Rgb16);
    let values = |tensor: zt_core::Tensor| tensor.as_slice::<u16>().unwrap().to_vec();
    assert_eq!(values(row_with(deep, Model::Rgba, vec![1_u8, 128, 255, 9])), [257, 32896, 65535]);
    assert_eq!(values(row_with(deep, Model::GrayAlpha, vec![12345_u16, 9])), [12345; 3]);
    assert_eq!(values(row_with(deep, Model::Rgb, vec![0_f32, 0.25, 1.0])), [0, 16384, 65535]);
    assert_eq!(values(row_with(deep, Model::Cmyk, vec![0_u16, 65535, 0, 535])), [65000, 0, 65000]);
    let palette = Model::Palette([[0; 4], [1, 2, 3, 255]].into());
    assert_eq!(values(row_with(deep, palette, vec![1_u8])), [257, 514, 771]);
    let twelve_bits = Picture { bits: 12, ..Picture::new(1, 1, DType::U16, Model::Gray) };
    let white = twelve_bits.still(deep, |pixels, _| {
        pixels.copy_from_slice(&4095_u16.to_ne_bytes());
        Ok(())
    });
    assert_eq!(values(white.unwrap().read().unwrap()), [65535; 3]);
}

#[test]
fn a_crop_does_not_change_the_scale_of_floats() {
    let crop = Transform::new().color(Color::Gray).crop(0, 0, 1, 2);
    assert_eq!(row_with(crop, Model::Gray, vec![0_f32, 1.0, 5.0]).bytes()[..], [0, 51]);
}

#[test]
fn normalising_follows_its_formula_in_every_order() {
    let (height, width) = (3, 45);
    for (channels, dtype) in (1..=4).flat_map(|count| [(count, DType::U8), (count, DType::U16)]) {
        let picture = Picture::new(height, width, dtype, Model::of_channels(channels));
        let stored = read(&picture, Transform::new());
        let fractions: Vec<f64> = match stored.as_slice::<u16>() {
            Ok(deep) => deep.iter().map(|&value| f64::from(value) / 65535.0).collect(),
            Err(_) => stored.bytes().iter().map(|&value| f64::from(value) / 255.0).collect(),
        };
        for (flip, planar) in [(false, false), (false, true), (true, false), (true, true)] {
            let order = Transform::new().flip(flip).channels_first(planar);
            let transform = order.normalize(&MEAN[..channels], &STD[..channels]);
            let singles = read(&picture, transform);
            let doubles = read(&picture, Float::F64.apply(transform));
            let moved = read(&picture, order);
            for (from, fraction) in fractions.iter().enumerate() {
                let (y, x, c) = (from / channels / width, from / channels % width, from % channels);
                let pixel = y * width + if flip { width - 1 - x } else { x };
                let to = if planar { c * height * width + pixel } else { pixel * channels + c };
                let want = (fraction - MEAN[c]) / STD[c];
                assert!((f64::from(singles.as_slice::<f32>().unwrap()[to]) - want).abs() < 1e-6);
                assert!((doubles.as_slice::<f64>().unwrap()[to] - want).abs() < 1e-14);
                let len = picture.dtype.size();
                assert_eq!(moved.bytes()[to * len..][..len], stored.bytes()[from * len..][..len]);
            }
        }
    }
}

#[test]
fn short_floats_are_the_float32_result_rounded() {
    let transform = Transform::new().normalize(&MEAN[..3], &[0.25]).channels_first(true);
    let singles = read(&rgb(4, 21), transform);
    let singles = || singles.as_slice::<f32>().unwrap().iter().copied();
    let halves = read(&rgb(4, 21), Float::F16.apply(transform));
    assert!(singles().map(f16::from_f32).eq(halves.as_slice::<f16>().unwrap().iter().copied()));
    let brains = read(&rgb(4, 21), Float::Bf16.apply(transform));
    assert!(singles().map(bf16::from_f32).eq(brains.as_slice::<bf16>().unwrap().iter().copied()));
}

#[test]
fn padding_is_normalised_as_black() {
    let transform = Transform::new().center_crop(1, 3).normalize(&[0.5], &[0.25]);
    let row = row_with(transform, Model::Gray, vec![true]);
    assert_eq!(row.as_slice::<f32>().unwrap(), [-2.0, 2.0, -2.0]);
}
