//! The headers of a file, and where its tables of chunks lie.

use std::io::Read;

use exr::compression::Compression;
use exr::error::Error as Cause;
use exr::math::Vec2;
use exr::meta::MetaData;
use zt_core::{Context, Error, Result, Source};

/// A table's row is the offset of one chunk.
const OFFSET_LEN: u64 = 8;

pub(crate) struct File {
    pub(crate) source: Source,
    pub(crate) meta: MetaData,
    /// Where the table of each part starts.
    tables: Vec<u64>,
}

impl File {
    pub(crate) fn read(source: &Source, context: &Context) -> Result<Self> {
        let mut reader = Bounded { reader: source.reader(), context };
        let meta = MetaData::read_from_buffered(&mut reader, false).map_err(classify)?;
        if meta.headers.is_empty() || meta.headers.iter().any(|part| part.channels.list.is_empty())
        {
            return Err(Error::damaged("there are no channels"));
        }
        let mut next = reader.reader.position();
        let mut tables = Vec::new();
        for header in &meta.headers {
            tables.push(next);
            next = next.saturating_add((header.chunk_count as u64).saturating_mul(OFFSET_LEN));
        }
        if next > source.size() {
            return Err(Error::damaged("the file is cut short inside its table of chunks"));
        }
        Ok(Self { source: source.clone(), meta, tables })
    }

    /// Whether the pixels of a part can be decoded.
    pub(crate) fn check_part(&self, part: usize) -> Result<()> {
        let header = &self.meta.headers[part];
        let refuse = |what| Err(Error::unsupported(format!("{what}; convert it with oiiotool")));
        if header.deep {
            return refuse("deep data is not supported");
        }
        if header.channels.list.iter().any(|channel| channel.sampling != Vec2(1, 1)) {
            return refuse("subsampled channels (luminance and chroma) are not supported");
        }
        if matches!(header.compression, Compression::HTJ2K32 | Compression::HTJ2K256) {
            return refuse("HTJ2K compression is not supported");
        }
        header.validate(self.meta.headers.len() > 1, &mut true, false).map_err(classify)
    }

    /// The offsets of a part's chunks: level by level, top to bottom and left to right, in
    /// whatever order the chunks themselves are stored.
    pub(crate) fn offsets(&self, part: usize, context: &Context) -> Result<Vec<u64>> {
        let len = self.meta.headers[part].chunk_count as u64 * OFFSET_LEN;
        context.limits().check_header_bytes(len)?;
        let table = self.source.bytes(self.tables[part], len)?;
        Ok(table.as_chunks().0.iter().map(|offset| u64::from_le_bytes(*offset)).collect())
    }
}

/// Ends the reading of headers at their limit.
struct Bounded<'a> {
    reader: zt_core::codec::Reader,
    context: &'a Context,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.context.limits().check_header_bytes(self.reader.position())?;
        self.reader.read(buffer)
    }
}

pub(crate) fn classify(cause: Cause) -> Error {
    match cause {
        Cause::Io(cause) => Error::from_codec(cause),
        Cause::NotSupported(what) => Error::unsupported(what),
        // This is how the library reports the end of its input.
        Cause::Invalid(what) if what.contains("missing bytes") => {
            Error::damaged("the file is cut short")
        }
        // And this, a method that is newer than it is.
        Cause::Invalid(what) if what.contains("invalid compression attribute") => {
            Error::unsupported(
                "the compression is missing or one such as ZSTD or LJ2K, which is not supported; \
                 convert it with oiiotool",
            )
        }
        _ => Error::damaged(cause),
    }
}

pub(crate) fn compression_name(compression: Compression) -> &'static str {
    match compression {
        Compression::Uncompressed => "none",
        Compression::RLE => "rle",
        Compression::ZIP1 => "zips",
        Compression::ZIP16 => "zip",
        Compression::PIZ => "piz",
        Compression::PXR24 => "pxr24",
        Compression::B44 => "b44",
        Compression::B44A => "b44a",
        Compression::DWAA(_) => "dwaa",
        Compression::DWAB(_) => "dwab",
        Compression::HTJ2K32 | Compression::HTJ2K256 => "htj2k",
    }
}
