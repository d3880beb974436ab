//! The compressed indices of one frame.

use std::io::Write;

use weezl::{BitOrder, LzwStatus, decode, encode};
use zt_core::codec::Sink;
use zt_core::{Error, Result, Source};

use crate::stream::Stream;

/// How many bytes of sub-blocks are joined for one call of the decoder.
const JOINED_LEN: usize = 32 << 10;

/// Decodes indices in the order that they are stored.
pub(super) struct Decompressor {
    decoder: decode::Decoder,
    blocks: Stream,
    len: u64,
    codes: Vec<u8>,
    used: usize,
}

impl Decompressor {
    /// `data` is the code size and the sub-blocks.
    pub(super) fn new(data: &Source) -> Result<Self> {
        let mut blocks = Stream::at(data, 0)?;
        let code_size = blocks.byte()?;
        if !(1..=11).contains(&code_size) {
            return Err(Error::damaged(format!("the LZW code size is {code_size}")));
        }
        // What follows the last pixel is often not a proper end code.
        let decoder =
            decode::Configuration::new(BitOrder::Lsb, code_size).with_yield_on_full_buffer(true);
        Ok(Self { decoder: decoder.build(), blocks, len: data.size(), codes: Vec::new(), used: 0 })
    }

    /// Leaves `indices` at those that it could not fill.
    pub(super) fn fill(&mut self, indices: &mut &mut [u8]) -> Result<()> {
        loop {
            let step = self.decoder.decode_bytes(&self.codes[self.used..], indices);
            self.used += step.consumed_in;
            *indices = &mut std::mem::take(indices)[step.consumed_out..];
            match step.status.map_err(Error::damaged)? {
                _ if indices.is_empty() => return Ok(()),
                LzwStatus::Ok => {}
                LzwStatus::NoProgress if self.join_more()? => {}
                _ => return Err(Error::damaged("a frame's data ends before its last pixel")),
            }
        }
    }

    /// Returns whether there were more codes.
    fn join_more(&mut self) -> Result<bool> {
        self.codes.drain(..std::mem::take(&mut self.used));
        let (held, mut block) = (self.codes.len(), [0; 255]);
        while self.codes.len() < held + JOINED_LEN && self.blocks.peek()?.is_some() {
            // The last sub-block of a file that is cut short still holds some codes.
            let stated = u64::from(self.blocks.byte()?);
            let block = &mut block[..stated.min(self.len - self.blocks.position()) as usize];
            self.blocks.fill(block)?;
            self.codes.extend_from_slice(block);
        }
        Ok(self.codes.len() > held)
    }
}

/// Writes the code size and the sub-blocks of `indices`, which have at most `bits` bits.
pub(super) fn compress(indices: &[u8], bits: u8, sink: &mut Sink<'_>) -> Result<()> {
    let code_size = bits.max(2);
    let codes =
        encode::Encoder::new(BitOrder::Lsb, code_size).encode(indices).map_err(Error::invalid)?;
    sink.write_all(&[code_size])?;
    for block in codes.chunks(255) {
        sink.write_all(&[block.len() as u8])?;
        sink.write_all(block)?;
    }
    Ok(sink.write_all(&[0])?)
}
