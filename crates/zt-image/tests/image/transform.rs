//! Colour conversion and resizing, which all formats share.

use zt_image::codec::{Model, Picture};
use zt_image::zt_core::{Element, ErrorKind, Tensor};
use zt_image::{Color, Png, Transform};

use crate::fixtures::*;

/// Each reference of one kind: the fixture's name, the option's value, and Pillow's result.
fn references(kind: &str) -> Vec<(String, String, Tensor)> {
    let archive = transformed("png");
    let found = archive.entries().iter().filter_map(|entry| {
        let (name, value) = entry.name().strip_prefix(kind)?.trim().split_once(' ')?;
        Some((name.to_owned(), value.to_owned(), entry.read().unwrap()))
    });
    let found: Vec<_> = found.collect();
    assert!(found.len() > 10);
    found
}

fn decode_with(transform: Transform, name: &str) -> Tensor {
    decode(&Png::new().transform(transform), &fixture(&format!("png/{name}.png"))).unwrap()
}

/// Transforms one row of samples.
fn row_with<T: Element>(transform: Transform, model: Model, samples: Vec<T>) -> Tensor {
    let picture = Picture::new(1, samples.len() / model.channels(), T::DTYPE, model);
    let stored = Tensor::from_vec(&[samples.len()], samples).unwrap();
    let entry = picture.still(transform, move |pixels, _| {
        pixels.copy_from_slice(stored.bytes());
        Ok(())
    });
    entry.unwrap().read().unwrap()
}

#[test]
fn colours_convert_exactly_as_in_pillow() {
    for (name, color, want) in references("color") {
        assert_same(&decode_with(Transform::new().color(color.parse().unwrap()), &name), &want);
    }
}

#[test]
fn resizing_is_within_one_level_of_pillow() {
    for (name, size, want) in references("resize") {
        let got = decode_with(Transform::new().resize(want.shape()[0], want.shape()[1]), &name);
        match name.as_str() {
            "gray" | "rgb" => assert!(largest_difference(&got, &want) <= 1, "{name} {size}"),
            "type0_16" => {
                let pairs = got.as_slice::<u16>().unwrap().iter().zip(want.as_slice().unwrap());
                assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(1), "{size}");
            }
            _ => assert_same(&got, &want),
        }
    }
}

#[test]
fn deeper_samples_are_scaled_not_clipped() {
    let gray = Transform::new().color(Color::Gray);
    let levels = |tensor: Tensor| tensor.bytes().to_vec();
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
fn a_transform_that_makes_no_sense_is_the_callers_fault() {
    for transform in [Transform::new().color(Color::Index), Transform::new().resize(0, 5)] {
        let error = open(&Png::new().transform(transform), &fixture("png/rgb.png")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}
