//! Conversion to and from the `ndarray` crate.

use ndarray::{Array, ArrayView, ArrayViewD, Dimension};

use crate::{Bytes, Element, Error, Result, Tensor};

impl Tensor {
    /// The elements as a view of a fixed rank, without a copy:
    /// `let grid: ArrayView2<f32> = tensor.as_ndarray()?`.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice), or if the tensor has another number of axes.
    pub fn as_ndarray<T: Element, D: Dimension>(&self) -> Result<ArrayView<'_, T, D>> {
        ArrayViewD::try_from(self)?.into_dimensionality().map_err(|_| {
            let (shape, rank) = (self.shape(), D::NDIM.unwrap_or_default());
            Error::invalid(format!("shape {shape:?} is not of rank {rank}"))
        })
    }
}

/// Borrows the elements without a copy. Fails as [`Tensor::as_slice`] does.
// With an impl for each rank, `ArrayView::try_from(&tensor)` could no longer infer this one.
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
