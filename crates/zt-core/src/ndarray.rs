//! Conversion to and from the `ndarray` crate.

use ndarray::{Array, ArrayViewD, Dimension};

use crate::{Bytes, Element, Error, Result, Tensor};

/// Borrows the elements without a copy. Fails as [`Tensor::as_slice`] does.
impl<'a, T: Element> TryFrom<&'a Tensor> for ArrayViewD<'a, T> {
    type Error = Error;

    fn try_from(tensor: &'a Tensor) -> Result<Self> {
        Self::from_shape(tensor.shape(), tensor.as_slice()?).map_err(Error::invalid)
    }
}

/// Takes over the elements, copying them only if they are not in C order.
impl<T: Element, D: Dimension> TryFrom<Array<T, D>> for Tensor {
    type Error = Error;

    fn try_from(array: Array<T, D>) -> Result<Self> {
        let shape = array.shape().to_vec();
        if !array.is_standard_layout() {
            return Self::from_vec(&shape, array.iter().copied().collect());
        }
        let len = array.len() * size_of::<T>();
        let (values, first) = array.into_raw_vec_and_offset();
        let start = first.unwrap_or(0) * size_of::<T>();
        let bytes = Bytes::from(values).slice(start..start + len);
        Self::from_bytes(
            T::DTYPE,
            &shape,
            bytes.ok_or_else(|| Error::invalid("the array leaves its allocation"))?,
        )
    }
}
