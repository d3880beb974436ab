//! The filters that chunks pass through (specification, IV.A.2.l).

use std::mem;

use zt_chunks::{Codec, Codecs, Fault, Scratch, copy, strip_fletcher32, unshuffle};
use zt_core::{Context, Error, Result, Source};

use super::index::Chunk;
use super::lzf;
use super::plugin::{self, BitShuffle};
use super::scale_offset::ScaleOffset;
use crate::fields::{Fields, Widths};

const MAX_FILTERS: u8 = 32;

/// From this number on, filters are not the library's own.
const FIRST_THIRD_PARTY: u64 = 256;

#[derive(Clone, Copy)]
enum Filter {
    Compressed(Codec),
    /// Groups the first bytes of all elements of this size, then the second, and so on.
    Shuffle(usize),
    Fletcher32,
    ScaleOffset(ScaleOffset),
    Lzf,
    Lz4,
    BitShuffle(BitShuffle),
}

/// The filters in the order of writing.
#[derive(Default)]
pub(crate) struct Pipeline(Vec<Filter>);

impl Pipeline {
    pub(crate) fn parse(body: &[u8], widths: Widths) -> Result<Self> {
        let mut fields = widths.fields(body, "the filter pipeline");
        let (is_old, count) = (fields.version(1..=2)? == 1, fields.u8()?);
        if count > MAX_FILTERS {
            return Err(fields.damaged("has too many filters"));
        }
        fields.skip(if is_old { 6 } else { 0 })?;
        (0..count).map(|_| Filter::parse(&mut fields, is_old)).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The filters that a chunk passed through, the last first.
    fn applied(&self, chunk: &Chunk) -> impl Iterator<Item = Filter> {
        let numbered = self.0.iter().enumerate().rev();
        numbered.filter(|(bit, _)| chunk.skipped >> bit & 1 == 0).map(|(_, filter)| *filter)
    }

    /// Whether decoding a chunk checks a checksum. A zlib stream ends with one.
    pub(super) fn checks(&self, chunk: &Chunk) -> bool {
        self.applied(chunk)
            .any(|filter| matches!(filter, Filter::Fletcher32 | Filter::Compressed(Codec::Zlib)))
    }

    /// Reads a chunk and undoes its filters, which must fill `output` exactly.
    pub(super) fn decode(
        &self,
        source: &Source,
        chunk: &Chunk,
        output: &mut [u8],
        scratch: &mut Scratch,
        context: &Context,
    ) -> Result<()> {
        let fail = |fault: Fault| fault.about(format_args!("the chunk at {}", chunk.address));
        let due = output.len();
        let expect = |len| if len == due { Ok(()) } else { Err(fail(Fault::Size)) };
        let mut len = usize::try_from(chunk.size).unwrap_or(usize::MAX);
        let mut filters = self.applied(chunk).peekable();
        if filters.peek().is_none() {
            return expect(len).and_then(|()| source.read_at(chunk.address, output));
        }

        // Between filters a chunk may hold checksums, or be compressed to more than it was.
        let room = due.saturating_add(due / 16 + 256);
        let Scratch { input, spare, codecs } = scratch;
        source.read_at(chunk.address, &mut input.get(len.max(room), context)?[..len])?;
        while let Some(filter) = filters.next() {
            let filtered = &*input.get(len, context)?;
            let target =
                if filters.peek().is_some() { spare.get(room, context)? } else { &mut *output };
            len = filter.undo(filtered, target, codecs).map_err(fail)?;
            mem::swap(input, spare);
        }
        expect(len)
    }
}

impl Filter {
    fn parse(fields: &mut Fields<'_>, is_old: bool) -> Result<Self> {
        let id = fields.number(2)?;
        let name_len = if is_old || id >= FIRST_THIRD_PARTY { fields.size(2)? } else { 0 };
        // Whether a chunk may skip the filter.
        fields.skip(2)?;
        let count = fields.size(2)?;
        fields.skip(name_len)?;
        let values = (0..count).map(|_| fields.number(4).map(|value| value as u32));
        let values = values.collect::<Result<Vec<u32>>>()?;
        fields.skip(if is_old { 4 * (count % 2) } else { 0 })?;
        let misfit = || fields.damaged("has a filter whose parameters are not valid");
        match (id, &values[..]) {
            (1, _) => Ok(Self::Compressed(Codec::Zlib)),
            (2, []) => Err(fields.damaged("shuffles elements of no stated size")),
            (2, &[size, ..]) => Ok(Self::Shuffle(size.max(1) as usize)),
            (3, _) => Ok(Self::Fletcher32),
            (6, values) => ScaleOffset::new(values).map(Self::ScaleOffset).ok_or_else(misfit),
            (32000, _) => Ok(Self::Lzf),
            (32001, _) => Ok(Self::Compressed(Codec::Blosc)),
            (32004, _) => Ok(Self::Lz4),
            (32008, values) => BitShuffle::new(values).map(Self::BitShuffle).ok_or_else(misfit),
            (32015, _) => Ok(Self::Compressed(Codec::Zstd)),
            _ => Err(unsupported(id)),
        }
    }

    /// Returns the length of the output.
    fn undo(self, input: &[u8], output: &mut [u8], codecs: &mut Codecs) -> Result<usize, Fault> {
        match self {
            Self::Compressed(codec) => codecs.decompress(codec, input, output),
            Self::Shuffle(size) => unshuffle(input, output, size),
            Self::Fletcher32 => copy(strip_fletcher32(input)?, output),
            Self::ScaleOffset(filter) => filter.undo(input, output),
            Self::Lzf => lzf::decompress(input, output).ok_or(Fault::Invalid("LZF")),
            Self::Lz4 => plugin::lz4(input, output, codecs),
            Self::BitShuffle(filter) => filter.undo(input, output, codecs),
        }
    }
}

fn unsupported(id: u64) -> Error {
    let name = match id {
        4 => "szip",
        5 => "N-bit",
        305 => "LZO",
        307 => "bzip2",
        32013 => "ZFP",
        32017 | 32024 => "SZ",
        32026 => "Blosc 2",
        _ => "unknown",
    };
    Error::unsupported(format!(
        "filter {id} ({name}) is not supported; rewrite the file with `h5repack -f GZIP=4`"
    ))
}
