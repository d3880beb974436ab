//! The members of a zip file, as layouts.

use std::io::Read;
use std::sync::Arc;

use zt_core::codec::{Checksum, Compressed, Layout};
use zt_core::{Context, DType, Entry, Error, Result, Source};
use zt_deflate::{Deflated, Wrapper};

use crate::neighbours::Neighbours;
use crate::record::{LOCAL_HEADER_LEN, LOCAL_SIGNATURE, lengths};

/// The longest data descriptor, which may follow a member's bytes (APPNOTE 4.3.9).
const MAX_DESCRIPTOR_LEN: u64 = 24;

/// Up to this size a member is read once and kept, rather than once for each of its headers.
const SMALL_MEMBER: u64 = 2 << 10;

/// What the members of a zip file share.
#[derive(Debug)]
pub(crate) struct File {
    pub(crate) source: Source,
    pub(crate) context: Context,
    pub(crate) neighbours: Neighbours,
}

/// One file in a zip file, as the central directory lists it.
#[derive(Clone, Debug)]
pub struct Member {
    pub(crate) file: Arc<File>,
    pub(crate) name: String,
    /// The name as it is stored, if that is not the same bytes.
    pub(crate) raw_name: Option<Box<[u8]>>,
    pub(crate) header_start: u64,
    /// Where the next member or the directory starts.
    pub(crate) limit: u64,
    pub(crate) stored_size: u64,
    pub(crate) size: u64,
    pub(crate) crc32: u32,
    pub(crate) checksum: Checksum,
    pub(crate) method: Method,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Stored,
    Deflated,
    Encrypted,
    Other,
}

/// A member's bytes, once its local header has told where they are.
#[derive(Clone, Debug)]
pub struct Contents {
    data: Data,
    size: usize,
    checksum: Option<Checksum>,
}

#[derive(Clone, Debug)]
enum Data {
    Stored(Source),
    Deflated(Deflated),
}

impl Contents {
    /// Leaves the CRC unchecked, for writers that leave it out.
    #[must_use]
    pub fn without_checksum(self) -> Self {
        Self { checksum: None, ..self }
    }

    /// Reads from the start, with no regard to the CRC.
    ///
    /// # Errors
    /// If inflating cannot start.
    pub fn reader(&self) -> Result<Box<dyn Read + Send>> {
        match &self.data {
            Data::Stored(source) => Ok(Box::new(source.reader())),
            Data::Deflated(stream) => stream.open(),
        }
    }

    /// Where the bytes are, with their CRC. Layouts of one member share what is known of it.
    pub fn layout(&self) -> Layout {
        let layout = match &self.data {
            Data::Stored(source) => Layout::new(source.clone()),
            Data::Deflated(stream) => Layout::compressed(stream.clone(), self.size as u64),
        };
        match &self.checksum {
            Some(checksum) => layout.checksum(checksum.clone()),
            None => layout,
        }
    }

    /// The bytes as an entry of `uint8`.
    ///
    /// # Errors
    /// If they are more than an array holds.
    pub fn entry(&self, name: &str) -> Result<Entry> {
        Entry::raw(name, DType::U8, &[self.size], self.layout())
    }

    /// The bytes in memory, checked against their CRC.
    ///
    /// # Errors
    /// If they are damaged, or over the limit on decoded bytes.
    pub fn load(&self, context: &Context) -> Result<Source> {
        let mut bytes = context.allocate(self.size)?;
        self.entry("")?.read_into_bytes(&mut bytes)?;
        Ok(Source::from_bytes(bytes))
    }

    /// The bytes as a file of their own: in place and unchecked if stored, else [loaded](Self::load).
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn source(&self, context: &Context) -> Result<Source> {
        match &self.data {
            Data::Stored(source) => Ok(source.clone()),
            Data::Deflated(_) => self.load(context),
        }
    }
}

impl Member {
    /// The member's path in the archive.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its size after decompression.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The CRC-32 that the directory gives.
    pub fn crc32(&self) -> u32 {
        self.crc32
    }

    /// Reads the member's local header (APPNOTE 4.3.7).
    ///
    /// # Errors
    /// If that is damaged, or the member is encrypted or neither stored nor deflated.
    pub fn open(&self) -> Result<Contents> {
        let size = usize::try_from(self.size).map_err(Error::unsupported)?;
        Ok(Contents { data: self.data()?, size, checksum: Some(self.checksum.clone()) })
    }

    fn data(&self) -> Result<Data> {
        let File { source, context, neighbours } = &*self.file;
        let room = match self.limit.saturating_sub(self.header_start) {
            len @ ..=SMALL_MEMBER => {
                Source::from_bytes(neighbours.bytes(source, self.header_start, len)?)
            }
            len => source.slice(self.header_start, len)?,
        };
        let raw_name = self.raw_name.as_deref().unwrap_or(self.name.as_bytes());
        let header = room.bytes(0, (LOCAL_HEADER_LEN + raw_name.len()) as u64)?;
        let is_named =
            lengths(&header[26..28]) == raw_name.len() as u64 && header.ends_with(raw_name);
        if !header.starts_with(LOCAL_SIGNATURE) || !is_named {
            return Err(Error::damaged("a member is not where the zip directory says"));
        }
        let start = LOCAL_HEADER_LEN as u64 + lengths(&header[26..30]);
        if start.saturating_add(self.stored_size) > room.size() {
            return Err(Error::damaged("a member runs into what follows it"));
        }
        let bytes = room.slice(start, self.stored_size)?;
        let spare = room.size() - start - self.stored_size;
        if spare > MAX_DESCRIPTOR_LEN {
            let name = &self.name;
            context.remark(format_args!("{spare} bytes after {name:?} belong to no member"));
        }
        match self.method {
            Method::Stored if self.size == self.stored_size => Ok(Data::Stored(bytes)),
            Method::Deflated if self.size / Deflated::MAX_EXPANSION <= self.stored_size => {
                Ok(Data::Deflated(Deflated::new(Wrapper::Raw, bytes)))
            }
            Method::Stored | Method::Deflated => Err(Error::damaged(format!(
                "{} stored bytes cannot hold the {} claimed",
                self.stored_size, self.size
            ))),
            Method::Encrypted => Err(Error::unsupported("the member is encrypted")),
            Method::Other => Err(Error::unsupported(
                "the member is neither stored nor deflated; repack the archive",
            )),
        }
    }
}
