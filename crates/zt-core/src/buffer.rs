//! Memory: shared bytes that hide their owner, and fallible aligned allocation.

use std::fmt;
use std::fs::File;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

use crate::{Error, ErrorKind, Result};

const HUGE_PAGE: usize = 2 << 20;

/// From this size on, faulting in small pages costs more than the copy that fills them.
const HUGE_BUFFER: usize = HUGE_PAGE;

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

/// Writable bytes, allocated so as to be aligned for every element type. Large ones use huge pages.
pub struct Buffer {
    memory: Memory,
    range: Range<usize>,
}

enum Memory {
    Heap(Vec<u128>),
    Pages(MmapMut),
}

impl Buffer {
    /// Allocates `len` zero bytes, with no regard to limits: sizes that a file claims go through
    /// [`Context::allocate`](crate::Context::allocate).
    ///
    /// # Errors
    /// If the machine has no such memory.
    pub fn zeroed(len: usize) -> Result<Self> {
        if len < HUGE_BUFFER {
            let words = bytemuck::try_zeroed_vec(len.div_ceil(size_of::<u128>()))
                .map_err(|()| no_memory(len))?;
            return Ok(Self { memory: Memory::Heap(words), range: 0..len });
        }
        // Only aligned stretches get huge pages, and the spare part is never touched.
        let padded = len.checked_add(2 * HUGE_PAGE).ok_or_else(|| no_memory(len))?;
        let pages = MmapMut::map_anon(padded).map_err(|_| no_memory(len))?;
        let start = pages.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        #[cfg(target_os = "linux")]
        {
            let _ = pages.advise(memmap2::Advice::HugePage);
            // A huge page that is partly used takes all its memory, which adds up over a model.
            if len.next_multiple_of(HUGE_PAGE) - len > len / 16 {
                let tail = start + len / HUGE_PAGE * HUGE_PAGE;
                let _ = pages.advise_range(memmap2::Advice::NoHugePage, tail, padded - tail);
                // One call for these small pages costs half as much as a fault for each.
                let _ = pages.advise_range(memmap2::Advice::PopulateWrite, tail, len % HUGE_PAGE);
            }
        }
        Ok(Self { memory: Memory::Pages(pages), range: start..start + len })
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len())?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Shortens the buffer to at most `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.range.end = self.range.start + len.min(self.range.len());
    }

    /// Drops up to `len` bytes from the start. A large buffer gives their memory back as it goes.
    pub fn advance(&mut self, len: usize) {
        let passed = self.range.start..self.range.start + len.min(self.range.len());
        self.range.start = passed.end;
        #[cfg(unix)]
        if let Memory::Pages(pages) = &mut self.memory {
            let [start, end] = [passed.start, passed.end]
                .map(|offset| offset - (pages.as_ptr().addr() + offset) % HUGE_PAGE);
            if start < end {
                let advice = memmap2::UncheckedAdvice::DontNeed;
                #[allow(unsafe_code)]
                // SAFETY: nothing borrows the buffer, and these pages have left its range for good.
                let _ = unsafe { pages.unchecked_advise_range(advice, start, end - start) };
            }
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.memory {
            Memory::Heap(words) => &bytemuck::cast_slice(words)[self.range.clone()],
            Memory::Pages(pages) => &pages[self.range.clone()],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Memory::Heap(words) => &mut bytemuck::cast_slice_mut(words)[self.range.clone()],
            Memory::Pages(pages) => &mut pages[self.range.clone()],
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).finish()
    }
}

/// Its cause tells it from a limit that the caller could raise.
pub(crate) fn no_memory(len: usize) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("out of memory: cannot allocate {len} bytes"))
        .with_cause(std::io::Error::from(std::io::ErrorKind::OutOfMemory))
}

pub(crate) fn is_aligned(bytes: &[u8], alignment: usize) -> bool {
    bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(alignment)
}

#[test]
fn advancing_keeps_the_bytes_that_remain() -> Result<()> {
    for len in [100, 3 * HUGE_PAGE + 5] {
        let expected: Vec<u8> = (0..len).map(|index| (1 + index % 251) as u8).collect();
        let (mut buffer, mut rest) = (Buffer::copy_of(&expected)?, &expected[..]);
        for step in [0, 7, HUGE_PAGE - 7, 1, HUGE_PAGE + 9, usize::MAX] {
            buffer.advance(step);
            rest = rest.get(step..).unwrap_or_default();
            assert!(*buffer == *rest);
        }
    }
    Ok(())
}
