//! The LZ4 and bitshuffle plug-ins, which frame a chunk alike: its length and that of a block, and
//! then each block after its compressed length, all big-endian.

use zt_chunks::{Codec, Codecs, Fault, unshuffle_bits};

/// What bitshuffle aims for in a block whose length is not given, and the least that it takes.
const BLOCK_BYTES: usize = 8192;
const MIN_BLOCK_ELEMENTS: usize = 128;

fn number(input: &mut &[u8], width: usize) -> Option<usize> {
    let bytes = input.split_off(..width)?.iter();
    usize::try_from(bytes.fold(0, |number, &byte| number << 8 | u64::from(byte))).ok()
}

fn block<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = number(input, 4)?;
    input.split_off(..len)
}

/// Returns the length of the output.
pub(super) fn lz4(
    mut input: &[u8],
    output: &mut [u8],
    codecs: &mut Codecs,
) -> Result<usize, Fault> {
    let invalid = Fault::Invalid("LZ4");
    let len = number(&mut input, 8).ok_or(invalid)?;
    let block_len = number(&mut input, 4).filter(|&len| len > 0).ok_or(invalid)?;
    for part in output.get_mut(..len).ok_or(Fault::Size)?.chunks_mut(block_len) {
        // A block that did not shrink is stored.
        match block(&mut input).ok_or(invalid)? {
            stored if stored.len() == part.len() => part.copy_from_slice(stored),
            compressed => codecs.fill(Codec::Lz4, compressed, part)?,
        }
    }
    Ok(len)
}

#[derive(Clone, Copy)]
pub(super) struct BitShuffle {
    size: usize,
    /// The elements of a block, or zero for the default.
    block_len: usize,
    codec: Option<Codec>,
}

impl BitShuffle {
    /// The first two parameters are the plug-in's version.
    pub(super) fn new(parameters: &[u32]) -> Option<Self> {
        let get = |index: usize| parameters.get(index).map_or(0, |&value| value as usize);
        let codec = match get(4) {
            0 => None,
            2 => Some(Codec::Lz4),
            3 => Some(Codec::Zstd),
            _ => return None,
        };
        (get(2) > 0).then_some(Self { size: get(2), block_len: get(3), codec })
    }

    /// Returns the length of the output.
    pub(super) fn undo(
        self,
        mut input: &[u8],
        output: &mut [u8],
        codecs: &mut Codecs,
    ) -> Result<usize, Fault> {
        let (size, invalid) = (self.size, Fault::Invalid("bitshuffle"));
        let (mut len, mut block_len) = (input.len(), self.block_len);
        if self.codec.is_some() {
            len = number(&mut input, 8).ok_or(invalid)?;
            block_len = number(&mut input, 4).ok_or(invalid)? / size;
        }
        if block_len == 0 {
            block_len = (BLOCK_BYTES / size / 8 * 8).max(MIN_BLOCK_ELEMENTS);
        }
        if !block_len.is_multiple_of(8) {
            return Err(invalid);
        }
        // Elements are shuffled in eights, and any that are left over end the chunk as they are.
        let output = output.get_mut(..len).ok_or(Fault::Size)?;
        let (blocks, tail) = output.split_at_mut(len / size / 8 * 8 * size);
        let mut shuffled = Vec::new();
        for part in blocks.chunks_mut(block_len.saturating_mul(size)) {
            shuffled.resize(part.len(), 0);
            match self.codec {
                Some(codec) => {
                    codecs.fill(codec, block(&mut input).ok_or(invalid)?, &mut shuffled)?
                }
                None => shuffled.copy_from_slice(input.split_off(..part.len()).ok_or(invalid)?),
            }
            unshuffle_bits(&mut shuffled, part, size);
        }
        tail.copy_from_slice(input.get(..tail.len()).ok_or(invalid)?);
        Ok(len)
    }
}
