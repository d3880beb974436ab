//! Where a file's bytes come from.

mod file;
mod siblings;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};

use file::{Closed, read_file};

use crate::buffer::Buffer;
use crate::{Bytes, Context, Error, Result};

/// Positioned reads from any store of known size, for [`Source::from_reader`].
pub trait ReadAt: Send + Sync {
    /// The size in bytes. It must not change.
    fn size(&self) -> u64;

    /// Fills all of `buffer` from `offset`. The range lies within [`size`](Self::size).
    ///
    /// # Errors
    /// If the store fails, or no longer has those bytes.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;
}

#[derive(Clone)]
enum Store {
    File(Arc<File>),
    Closed(Arc<Closed>),
    Memory(Bytes),
    Custom(Arc<dyn ReadAt>),
}

type Open = dyn Fn(&str) -> Result<Source> + Send + Sync;

#[derive(Clone)]
enum Siblings {
    None,
    /// The source's name is where it lies. The count is of the siblings opened so far.
    OnDisk(Arc<AtomicUsize>),
    Custom(Arc<Open>),
}

/// The bytes of a file: on disk, mapped, in memory or behind a [`ReadAt`]. Cheap to clone, and
/// safe to read from several threads.
///
/// # Reading a header without reading the file
///
/// ```
/// use zt_core::Source;
///
/// let file = Source::from_bytes(b"RIFF\x04\0\0\0WAVE".to_vec()).with_name("empty.wav");
/// let len = u32::from_le_bytes(file.array(4)?);
/// let body = file.slice(8, len.into())?;
/// assert_eq!(&body.array(0)?, b"WAVE");
/// assert!(file.bytes(8, 1 << 40).is_err()); // a false length allocates nothing
/// # Ok::<(), zt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    store: Store,
    start: u64,
    size: u64,
    name: Option<Arc<Path>>,
    siblings: Siblings,
    /// Weak, so that entries, which keep their source, never mix old bytes with a file's new ones.
    head: Weak<Head>,
}

/// The bytes that detection has read, which the parser that follows wants again.
pub(crate) struct Head {
    /// Where they start in the store.
    position: u64,
    pub(crate) bytes: Bytes,
}

impl Source {
    fn new(store: Store, size: u64) -> Self {
        Self { store, start: 0, size, name: None, siblings: Siblings::None, head: Weak::new() }
    }

    /// Up to `len` first bytes, and a source that takes them from there as long as they are held.
    pub(crate) fn with_head(&self, len: u64) -> Result<(Arc<Head>, Self)> {
        let bytes = self.bytes(0, self.size.min(len))?;
        let head = Arc::new(Head { position: self.start, bytes });
        let source = Self { head: Arc::downgrade(&head), ..self.clone() };
        Ok((head, source))
    }

    /// The bytes of the head from `offset` on, if there are any. They may go past the source's end.
    pub(crate) fn held(&self, offset: u64) -> Option<Bytes> {
        let head = self.head.upgrade()?;
        let skip = usize::try_from(self.start + offset - head.position).ok()?;
        head.bytes.slice(skip..head.bytes.len()).filter(|rest| !rest.is_empty())
    }

    /// Opens a file for positioned reads. A pipe is read to its end, as by [`Source::from_stream`].
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Context::new())
    }

    /// As [`open`](Self::open), with the limits and the interrupt check that a pipe is read under.
    ///
    /// # Errors
    /// If the file cannot be opened, or a pipe is longer than the limit on decoded bytes.
    pub fn open_with(path: impl AsRef<Path>, context: &Context) -> Result<Self> {
        Self::open_as(path.as_ref(), context, |file, size| {
            Ok(Self::new(Store::File(Arc::new(file)), size))
        })
    }

    /// Maps a file, so that entries stored raw are read without a copy.
    ///
    /// # Safety
    /// Nothing may change or truncate the file, or one that it refers to, while the source or any
    /// tensor read from it lives. A change alters memory that Rust holds immutable, and touching
    /// a page past a truncated end kills the process. Replacing the file by renaming, as zt's own
    /// saves do, is fine.
    ///
    /// # Errors
    /// If the file cannot be opened or mapped.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(path.as_ref(), &Context::new(), |file, _| {
            // SAFETY: the caller's promise is the one that `Bytes::map` asks for.
            Ok(Self::from_bytes(unsafe { Bytes::map(&file) }?))
        })
    }

    fn open_as(
        path: &Path,
        context: &Context,
        regular: impl FnOnce(File, u64) -> Result<Self>,
    ) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Self::from_stream(file, context);
            }
            Ok(Self {
                siblings: Siblings::OnDisk(Arc::default()),
                ..regular(file, metadata.len())?
            })
        };
        match open() {
            Ok(source) => Ok(Self { name: Some(path.into()), ..source }),
            Err(error) => Err(error.with_path(path)),
        }
    }

    /// A regular file that is already open. Its cursor is not used.
    ///
    /// # Errors
    /// If its size cannot be had.
    pub fn from_file(file: File) -> Result<Self> {
        let size = file.metadata()?.len();
        Ok(Self::new(Store::File(Arc::new(file)), size))
    }

    /// A file held in memory.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        let size = bytes.len() as u64;
        Self::new(Store::Memory(bytes), size)
    }

    /// A file behind the caller's own reader.
    pub fn from_reader(reader: impl ReadAt + 'static) -> Self {
        let size = reader.size();
        Self::new(Store::Custom(Arc::new(reader)), size)
    }

    /// Reads a stream that cannot seek, such as standard input, into memory.
    ///
    /// # Errors
    /// If it fails, or is longer than the limit on decoded bytes.
    pub fn from_stream(mut stream: impl Read, context: &Context) -> Result<Self> {
        let mut bytes = Vec::new();
        while stream.by_ref().take(1 << 20).read_to_end(&mut bytes)? > 0 {
            context.check_decoded_bytes(bytes.len() as u64)?;
            context.check_interrupt()?;
        }
        Ok(Self::from_bytes(bytes))
    }

    /// Names the source. Errors show the name, and its extension breaks ties in detection.
    #[must_use]
    pub fn with_name(self, name: impl AsRef<Path>) -> Self {
        // The new name says nothing of where the file lies.
        let siblings = match self.siblings {
            Siblings::OnDisk(_) => Siblings::None,
            other => other,
        };
        Self { name: Some(name.as_ref().into()), siblings, ..self }
    }

    /// The path, or the name given.
    pub fn name(&self) -> Option<&Path> {
        self.name.as_deref()
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    fn check_range(&self, offset: u64, len: u64) -> Result<()> {
        if offset.checked_add(len).is_some_and(|end| end <= self.size) {
            return Ok(());
        }
        Err(Error::damaged(format!(
            "cut short: {len} bytes are needed at offset {offset}, but it ends at {}",
            self.size
        )))
    }

    /// A source of `len` bytes from `offset`.
    ///
    /// # Errors
    /// If they are not all there.
    pub fn slice(&self, offset: u64, len: u64) -> Result<Self> {
        self.check_range(offset, len)?;
        Ok(Self { start: self.start + offset, size: len, ..self.clone() })
    }

    /// Fills `buffer` from `offset`.
    ///
    /// # Errors
    /// If those bytes are not all there, or the read fails.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.check_range(offset, buffer.len() as u64)?;
        let position = self.start + offset;
        if let Some(held) = self.held(offset).filter(|held| held.len() >= buffer.len()) {
            buffer.copy_from_slice(&held[..buffer.len()]);
            return Ok(());
        }
        match &self.store {
            _ if buffer.is_empty() => {}
            Store::File(file) => read_file(file, position, buffer)?,
            Store::Closed(file) => file.read(position, buffer)?,
            Store::Memory(bytes) => {
                buffer.copy_from_slice(&bytes[position as usize..][..buffer.len()])
            }
            Store::Custom(reader) => reader.read_at(position, buffer)?,
        }
        Ok(())
    }

    /// The `N` bytes at `offset`.
    ///
    /// # Errors
    /// As [`read_at`](Self::read_at).
    pub fn array<const N: usize>(&self, offset: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// The `len` bytes at `offset`: shared if the source is in memory, else read. The range is
    /// checked first, so a false length allocates nothing.
    ///
    /// # Errors
    /// As [`read_at`](Self::read_at).
    pub fn bytes(&self, offset: u64, len: u64) -> Result<Bytes> {
        self.check_range(offset, len)?;
        if let Some(shared) = self.share(offset, len) {
            return Ok(shared);
        }
        let mut buffer = Buffer::zeroed(usize::try_from(len).unwrap_or(usize::MAX))?;
        self.read_at(offset, &mut buffer)?;
        Ok(buffer.into())
    }

    pub(crate) fn share(&self, offset: u64, len: u64) -> Option<Bytes> {
        let Store::Memory(bytes) = &self.store else { return None };
        self.check_range(offset, len).ok()?;
        let start = (self.start + offset) as usize;
        bytes.slice(start..start + len as usize)
    }

    /// Tells the byte at `offset` from every byte of any other live source.
    pub(crate) fn address(&self, offset: u64) -> (usize, u64) {
        let position = self.start.wrapping_add(offset);
        match &self.store {
            Store::File(file) => (Arc::as_ptr(file).addr(), position),
            Store::Closed(file) => (Arc::as_ptr(file).addr(), position),
            Store::Custom(reader) => (Arc::as_ptr(reader).addr(), position),
            Store::Memory(bytes) => (0, position.wrapping_add(bytes.as_ptr().addr() as u64)),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}
