//! Where the elements of an entry stored raw are.

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use crate::checksum::Checksum;
use crate::{Bytes, Error, Result, Source};

/// The order of the bytes in a stored number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// This machine's order.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// Bytes that can only be had from their start, such as a deflated zip member.
pub trait Compressed: Send + Sync {
    /// Starts decompressing. The reader's failures are classified by [`Error::from_codec`].
    ///
    /// # Errors
    /// If the stream cannot be started.
    fn open(&self) -> Result<Box<dyn Read + Send>>;

    /// Decompresses everything into `output`, for codecs that do so faster than they stream.
    ///
    /// # Errors
    /// If the stream is damaged or too short.
    fn decompress(&self, output: &mut [u8]) -> Result<()> {
        self.open()?.read_exact(output).map_err(Error::from_codec)
    }
}

#[derive(Clone)]
pub(crate) enum Storage {
    Plain(Source),
    Compressed { stream: Arc<dyn Compressed>, size: u64 },
}

impl Storage {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Plain(source) => source.size(),
            Self::Compressed { size, .. } => *size,
        }
    }

    pub(crate) fn share(&self, offset: u64, len: u64) -> Option<Bytes> {
        match self {
            Self::Plain(source) => source.share(offset, len),
            Self::Compressed { .. } => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Strides {
    #[default]
    C,
    Fortran,
    Given(Vec<u64>),
}

/// Where the elements of an entry lie. By default: from offset 0, in C order, little-endian.
#[derive(Clone)]
pub struct Layout {
    pub(crate) storage: Storage,
    pub(crate) offset: u64,
    pub(crate) strides: Strides,
    /// One order for everything, or one for each field that is not itself a record.
    pub(crate) orders: Vec<ByteOrder>,
    pub(crate) checksum: Option<Checksum>,
}

impl Layout {
    fn of(storage: Storage) -> Self {
        Self {
            storage,
            offset: 0,
            strides: Strides::C,
            orders: vec![ByteOrder::Little],
            checksum: None,
        }
    }

    /// Elements that lie in `source` as they are.
    pub fn new(source: Source) -> Self {
        Self::of(Storage::Plain(source))
    }

    /// Elements that lie in the `size` bytes that `stream` decompresses to.
    pub fn compressed(stream: impl Compressed + 'static, size: u64) -> Self {
        Self::of(Storage::Compressed { stream: Arc::new(stream), size })
    }

    /// Sets where the first element is.
    #[must_use]
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Sets the distance in bytes between neighbours on each axis.
    #[must_use]
    pub fn strides(self, strides: Vec<u64>) -> Self {
        Self { strides: Strides::Given(strides), ..self }
    }

    /// Sets the strides to those of Fortran order, in which the first axis varies fastest.
    #[must_use]
    pub fn fortran_order(self) -> Self {
        Self { strides: Strides::Fortran, ..self }
    }

    /// Sets the byte order. It does not apply inside block types.
    #[must_use]
    pub fn byte_order(self, order: ByteOrder) -> Self {
        self.field_orders(vec![order])
    }

    /// Sets a byte order for each field of a record, depth first, leaving out the records.
    #[must_use]
    pub fn field_orders(self, orders: Vec<ByteOrder>) -> Self {
        Self { orders, ..self }
    }

    /// Sets a checksum, which every read of the whole entry checks unless it lends a mapping.
    #[must_use]
    pub fn checksum(self, checksum: Checksum) -> Self {
        Self { checksum: Some(checksum), ..self }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layout")
            .field("offset", &self.offset)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}

pub(crate) fn c_strides(shape: &[usize], item_size: usize) -> Vec<u64> {
    let mut strides = vec![0; shape.len()];
    let mut stride = item_size as u64;
    for (slot, &len) in strides.iter_mut().zip(shape).rev() {
        *slot = stride;
        stride = stride.saturating_mul(len as u64);
    }
    strides
}

pub(crate) fn fortran_strides(shape: &[usize], item_size: usize) -> Vec<u64> {
    let reversed: Vec<usize> = shape.iter().rev().copied().collect();
    c_strides(&reversed, item_size).into_iter().rev().collect()
}

/// An entry's bytes as the file holds them: maybe strided, byte-swapped or misaligned.
#[derive(Clone, Debug)]
pub struct Stored {
    pub(crate) bytes: Bytes,
    pub(crate) strides: Vec<u64>,
    pub(crate) byte_order: ByteOrder,
}

impl Stored {
    /// The bytes from the first element to the end of the last.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The distance in bytes between neighbours on each axis.
    pub fn strides(&self) -> &[u64] {
        &self.strides
    }

    /// The byte order of every number.
    pub fn byte_order(&self) -> ByteOrder {
        self.byte_order
    }
}
