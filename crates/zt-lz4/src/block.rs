//! A little-endian `u32` of the raw size, then one LZ4 block.

use zt_core::codec::{Decoder, Output};
use zt_core::{Context, Error, Result, Source};

/// A match grows by at most 255 bytes for each byte of input.
pub(crate) const MAX_EXPANSION: u64 = 255;

/// `LZ4_MAX_INPUT_SIZE`, beyond which the reference library refuses a block.
const MAX_BYTES: usize = 0x7e00_0000;

pub(crate) const PREFIX_LEN: usize = 4;

/// The raw size of a buffer of `len` bytes that starts with `head`.
pub(crate) fn raw_size(head: &[u8], len: u64) -> Result<usize> {
    claimed_size(head, len).map_err(|claim| match claim {
        None => Error::damaged("the buffer is cut short"),
        Some(size) => {
            Error::damaged(format!("a block of {len} bytes cannot hold the {size} that it claims"))
        }
    })
}

/// As [`raw_size`], but failing with just the impossible claim, since detection asks of every file.
pub(crate) fn claimed_size(head: &[u8], len: u64) -> Result<usize, Option<u32>> {
    let size = match head {
        [] | [0, 0, 0, 0, 0] if len == head.len() as u64 => return Ok(0),
        [a, b, c, d, _, ..] => u32::from_le_bytes([*a, *b, *c, *d]),
        _ => return Err(None),
    };
    if size == 0 || u64::from(size) / MAX_EXPANSION > len {
        return Err(Some(size));
    }
    Ok(size as usize)
}

pub(crate) fn decompress(buffer: &[u8], output: &mut [u8]) -> Result<()> {
    match lz4_flex::block::decompress_into(buffer.get(PREFIX_LEN..).unwrap_or_default(), output) {
        Ok(len) if len == output.len() => Ok(()),
        Ok(len) => Err(Error::damaged(format!(
            "the block holds {len} bytes, not the {} that it claims",
            output.len()
        ))),
        Err(error) => Err(Error::damaged(format!("the block is corrupt or cut short: {error}"))),
    }
}

pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    match bytes.len() {
        0 => Ok(Vec::new()),
        1..=MAX_BYTES => Ok(lz4_flex::block::compress_prepend_size(bytes)),
        len => Err(Error::unsupported(format!(
            "{len} bytes are too many for one LZ4 block; write frames"
        ))),
    }
}

pub(crate) struct Block(pub(crate) Source);

impl Decoder for Block {
    fn selectable_axes(&self) -> usize {
        0
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        decompress(&self.0.bytes(0, self.0.size())?, output.bytes()?)
    }
}
