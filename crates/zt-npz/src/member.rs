//! The members of a zip file (PKWARE's APPNOTE), as layouts.

use std::io::Read;

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};
use zt_core::codec::{Checksum, Compressed, Layout};
use zt_core::{Bytes, Context, DType, Entry, Error, Result, Source};

use crate::deflate::Deflated;
use crate::directory::{CENTRAL_HEADER_LEN, CENTRAL_SIGNATURE, LOCAL_HEADER_LEN, LOCAL_SIGNATURE};

/// The most that deflate can expand: 258 bytes from two bits.
const MAX_EXPANSION: u64 = 1032;

/// Up to this size a member is read once and kept, rather than once for each of its headers.
const SMALL_MEMBER: u64 = 2 << 10;

/// One file in a zip file, as the central directory lists it.
#[derive(Clone, Debug)]
pub struct Member {
    archive: Source,
    name: String,
    raw_name: Box<[u8]>,
    header_start: u64,
    /// Where the next member or the directory starts.
    limit: u64,
    stored_size: u64,
    size: u64,
    crc32: u32,
    checksum: Checksum,
    method: Method,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    Stored,
    Deflated,
    Encrypted,
    Other,
}

/// Lists the files of a zip file, without its folders. Only the directory is read.
///
/// # Errors
/// If the directory is missing, malformed or over the limits, or lists a name twice.
pub fn members(source: &Source, context: &Context) -> Result<Vec<Member>> {
    let zip = ZipArchive::new(source.reader()).map_err(zip_error)?;
    context.limits().check_entries(zip.len() as u64)?;
    context
        .limits()
        .check_header_bytes(source.size().saturating_sub(zip.central_directory_start()))?;
    // What is found in a file cut short can be the directory of an archive that it stores.
    if zip.offset() != 0 {
        return Err(Error::damaged("the zip directory is not this file's own"));
    }
    if zip.has_duplicate_names() {
        return Err(Error::damaged("two members have the same name"));
    }
    let mut members = Vec::with_capacity(zip.len());
    let mut last_record = None;
    for index in 0..zip.len() {
        let file = zip.by_index_data(index).map_err(zip_error)?;
        last_record = last_record.max(Some(file.central_header_start()));
        let method = match file.compression() {
            _ if file.encrypted() => Method::Encrypted,
            CompressionMethod::STORE => Method::Stored,
            CompressionMethod::DEFLATE => Method::Deflated,
            _ => Method::Other,
        };
        if !file.is_dir() || file.size() > 0 {
            members.push(Member {
                archive: source.clone(),
                name: file.name().map_err(zip_error)?.into_owned(),
                raw_name: file.name_raw().into(),
                header_start: file.header_start(),
                limit: zip.central_directory_start(),
                stored_size: file.compressed_size(),
                size: file.size(),
                crc32: file.crc32(),
                checksum: Checksum::crc32(file.crc32()),
                method,
            });
        }
    }
    let end = last_record.map_or(Ok(zip.central_directory_start()), |start| {
        source
            .array::<CENTRAL_HEADER_LEN>(start)
            .map(|header| start + CENTRAL_HEADER_LEN as u64 + lengths(&header[28..34]))
    })?;
    if source.array::<4>(end)? == CENTRAL_SIGNATURE {
        return Err(Error::damaged("the zip directory holds more members than it counts"));
    }
    // Members that share their bytes are how a zip bomb multiplies.
    let mut by_position: Vec<&mut Member> = members.iter_mut().collect();
    by_position.sort_by_key(|member| member.header_start);
    for next in 1..by_position.len() {
        by_position[next - 1].limit = by_position[next].header_start;
    }
    Ok(members)
}

/// The sum of a header's 16-bit lengths.
fn lengths(fields: &[u8]) -> u64 {
    fields.as_chunks().0.iter().map(|field| u64::from(u16::from_le_bytes(*field))).sum()
}

fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::from_codec(error),
        ZipError::UnsupportedArchive(_) => Error::unsupported(error),
        _ => Error::damaged(format!(
            "the zip directory is missing or malformed, as when a file is cut short ({error})"
        )),
    }
}

/// A member's bytes, once its local header has told where they are.
pub(crate) enum Data {
    Stored(Source),
    Deflated(Deflated, u64),
}

impl Data {
    pub(crate) fn reader(&self) -> Result<Box<dyn Read + Send>> {
        match self {
            Self::Stored(source) => Ok(Box::new(source.reader())),
            Self::Deflated(stream, _) => stream.open(),
        }
    }

    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::Stored(source) => Layout::new(source),
            Self::Deflated(stream, size) => Layout::compressed(stream, size),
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

    /// Where its bytes are, with their CRC. Layouts of one member share what is known of it.
    ///
    /// # Errors
    /// If its local header is damaged, or it is encrypted or neither stored nor deflated.
    pub fn layout(&self) -> Result<Layout> {
        Ok(self.checked(self.data()?))
    }

    /// As [`layout`](Self::layout), for writers that leave the CRC out.
    ///
    /// # Errors
    /// As [`layout`](Self::layout).
    pub fn unchecked_layout(&self) -> Result<Layout> {
        Ok(self.data()?.layout())
    }

    /// All of a member that serves as a header, checked against its CRC.
    ///
    /// # Errors
    /// As [`layout`](Self::layout), or if it is damaged or over the limit on header bytes.
    pub fn bytes(&self, context: &Context) -> Result<Bytes> {
        context.limits().check_header_bytes(self.size)?;
        let mut bytes = context.allocate(self.len()?)?;
        self.byte_entry(self.layout()?)?.read_into_bytes(&mut bytes)?;
        Ok(bytes.into())
    }

    pub(crate) fn checked(&self, data: Data) -> Layout {
        data.layout().checksum(self.checksum.clone())
    }

    pub(crate) fn byte_entry(&self, layout: Layout) -> Result<Entry> {
        Entry::raw(&self.name, DType::U8, &[self.len()?], layout)
    }

    fn len(&self) -> Result<usize> {
        usize::try_from(self.size).map_err(Error::unsupported)
    }

    pub(crate) fn data(&self) -> Result<Data> {
        let mut room =
            self.archive.slice(self.header_start, self.limit.saturating_sub(self.header_start))?;
        if room.size() <= SMALL_MEMBER {
            room = Source::from_bytes(room.bytes(0, room.size())?);
        }
        let header = room.bytes(0, (LOCAL_HEADER_LEN + self.raw_name.len()) as u64)?;
        let is_named = lengths(&header[26..28]) == self.raw_name.len() as u64
            && header.ends_with(&self.raw_name);
        if !header.starts_with(LOCAL_SIGNATURE) || !is_named {
            return Err(Error::damaged("a member is not where the zip directory says"));
        }
        let start = LOCAL_HEADER_LEN as u64 + lengths(&header[26..30]);
        if start.saturating_add(self.stored_size) > room.size() {
            return Err(Error::damaged("a member runs into what follows it"));
        }
        let bytes = room.slice(start, self.stored_size)?;
        match self.method {
            Method::Stored if self.size == self.stored_size => Ok(Data::Stored(bytes)),
            Method::Deflated if self.size / MAX_EXPANSION <= self.stored_size => {
                Ok(Data::Deflated(Deflated(bytes), self.size))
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
