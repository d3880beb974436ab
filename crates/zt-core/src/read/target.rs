//! The memory that a read fills.

use crate::buffer::Buffer;
use crate::{Bytes, Error, Result};

/// The caller's buffer, or one that is allocated only if nothing is adopted in its place.
pub(crate) enum Target<'a> {
    Given(&'a mut [u8]),
    Pending(usize),
    Allocated(Buffer),
    Adopted(Bytes),
}

impl Target<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Given(bytes) => bytes.len(),
            Self::Pending(len) => *len,
            Self::Allocated(buffer) => buffer.len(),
            Self::Adopted(bytes) => bytes.len(),
        }
    }

    pub(crate) fn is_pending(&self) -> bool {
        matches!(self, Self::Pending(_))
    }

    pub(crate) fn bytes(&mut self) -> Result<&mut [u8]> {
        match self {
            Self::Given(bytes) => return Ok(bytes),
            Self::Allocated(buffer) => return Ok(buffer),
            Self::Pending(len) => *self = Self::Allocated(Buffer::zeroed(*len)?),
            Self::Adopted(bytes) => *self = Self::Allocated(Buffer::copy_of(bytes)?),
        }
        self.bytes()
    }

    pub(crate) fn adopt(&mut self, bytes: Bytes) -> Result<()> {
        if bytes.len() != self.len() {
            let message = format!(
                "the data decodes to {} bytes, but its header says {}",
                bytes.len(),
                self.len()
            );
            return Err(Error::damaged(message));
        }
        match self {
            Self::Given(given) => given.copy_from_slice(&bytes),
            _ => *self = Self::Adopted(bytes),
        }
        Ok(())
    }

    /// A target for one call of a decoder. What it allocates or adopts comes back through
    /// [`into_owned`](Self::into_owned).
    pub(crate) fn lend(&mut self) -> Target<'_> {
        match self {
            Self::Given(bytes) => Target::Given(bytes),
            Self::Allocated(buffer) => Target::Given(buffer),
            _ => Target::Pending(self.len()),
        }
    }

    pub(crate) fn into_owned(self) -> Option<Target<'static>> {
        match self {
            Self::Given(_) | Self::Pending(_) => None,
            Self::Allocated(buffer) => Some(Target::Allocated(buffer)),
            Self::Adopted(bytes) => Some(Target::Adopted(bytes)),
        }
    }

    /// The result, which is empty if it went to the caller's buffer.
    pub(crate) fn finish(self) -> Result<Bytes> {
        match self {
            Self::Given(_) | Self::Pending(0) => Ok(Vec::<u8>::new().into()),
            Self::Pending(_) => Err(Error::damaged("the codec produced no data")),
            Self::Allocated(buffer) => Ok(buffer.into()),
            Self::Adopted(bytes) => Ok(bytes),
        }
    }
}
