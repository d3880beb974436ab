//! A crop decodes only part of a JPEG, and must still be a slice of the whole.

use zt_image::zt_core::{Entry, Tensor};
use zt_image::{Jpeg, Transform};

use crate::cuts::family;
use crate::fixtures::*;

fn slice(whole: &Tensor, [top, left, height, width]: [usize; 4]) -> Tensor {
    let window = format!("{top}:{},{left}:{}", top + height, left + width);
    Entry::from_tensor("whole", whole.clone()).select(window.as_str()).unwrap().read().unwrap()
}

/// Starts and lengths around the edges of blocks and MCUs.
fn spans(len: usize) -> Vec<(usize, usize)> {
    let edges = [0, 1, 8, 15, 16, 17, 24, 32, len - 1, len];
    let pairs = edges.into_iter().flat_map(|start| edges.map(|end| (start, end)));
    pairs.filter(|&(start, end)| start < end && end <= len).map(|(a, b)| (a, b - a)).collect()
}

#[test]
fn every_crop_is_a_slice_of_the_whole() {
    for name in family("jpeg", &[".jpg"]).iter().filter(|name| !name.contains("orientation")) {
        let file = fixture(name);
        let whole = decode(&Jpeg::new(), &file).unwrap();
        let (rows, columns) = (spans(whole.shape()[0]), spans(whole.shape()[1]));
        let pairs = rows.iter().cycle().zip(columns.iter().rev().cycle());
        for (&(top, height), &(left, width)) in pairs.take(rows.len().max(columns.len())) {
            let format = Jpeg::new().transform(Transform::new().crop(top, left, height, width));
            let window = [top, left, height, width];
            assert!(decode(&format, &file).unwrap() == slice(&whole, window), "{name} {window:?}");
        }
    }
}

#[test]
fn a_crop_of_a_draft_is_a_slice_of_the_whole_draft() {
    let noise = (0..96 * 128 * 3).map(|i| (i * i / 7) as u8).collect();
    let file = encode(&Jpeg::new(), Tensor::from_vec::<u8>(&[96, 128, 3], noise).unwrap()).unwrap();
    for by in [2, 4, 8] {
        let draft = |transform: Transform, height: usize, width: usize| {
            let transform = transform.resize(height / by, width / by).draft(true);
            decode(&Jpeg::new().transform(transform), &file).unwrap()
        };
        let cropped = draft(Transform::new().crop(24, 40, 48, 56), 48, 56);
        let whole = draft(Transform::new(), 96, 128);
        assert_same(&cropped, &slice(&whole, [24, 40, 48, 56].map(|len| len / by)));
    }
}

#[test]
fn a_crop_above_a_cut_reads_without_salvage() {
    for name in ["jpeg/baseline.jpg", "jpeg/progressive.jpg"] {
        let (file, top) = (fixture(name), Jpeg::new().transform(Transform::new().crop(2, 3, 9, 9)));
        assert_same(&decode(&top, &file[..file.len() - 9]).unwrap(), &decode(&top, &file).unwrap());
    }
}
