//! Blosc 1's chunk: a header, where each block starts, and the blocks, each shuffled and then
//! compressed as one stream or as one for each byte of the element.

use zt_deflate::Wrapper;

use super::blosclz;
use super::fault::{Fault, copy};
use super::shuffle::{unshuffle, unshuffle_bits};
use super::stream::{Streams, lz4};

const INVALID: Fault = Fault::Invalid("Blosc");

const HEADER_LEN: usize = 16;

const IS_SHUFFLED: u8 = 0x01;
const IS_STORED: u8 = 0x02;
const IS_BIT_SHUFFLED: u8 = 0x04;
const IS_UNSPLIT: u8 = 0x10;

/// Writers from before the flag split a block only within these bounds.
const MAX_STREAMS: usize = 16;
const MIN_STREAM_LEN: usize = 128;

fn number(input: &[u8], at: usize) -> Result<usize, Fault> {
    let bytes = input.get(at..).and_then(<[u8]>::first_chunk).ok_or(INVALID)?;
    Ok(u32::from_le_bytes(*bytes) as usize)
}

/// `shuffled` is room for one block.
pub(super) fn decompress(
    codecs: &mut Streams,
    shuffled: &mut Vec<u8>,
    input: &[u8],
    output: &mut [u8],
) -> Result<usize, Fault> {
    let &[version, _, flags, size] = input.first_chunk().ok_or(INVALID)?;
    let (size, len, block_len) = (usize::from(size), number(input, 4)?, number(input, 8)?);
    let input = input.get(..number(input, 12)?).ok_or(INVALID)?;
    match version {
        1 | 2 if size > 0 && block_len > 0 => {}
        3..=6 => return Err(Fault::Lacking("Blosc 2, which is not supported")),
        _ => return Err(INVALID),
    }
    let output = output.get_mut(..len).ok_or(Fault::Size)?;
    if flags & IS_STORED != 0 {
        let stored = input.get(HEADER_LEN..).filter(|stored| stored.len() == len);
        output.copy_from_slice(stored.ok_or(INVALID)?);
        return Ok(len);
    }

    let may_split =
        flags & IS_UNSPLIT == 0 && size <= MAX_STREAMS && block_len / size >= MIN_STREAM_LEN;
    for (index, block) in output.chunks_mut(block_len).enumerate() {
        let streams = input.get(number(input, HEADER_LEN + 4 * index)?..).ok_or(INVALID)?;
        let count = if may_split && block.len() == block_len { size } else { 1 };
        let elements = block.len() / size;
        let has_byte_planes = flags & IS_SHUFFLED != 0 && size > 1;
        // Bits are shuffled only in a block whose elements come in eights.
        let has_bit_planes = flags & IS_BIT_SHUFFLED != 0 && elements.is_multiple_of(8);
        if !has_byte_planes && !has_bit_planes {
            read_block(codecs, flags, streams, count, block)?;
            continue;
        }
        shuffled.resize(block.len(), 0);
        read_block(codecs, flags, streams, count, shuffled)?;
        if has_byte_planes {
            unshuffle(shuffled, block, size)?;
        } else {
            unshuffle_bits(shuffled, block, size);
        }
    }
    Ok(len)
}

/// Fills `block` from `count` streams, each of which follows its length.
fn read_block(
    codecs: &mut Streams,
    flags: u8,
    mut streams: &[u8],
    count: usize,
    block: &mut [u8],
) -> Result<(), Fault> {
    if !block.len().is_multiple_of(count) {
        return Err(INVALID);
    }
    for part in block.chunks_mut(block.len() / count) {
        let len = number(streams, 0)?;
        let stream;
        (stream, streams) = streams[4..].split_at_checked(len).ok_or(INVALID)?;
        // The top three flags name the compressor. What it could not shrink is stored.
        let outcome = match flags >> 5 {
            _ if len == part.len() => copy(stream, part),
            0 => blosclz::decompress(stream, part).ok_or(INVALID),
            1 => lz4(stream, part),
            2 => Err(Fault::Lacking("Blosc's Snappy, which is not supported")),
            3 => codecs.inflate(Wrapper::Zlib, "zlib", stream, part),
            4 => codecs.zstd(stream, part),
            _ => Err(INVALID),
        };
        match outcome {
            Ok(len) if len == part.len() => {}
            // More room would not help a stream whose length the header states.
            Ok(_) | Err(Fault::Size) => return Err(INVALID),
            Err(fault) => return Err(fault),
        }
    }
    Ok(())
}
