//! Pictures with known pixels.

use zt_core::{DType, Element, Entry, Result, Tensor};
use zt_picture::{Model, Picture, Transform};

pub(crate) fn noise(len: usize) -> Vec<u8> {
    (0..len as u32).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9e37_79b1) >> 20) as u8).collect()
}

pub(crate) fn rgb(height: usize, width: usize) -> Picture {
    Picture::new(height, width, DType::U8, Model::Rgb)
}

/// The entry of `picture`, filled with noise.
pub(crate) fn noisy(picture: &Picture, transform: Transform) -> Result<Entry> {
    picture.still(transform, |pixels, _| {
        pixels.copy_from_slice(&noise(pixels.len()));
        Ok(())
    })
}

pub(crate) fn read(picture: &Picture, transform: Transform) -> Tensor {
    noisy(picture, transform).unwrap().read().unwrap()
}

pub(crate) fn slice(array: &Tensor, selection: &str) -> Tensor {
    Entry::from_tensor("", array.clone()).select(selection).unwrap().read().unwrap()
}

/// Transforms one row of samples.
pub(crate) fn row_with<T: Element>(transform: Transform, model: Model, samples: Vec<T>) -> Tensor {
    let picture = Picture::new(1, samples.len() / model.channels(), T::DTYPE, model);
    let stored = Tensor::from_vec(&[samples.len()], samples).unwrap();
    let entry = picture.still(transform, move |pixels, _| {
        pixels.copy_from_slice(stored.bytes());
        Ok(())
    });
    entry.unwrap().read().unwrap()
}
