//! Colour conversion and resizing, which all formats share.

use zt_image::zt_core::{ErrorKind, Tensor};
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

#[test]
fn colours_convert_exactly_as_in_pillow() {
    for (name, color, want) in references("color") {
        assert_same(&decode_with(Transform::new().color(color.parse().unwrap()), &name), &want);
    }
}

#[test]
fn resizing_equals_pillow_in_8_bits_and_is_within_one_level_in_16() {
    for (name, size, want) in references("resize") {
        let got = decode_with(Transform::new().resize(want.shape()[0], want.shape()[1]), &name);
        match name.as_str() {
            "type0_16" => {
                let pairs = got.as_slice::<u16>().unwrap().iter().zip(want.as_slice().unwrap());
                assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(1), "{size}");
            }
            _ => assert_same(&got, &want),
        }
    }
}

#[test]
fn the_other_filters_give_exactly_what_pillow_does() {
    for (name, filter, want) in references("filter") {
        let (filter, _size) = filter.split_once(' ').unwrap();
        let resize = Transform::new().resize(want.shape()[0], want.shape()[1]);
        let got = decode_with(resize.filter(filter.parse().unwrap()), &name);
        assert_eq!(largest_difference(&got, &want), 0, "{name} {filter}");
    }
}

#[test]
fn a_transform_that_makes_no_sense_is_the_callers_fault() {
    for transform in [Transform::new().color(Color::Index), Transform::new().resize(0, 5)] {
        let error = open(&Png::new().transform(transform), &fixture("png/rgb.png")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}
