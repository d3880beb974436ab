//! The filters that chunks pass through (specification, IV.A.2.l).

use std::{array, mem};

use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result, Source};
use zt_deflate::{End, Inflater, Wrapper};

use super::index::Chunk;
use super::lzf;
use crate::checksum::fletcher32;
use crate::fields::{Fields, Widths};

const MAX_FILTERS: u8 = 32;

/// From this number on, filters are not the library's own.
const FIRST_THIRD_PARTY: u64 = 256;

const WRONG_SIZE: &str = "does not decode to the size of a chunk";

#[derive(Clone, Copy)]
enum Filter {
    Deflate,
    /// Groups the first bytes of all elements of this size, then the second, and so on.
    Shuffle(usize),
    Fletcher32,
    Lzf,
}

/// The filters in the order of writing.
#[derive(Default)]
pub(crate) struct Pipeline(Vec<Filter>);

/// Memory that one thread reuses from chunk to chunk.
#[derive(Default)]
pub(super) struct Scratch {
    input: Reused,
    spare: Reused,
    inflater: Inflater,
}

/// A buffer that grows when it has to.
#[derive(Default)]
pub(super) struct Reused(Option<Buffer>);

impl Reused {
    /// The first `len` bytes, which are kept unless the buffer has to grow.
    pub(super) fn get(&mut self, len: usize, context: &Context) -> Result<&mut [u8]> {
        let kept = self.0.take().filter(|buffer| buffer.len() >= len);
        Ok(&mut self.0.insert(kept.map_or_else(|| context.allocate(len), Ok)?)[..len])
    }
}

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
        self.applied(chunk).any(|filter| matches!(filter, Filter::Fletcher32 | Filter::Deflate))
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
        let damaged =
            |problem: &str| Error::damaged(format!("the chunk at {} {problem}", chunk.address));
        let due = output.len();
        let expect = |len| if len == due { Ok(()) } else { Err(damaged(WRONG_SIZE)) };
        let mut len = usize::try_from(chunk.size).unwrap_or(usize::MAX);
        let mut filters = self.applied(chunk).peekable();
        if filters.peek().is_none() {
            return expect(len).and_then(|()| source.read_at(chunk.address, output));
        }

        // Between filters a chunk may hold checksums, or be compressed to more than it was.
        let room = due.saturating_add(due / 16 + 256);
        let Scratch { input, spare, inflater } = scratch;
        source.read_at(chunk.address, &mut input.get(len.max(room), context)?[..len])?;
        while let Some(filter) = filters.next() {
            let filtered = &*input.get(len, context)?;
            let target =
                if filters.peek().is_some() { spare.get(room, context)? } else { &mut *output };
            len = filter.undo(filtered, target, inflater).map_err(damaged)?;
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
        let mut parameters = fields.clone();
        fields.skip(4 * if is_old { count.next_multiple_of(2) } else { count })?;
        match id {
            1 => Ok(Self::Deflate),
            2 if count == 0 => Err(fields.damaged("shuffles elements of no stated size")),
            2 => Ok(Self::Shuffle(parameters.size(4)?.max(1))),
            3 => Ok(Self::Fletcher32),
            32000 => Ok(Self::Lzf),
            _ => Err(unsupported(id)),
        }
    }

    /// Returns the length of the output, or what is wrong with the chunk.
    fn undo(
        self,
        input: &[u8],
        output: &mut [u8],
        inflater: &mut Inflater,
    ) -> Result<usize, &'static str> {
        match self {
            Self::Deflate => {
                let inflated = inflater.inflate(Wrapper::Zlib, input, output);
                match inflated.end {
                    End::Whole => Ok(inflated.len),
                    End::Longer => Err(WRONG_SIZE),
                    End::Cut | End::Corrupt => Err("is not a valid zlib stream"),
                }
            }
            Self::Lzf => lzf::decompress(input, output).ok_or("is not valid LZF of a chunk's size"),
            Self::Shuffle(size) => {
                unshuffle(input, output.get_mut(..input.len()).ok_or(WRONG_SIZE)?, size);
                Ok(input.len())
            }
            Self::Fletcher32 => {
                let data = strip_checksum(input).ok_or("does not match its checksum")?;
                output.get_mut(..data.len()).ok_or(WRONG_SIZE)?.copy_from_slice(data);
                Ok(data.len())
            }
        }
    }
}

fn unsupported(id: u64) -> Error {
    let name = match id {
        4 => "szip",
        5 => "N-bit",
        6 => "scale-offset",
        305 => "LZO",
        307 => "bzip2",
        32001 | 32026 => "Blosc",
        32004 => "LZ4",
        32008 => "bitshuffle",
        32013 => "ZFP",
        32015 => "Zstandard",
        _ => "unknown",
    };
    Error::unsupported(format!(
        "filter {id} ({name}) is not supported; rewrite the file with `h5repack -f GZIP=4`"
    ))
}

/// A chunk without its checksum, if that is right.
fn strip_checksum(chunk: &[u8]) -> Option<&[u8]> {
    let (data, stored) = chunk.split_last_chunk()?;
    let [a, b, c, d] = fletcher32(data).to_le_bytes();
    // Before version 1.6.3 the library summed words in the machine's order.
    (*stored == [a, b, c, d] || *stored == [b, a, d, c]).then_some(data)
}

/// Bytes after the last whole element are not shuffled.
fn unshuffle(input: &[u8], output: &mut [u8], size: usize) {
    let count = input.len() / size;
    let (planes, rest) = input.split_at(count * size);
    let (elements, tail) = output.split_at_mut(planes.len());
    tail.copy_from_slice(rest);
    match size {
        _ if count == 0 => {}
        1 => elements.copy_from_slice(planes),
        2 => interleave::<2>(planes, elements),
        4 => interleave::<4>(planes, elements),
        8 => interleave::<8>(planes, elements),
        _ => {
            for (first, plane) in planes.chunks(count).enumerate() {
                let slots = elements[first..].iter_mut().step_by(size);
                slots.zip(plane).for_each(|(slot, byte)| *slot = *byte);
            }
        }
    }
}

/// With a constant size the loop becomes vector code.
fn interleave<const SIZE: usize>(planes: &[u8], output: &mut [u8]) {
    let elements = output.as_chunks_mut::<SIZE>().0;
    let count = elements.len();
    let planes: [&[u8]; SIZE] = array::from_fn(|plane| &planes[plane * count..][..count]);
    for (position, element) in elements.iter_mut().enumerate() {
        *element = planes.map(|plane| plane[position]);
    }
}
