//! The memory of a batch.

use zt_core::codec::Buffer;
use zt_core::{DType, Result, Tensor};

pub(super) type Allocate = fn(usize) -> Result<Buffer>;

enum Memory<'a> {
    Owned(Buffer),
    Lent(&'a mut [u8]),
}

/// Room for rows of one type and shape, which are decoded straight into it.
pub(super) struct Slots<'a> {
    pub(super) dtype: DType,
    pub(super) row_shape: Vec<usize>,
    pub(super) row_len: usize,
    memory: Memory<'a>,
}

impl<'a> Slots<'a> {
    pub(super) fn owned(
        dtype: &DType,
        row_shape: &[usize],
        rows: usize,
        allocate: Allocate,
    ) -> Result<Self> {
        let buffer = allocate(dtype.byte_len(&[&[rows], row_shape].concat())?)?;
        Self::new(dtype, row_shape, Memory::Owned(buffer))
    }

    pub(super) fn lent(dtype: &DType, row_shape: &[usize], bytes: &'a mut [u8]) -> Result<Self> {
        Self::new(dtype, row_shape, Memory::Lent(bytes))
    }

    fn new(dtype: &DType, row_shape: &[usize], memory: Memory<'a>) -> Result<Self> {
        let row_len = dtype.byte_len(row_shape)?;
        Ok(Self { dtype: dtype.clone(), row_shape: row_shape.to_vec(), row_len, memory })
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Memory::Owned(buffer) => buffer,
            Memory::Lent(bytes) => bytes,
        }
    }

    pub(super) fn into_array(self, rows: usize) -> Result<Tensor> {
        let shape = |rows: usize| [&[rows], &self.row_shape[..]].concat();
        match self.memory {
            Memory::Owned(mut buffer) => {
                buffer.truncate(rows * self.row_len);
                Tensor::from_bytes(self.dtype.clone(), &shape(rows), buffer)
            }
            Memory::Lent(bytes) => {
                bytes[rows * self.row_len..].fill(0);
                Tensor::from_bytes(self.dtype.clone(), &shape(0), Vec::<u8>::new())
            }
        }
    }
}
