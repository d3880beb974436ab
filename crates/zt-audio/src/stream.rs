//! Audio with random access: what every format opens as, and what mixing and resampling wrap.
//!
//! A position counts samples of one channel. Buffers hold the channels interleaved.

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Error, Integrity, Result};

/// What headers say about the samples.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub(crate) codec: &'static str,
    pub(crate) rate: u32,
    pub(crate) channels: usize,
    /// How a lossless codec stores a sample.
    pub(crate) sample_format: Option<String>,
    /// The samples in a packet, where that is fixed.
    pub(crate) frame_size: Option<usize>,
}

impl Spec {
    pub(crate) fn new(codec: &'static str, rate: u32, channels: usize) -> Result<Self> {
        if rate == 0 || !(1..=usize::from(u16::MAX)).contains(&channels) {
            return Err(Error::damaged(format!(
                "the header states {channels} channels at {rate} Hz"
            )));
        }
        Ok(Self { codec, rate, channels, sample_format: None, frame_size: None })
    }
}

/// The samples at both ends that are not part of the recording.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trim {
    pub(crate) skip: u64,
    pub(crate) padding: u64,
    /// The most that are kept.
    pub(crate) most: Option<u64>,
}

impl Trim {
    /// The positions that are left of `len`.
    pub(crate) fn kept(self, len: u64) -> Range<u64> {
        let end = len.saturating_sub(self.padding);
        let end = self.most.map_or(end, |most| end.min(self.skip.saturating_add(most)));
        self.skip.min(end)..end
    }
}

/// Samples whose values do not depend on the order in which they are read.
pub(crate) trait Stream: Send + Sync {
    fn len(&self) -> u64;

    fn reader(self: Arc<Self>) -> Box<dyn Reader>;

    /// The fewest positions that are worth a thread and a seek of their own.
    fn least_segment(&self) -> u64 {
        1 << 17
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all().map(|()| Integrity::Decoded)
    }
}

/// One thread's decoding state. Reading on from where the last read ended is cheapest.
pub(crate) trait Reader: Send {
    /// Fills `output` from position `start`. The range lies within the stream.
    fn read(&mut self, start: u64, output: &mut [f32]) -> Result<()>;
}

/// A codec that yields a block of samples at a time.
pub(crate) trait Blocks: Send {
    /// Replaces `block` with the one that holds `position`, and returns its first position.
    fn decode(&mut self, position: u64, block: &mut Vec<f32>) -> Result<u64>;
}

/// Reads any range out of [`Blocks`].
pub(crate) struct BlockReader<B> {
    blocks: B,
    channels: usize,
    block: Vec<f32>,
    block_start: u64,
}

impl<B: Blocks + 'static> BlockReader<B> {
    pub(crate) fn boxed(blocks: B, channels: usize) -> Box<dyn Reader> {
        Box::new(Self { blocks, channels, block: Vec::new(), block_start: 0 })
    }
}

impl<B: Blocks> Reader for BlockReader<B> {
    fn read(&mut self, mut start: u64, mut output: &mut [f32]) -> Result<()> {
        while !output.is_empty() {
            let block_end = self.block_start + (self.block.len() / self.channels) as u64;
            if !(self.block_start..block_end).contains(&start) {
                self.block_start = self.blocks.decode(start, &mut self.block)?;
            }
            let held = &self.block[(start - self.block_start) as usize * self.channels..];
            let (filled, rest) = output.split_at_mut(held.len().min(output.len()));
            filled.copy_from_slice(&held[..filled.len()]);
            start += (filled.len() / self.channels) as u64;
            output = rest;
        }
        Ok(())
    }
}

/// The error for audio that ends before its header says.
pub(crate) fn cut_short(declared: u64, present: u64) -> Error {
    Error::damaged(format!(
        "cut short: the header says {declared} samples, but {present} are there"
    ))
}
