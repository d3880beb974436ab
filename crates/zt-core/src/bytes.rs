//! Shared bytes that hide their owner.

use std::fmt;
use std::fs::File;
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::Mmap;

use crate::Result;
use crate::buffer::Buffer;

trait Owner: Send + Sync {
    fn bytes(&self) -> &[u8];

    fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        None
    }

    fn is_mapped(&self) -> bool {
        false
    }
}

impl<T: bytemuck::Pod + Send + Sync> Owner for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        Some(bytemuck::cast_slice_mut(self))
    }
}

impl Owner for Buffer {
    fn bytes(&self) -> &[u8] {
        self
    }

    fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        Some(self)
    }
}

impl Owner for Mmap {
    fn bytes(&self) -> &[u8] {
        self
    }

    fn is_mapped(&self) -> bool {
        true
    }
}

struct Foreign<T>(T);

impl<T: AsRef<[u8]> + Send + Sync> Owner for Foreign<T> {
    fn bytes(&self) -> &[u8] {
        self.0.as_ref()
    }
}

/// Immutable bytes that are cheap to clone and keep their owner alive, be it an allocation, a
/// mapped file or another library's buffer.
///
/// # Sharing another library's buffer
///
/// ```
/// use std::sync::Arc;
/// use zt_core::Bytes;
///
/// let download: Arc<[u8]> = Arc::from(*b"header:body");
/// let body = Bytes::from_owner(download.clone()).slice(7..11).unwrap();
/// assert_eq!(&*body, b"body");
/// assert_eq!(body.as_ptr(), download[7..].as_ptr()); // not a copy
/// ```
#[derive(Clone)]
pub struct Bytes {
    owner: Arc<dyn Owner>,
    range: Range<usize>,
}

impl Bytes {
    fn new(owner: impl Owner + 'static) -> Self {
        Self { range: 0..owner.bytes().len(), owner: Arc::new(owner) }
    }

    /// Shares the bytes of `owner` without copying them.
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::new(Foreign(owner))
    }

    pub(crate) fn from_plain<T: bytemuck::Pod + Send + Sync>(values: Vec<T>) -> Self {
        Self::new(values)
    }

    /// # Safety
    /// As [`Source::map`](crate::Source::map).
    #[allow(unsafe_code)]
    pub(crate) unsafe fn map(file: &File) -> Result<Self> {
        // SAFETY: the caller promises that the file does not change while it is mapped.
        Ok(Self::new(unsafe { Mmap::map(file) }?))
    }

    /// Shares a part of the bytes; `None` if `range` is out of bounds.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        self.get(range.clone())?;
        let start = self.range.start;
        Some(Self { owner: self.owner.clone(), range: start + range.start..start + range.end })
    }

    /// The bytes for writing, if zt allocated them and nothing else shares them.
    pub fn get_mut(&mut self) -> Option<&mut [u8]> {
        Arc::get_mut(&mut self.owner)?.bytes_mut()?.get_mut(self.range.clone())
    }

    /// Whether the bytes are a view of a mapped file.
    pub fn is_mapped(&self) -> bool {
        self.owner.is_mapped()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.owner.bytes()[self.range.clone()]
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Buffer> for Bytes {
    fn from(buffer: Buffer) -> Self {
        Self::new(buffer)
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bytes")
            .field("len", &self.len())
            .field("mapped", &self.is_mapped())
            .finish()
    }
}
