//! Audio with random access: what every format opens as, and what mixing and resampling wrap.
//!
//! A position counts samples of one channel. Buffers hold the channels interleaved.

use std::ops::Range;
use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Context, Error, Integrity, Result};

/// The fewest positions of most codecs that are worth a thread and a seek of their own.
pub(crate) const MIN_SEGMENT: u64 = 1 << 17;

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

/// A stream that has been opened, and perhaps found to have lost its end.
#[derive(Clone)]
pub(crate) struct Opened {
    /// The samples that are there.
    pub(crate) stream: Arc<dyn Stream>,
    pub(crate) cut: Option<Cut>,
}

/// The loss of all samples after those of a stream.
#[derive(Clone)]
pub(crate) struct Cut {
    pub(crate) error: Error,
    /// The whole length, if a header gives it.
    pub(crate) declared: Option<u64>,
}

impl Cut {
    /// Of audio that ends before its header says, or `None` if it does not.
    pub(crate) fn short(declared: u64, present: u64) -> Option<Self> {
        (present < declared)
            .then(|| Self { error: cut_short(declared, present), declared: Some(declared) })
    }

    /// Asks to end after the `present` samples.
    pub(crate) fn salvage(&self, present: u64, context: &Context) -> Result<()> {
        context.salvage(self.error.clone(), format_args!("the audio ends after {present} samples"))
    }
}

/// Samples whose values do not depend on the order in which they are read.
pub(crate) trait Stream: Send + Sync {
    fn len(&self) -> u64;

    fn reader(self: Arc<Self>) -> Box<dyn Reader>;

    /// The fewest positions that are worth a thread and a seek of their own.
    fn min_segment(&self) -> u64 {
        MIN_SEGMENT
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
                // A failure leaves the block half made.
                let decoded = self.blocks.decode(start, &mut self.block);
                self.block_start = decoded.inspect_err(|_| self.block.clear())?;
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

/// Tells in a warning that `samples` are not real.
pub(crate) fn silent(samples: Range<u64>) -> String {
    format!("samples {} to {} are silence", samples.start, samples.end.saturating_sub(1))
}

/// Warns of audio that states no length and ends within a frame.
pub(crate) fn warn_of_cut_frame(present: u64, context: &Context) -> Result<()> {
    context.warn(format_args!("cut short in a frame, after {present} samples"))
}

/// The error for audio that ends before its header says.
pub(crate) fn cut_short(declared: u64, present: u64) -> Error {
    Error::damaged(format!(
        "cut short: the header says {declared} samples, but {present} are there"
    ))
}
