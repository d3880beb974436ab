//! Transforms on the entries of other formats.

use zt_core::{Axis, Entry, Tensor, Value};
use zt_picture::{Color, Transform, transformed};

use crate::pictures::*;

fn array(shape: &[usize]) -> Entry {
    Entry::from_tensor("own", Tensor::from_vec(shape, noise(shape.iter().product())).unwrap())
}

#[test]
fn a_plain_array_is_a_picture_or_frames_by_its_shape() {
    let transform = Transform::new().resize(4, 5).color(Color::Gray);
    let want = read(&rgb(7, 9), transform);
    assert_eq!(transformed(array(&[7, 9, 3]), transform).unwrap().read().unwrap(), want);
    let frames = transformed(array(&[2, 7, 9, 3]), transform).unwrap();
    assert_eq!((frames.name(), frames.exact_shape().unwrap()), ("own", vec![2, 4, 5, 1]));
    assert_eq!(frames.select("0, :, :, 0").unwrap().read().unwrap(), want);
    let second = transformed(array(&[2, 7, 9, 3]), transform.frame(1)).unwrap();
    assert_eq!(second.read().unwrap(), frames.select("1, :, :, 0").unwrap().read().unwrap());
}

#[test]
fn what_is_no_picture_is_left_alone() {
    let sound = array(&[7, 2]).with_axes(&[Axis::Sample, Axis::Channel]);
    for entry in [array(&[7]), array(&[2, 7, 9]), sound] {
        let same = transformed(entry.clone(), Transform::new().resize(4, 5)).unwrap();
        assert_eq!(same.read().unwrap(), entry.read().unwrap());
    }
}

#[test]
fn attributes_are_heeded_and_kept() {
    let attributes = [("orientation", 6), ("label", 7)].into_iter().collect();
    let entry = array(&[7, 9]).with_attributes(attributes);
    let upright = transformed(entry, Transform::new().orient(true)).unwrap();
    assert_eq!(upright.exact_shape().unwrap(), [9, 7]);
    let attribute = |name| upright.attributes().get(name).and_then(Value::as_int::<u8>);
    assert_eq!((attribute("orientation"), attribute("label")), (None, Some(7)));
}
