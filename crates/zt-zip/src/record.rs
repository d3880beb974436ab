//! The records of a zip file, and how they are written (APPNOTE 4.3 and 4.5.3).
//!
//! The `zip` crate's writer compresses a member itself, on one thread, so it cannot take the
//! segments that are deflated in parallel here.

use std::io::Write;

use zt_core::{Error, Result};

pub(crate) const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
pub(crate) const CENTRAL_SIGNATURE: &[u8] = b"PK\x01\x02";
pub(crate) const CENTRAL_HEADER_LEN: usize = 46;
pub(crate) const END_SIGNATURE: &[u8] = b"PK\x05\x06";
pub(crate) const ZIP64_END_SIGNATURE: &[u8] = b"PK\x06\x06";
pub(crate) const LOCATOR_SIGNATURE: &[u8] = b"PK\x06\x07";
pub(crate) const LOCAL_HEADER_LEN: usize = 30;

const ZIP64_VERSION: u16 = 45;
const ZIP64_FIELD: u16 = 1;
const ALIGNMENT_FIELD: u16 = 0xd935;
const ALIGNMENT: u16 = 64;
const UTF8_NAME: u16 = 1 << 11;
const MADE_ON_UNIX: u16 = 3 << 8;
const REGULAR_FILE: u32 = 0o100_644 << 16;

/// 1980-01-01, the earliest date, so that equal arrays give equal files.
const DATE: u16 = 1 << 5 | 1;

macro_rules! put {
    ($bytes:expr, $($value:expr),+) => {{ $($bytes.extend($value.to_le_bytes());)+ }};
}

/// Whether a file that starts with `head` starts as a zip file does, be it of no members.
pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(LOCAL_SIGNATURE) || head.starts_with(END_SIGNATURE)
}

/// The name of the first member of a zip file that starts with `head`.
pub fn first_name(head: &[u8]) -> Option<&[u8]> {
    let (header, rest) = head.split_first_chunk::<LOCAL_HEADER_LEN>()?;
    rest.get(..lengths(&header[26..28]) as usize).filter(|_| header.starts_with(LOCAL_SIGNATURE))
}

/// The sum of a header's 16-bit lengths.
pub(crate) fn lengths(fields: &[u8]) -> u64 {
    fields.as_chunks().0.iter().map(|field| u64::from(u16::from_le_bytes(*field))).sum()
}

#[derive(Debug)]
pub(crate) struct Record {
    name: String,
    is_deflated: bool,
    pub(crate) start: u64,
    pub(crate) crc32: u32,
    pub(crate) size: u64,
    pub(crate) stored_size: u64,
}

impl Record {
    pub(crate) fn new(name: String, is_deflated: bool, start: u64, size: u64) -> Result<Self> {
        if u16::try_from(name.len()).is_err() || name.contains('\0') {
            return Err(Error::unsupported(
                "a zip member's name cannot hold a NUL or more than 65,535 bytes",
            ));
        }
        Ok(Self { name, is_deflated, start, crc32: 0, size, stored_size: 0 })
    }

    /// Decided by the size alone, with room for deflate's growth, so that the local header keeps
    /// its length when it is written again with the stored size.
    fn is_large(&self) -> bool {
        self.size >= 1 << 31
    }

    fn put_shared_fields(&self, bytes: &mut Vec<u8>, is_zip64: bool, extra: &[u8]) {
        let flags = if self.name.is_ascii() { 0 } else { UTF8_NAME };
        let method: u16 = if self.is_deflated { 8 } else { 0 };
        let narrow = |size: u64| if is_zip64 { u32::MAX } else { size as u32 };
        put!(
            bytes,
            if is_zip64 { ZIP64_VERSION } else { 20 },
            flags,
            method,
            0_u16,
            DATE,
            self.crc32
        );
        put!(
            bytes,
            narrow(self.stored_size),
            narrow(self.size),
            self.name.len() as u16,
            extra.len() as u16
        );
    }

    /// The local header, padded so that stored data is aligned.
    pub(crate) fn local_header(&self) -> Vec<u8> {
        let mut extra = Vec::new();
        if self.is_large() {
            put!(extra, ZIP64_FIELD, 16_u16, self.size, self.stored_size);
        }
        if !self.is_deflated {
            let unpadded =
                self.start + (LOCAL_HEADER_LEN + self.name.len() + extra.len() + 6) as u64;
            let padding = (unpadded.next_multiple_of(ALIGNMENT.into()) - unpadded) as u16;
            put!(extra, ALIGNMENT_FIELD, 2 + padding, ALIGNMENT);
            extra.resize(extra.len() + usize::from(padding), 0);
        }
        let mut header = LOCAL_SIGNATURE.to_vec();
        self.put_shared_fields(&mut header, self.is_large(), &extra);
        [&header, self.name.as_bytes(), &extra].concat()
    }

    fn central_header(&self) -> Vec<u8> {
        let is_zip64 = self.is_large() || self.start >= u32::MAX.into();
        let mut extra = Vec::new();
        if is_zip64 {
            put!(extra, ZIP64_FIELD, 24_u16, self.size, self.stored_size, self.start);
        }
        let mut header = CENTRAL_SIGNATURE.to_vec();
        put!(header, MADE_ON_UNIX | ZIP64_VERSION);
        self.put_shared_fields(&mut header, is_zip64, &extra);
        put!(
            header,
            0_u16,
            0_u16,
            0_u16,
            REGULAR_FILE,
            if is_zip64 { u32::MAX } else { self.start as u32 }
        );
        [&header, self.name.as_bytes(), &extra].concat()
    }
}

/// Writes the central directory, which is to start at offset `start`, and the end records.
pub(crate) fn write_directory(
    writer: &mut impl Write,
    records: &[Record],
    start: u64,
) -> Result<()> {
    let mut size = 0;
    for header in records.iter().map(Record::central_header) {
        writer.write_all(&header)?;
        size += header.len() as u64;
    }
    let count = records.len() as u64;
    let mut end = Vec::new();
    if count >= u16::MAX.into() || start + size >= u32::MAX.into() {
        end.extend(ZIP64_END_SIGNATURE);
        put!(
            end,
            44_u64,
            MADE_ON_UNIX | ZIP64_VERSION,
            ZIP64_VERSION,
            0_u32,
            0_u32,
            count,
            count,
            size,
            start
        );
        end.extend(LOCATOR_SIGNATURE);
        put!(end, 0_u32, start + size, 1_u32);
    }
    let count = u16::try_from(count).unwrap_or(u16::MAX);
    let narrow = |value: u64| u32::try_from(value).unwrap_or(u32::MAX);
    end.extend(END_SIGNATURE);
    put!(end, 0_u16, 0_u16, count, count, narrow(size), narrow(start), 0_u16);
    Ok(writer.write_all(&end)?)
}
