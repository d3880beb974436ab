//! Fallible aligned allocation.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Mutex;

use memmap2::MmapMut;

use crate::{Error, ErrorKind, Result};

const HUGE_PAGE: usize = 2 << 20;

/// From this size on, faulting in small pages costs more than the copy that fills them.
const HUGE_BUFFER: usize = HUGE_PAGE;

/// It bounds what a process holds after its last batch.
const MAX_SPARE_LEN: usize = 256 << 20;

/// The [recycled](Buffer::recycled) buffer that was dropped last. Nothing waits for the lock, which
/// a forked child may find taken.
static SPARE: Mutex<Option<Buffer>> = Mutex::new(None);

/// Writable bytes, allocated so as to be aligned for every element type. Large ones use huge pages.
pub struct Buffer {
    memory: Memory,
    range: Range<usize>,
    /// The range that it had at first, if it becomes the spare when it is dropped.
    recycles: Option<Range<usize>>,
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
            return Ok(Self { memory: Memory::Heap(words), range: 0..len, recycles: None });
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
        Ok(Self { memory: Memory::Pages(pages), range: start..start + len, recycles: None })
    }

    /// As [`zeroed`](Self::zeroed), for a size that is asked for again and again, and bytes that are
    /// all overwritten: they may be those of an earlier such buffer. The process keeps the last one
    /// that was dropped, up to 256 MiB, which spares the system the clearing of new pages.
    ///
    /// # Errors
    /// If the machine has no such memory.
    pub fn recycled(len: usize) -> Result<Self> {
        if len < HUGE_BUFFER {
            return Self::zeroed(len);
        }
        let spare = SPARE.try_lock().ok().and_then(|mut spare| spare.take());
        let spare = spare.filter(|spare| spare.len() == len);
        let mut buffer = spare.map_or_else(|| Self::zeroed(len), Ok)?;
        buffer.recycles = (len <= MAX_SPARE_LEN).then(|| buffer.range.clone());
        Ok(buffer)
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
                // SAFETY: nothing borrows the buffer, and these pages lie outside its range.
                let _ = unsafe { pages.unchecked_advise_range(advice, start, end - start) };
            }
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(range) = self.recycles.take()
            && let Ok(mut spare) = SPARE.try_lock()
        {
            let memory = std::mem::replace(&mut self.memory, Memory::Heap(Vec::new()));
            let older = spare.replace(Self { memory, range, recycles: None });
            // Unmapping is slow, and a child that is forked meanwhile would find the lock taken.
            drop((spare, older));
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

#[test]
fn only_a_dropped_buffer_of_the_same_size_is_recycled() -> Result<()> {
    let is_all = |buffer: &Buffer, value: u8| buffer.iter().all(|&byte| byte == value);
    let mut first = Buffer::recycled(HUGE_BUFFER)?;
    first.fill(7);
    assert!(is_all(&Buffer::recycled(HUGE_BUFFER)?, 0));
    first.truncate(1);
    drop(first);
    let second = Buffer::recycled(HUGE_BUFFER)?;
    assert!(second.len() == HUGE_BUFFER && is_all(&second, 7));
    drop(second);
    assert!(is_all(&Buffer::zeroed(HUGE_BUFFER)?, 0));
    assert!(is_all(&Buffer::recycled(HUGE_BUFFER + 1)?, 0));
    Ok(())
}
