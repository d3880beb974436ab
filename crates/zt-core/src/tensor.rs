//! Arrays in memory.

use std::fmt;

use crate::buffer::{Buffer, is_aligned, no_memory};
use crate::{Bytes, DType, Element, Error, Result, Warning, element};

/// A typed n-dimensional array: C order, native byte order, aligned, and cheap to clone.
///
/// Two tensors are equal when their types, shapes and bytes are, so a NaN equals itself.
///
/// # Making an array and reading its elements
///
/// ```
/// use zt_core::{DType, Tensor};
///
/// let grid = Tensor::from_vec(&[2, 3], vec![1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// assert_eq!((grid.dtype(), grid.shape()), (&DType::F32, &[2, 3][..]));
/// assert_eq!(grid.as_slice::<f32>()?[3..], [4.0, 5.0, 6.0]);
/// assert!(grid.as_slice::<i32>().is_err());
/// # Ok::<(), zt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Bytes,
    warnings: Vec<Warning>,
}

impl Tensor {
    /// Takes over `values` without copying them.
    ///
    /// # Errors
    /// If their number is not that of `shape`.
    pub fn from_vec<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Self> {
        Self::from_bytes(T::DTYPE, shape, values)
    }

    /// Sees `bytes` as elements in C order and native byte order. They are copied only if
    /// misaligned.
    ///
    /// # Errors
    /// If their length is not that of `dtype` and `shape`.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: impl Into<Bytes>) -> Result<Self> {
        let mut bytes = bytes.into();
        let len = dtype.byte_len(shape).map_err(|error| Error::invalid(error.message()))?;
        if bytes.len() != len {
            return Err(Error::invalid(format!(
                "shape {shape:?} of {dtype} takes {len} bytes, not {}",
                bytes.len()
            )));
        }
        if !is_aligned(&bytes, dtype.alignment()) {
            bytes = Buffer::copy_of(&bytes)?.into();
        }
        Ok(Self { dtype, shape: shape.to_vec(), bytes, warnings: Vec::new() })
    }

    pub(crate) fn with_warnings(self, warnings: Vec<Warning>) -> Self {
        Self { warnings, ..self }
    }

    /// The [`warnings`](crate::Archive::warnings) of the file when this array had been read from
    /// it. If there are none, no value was left out or made up.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The type of the elements.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The length of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes of the elements.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Gives up the bytes, which [`Bytes::get_mut`] can then change if nothing shares them.
    pub fn into_bytes(self) -> Bytes {
        self.bytes
    }

    /// The elements, without a copy.
    ///
    /// # Errors
    /// If `T` is not the tensor's type, or a shared `bool` is neither 0 nor 1.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        element::expect::<T>(&self.dtype)?;
        T::view(&self.bytes).ok_or_else(|| {
            Error::damaged("a bool is stored as neither 0 nor 1; read the bytes instead")
        })
    }

    /// The elements as a `Vec`. This copies them, since a `Vec` can take over neither a mapping nor
    /// zt's aligned memory; [`as_slice`](Self::as_slice) does not.
    ///
    /// # Errors
    /// As [`as_slice`](Self::as_slice), or if the machine has no memory for the copy.
    pub fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        let (elements, mut values) = (self.as_slice()?, Vec::new());
        values.try_reserve_exact(elements.len()).map_err(|_| no_memory(self.bytes.len()))?;
        values.extend_from_slice(elements);
        Ok(values)
    }

    /// The same elements under another shape.
    ///
    /// # Errors
    /// If the number of elements differs.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self::from_bytes(self.dtype, shape, self.bytes)?.with_warnings(self.warnings))
    }
}

impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.shape == other.shape && *self.bytes == *other.bytes
    }
}

impl Eq for Tensor {}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = &self.bytes[..self.bytes.len().min(32)];
        let more = if head.len() < self.bytes.len() { "..." } else { "" };
        write!(f, "Tensor({}, {:?}, {head:02x?}{more})", self.dtype, self.shape)
    }
}
