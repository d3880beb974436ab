//! Writes FLAC files.

use std::io::{Seek, Write};

use rusty_flac::Encoder;
use symphonia::core::checksum::Md5;
use zt_core::codec::Sink;
use zt_core::{Context, Error, Result};

use super::header::renumber;
use super::metadata::StreamInfo;
use crate::input::{Input, Sample};

/// The only size that the encoder makes.
const BLOCK_SIZE: usize = 4096;

/// The blocks that one thread encodes at a time, and that are held at once.
const TASK_BLOCKS: usize = 16;
const BATCH_BLOCKS: usize = 128;

/// The signature and STREAMINFO.
const FILE_HEADER_LEN: usize = 42;

/// How many bytes are converted at a time.
const STEP_BYTES: usize = 1 << 16;

pub(super) fn write(input: &Input<'_>, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
    if input.channels > 8 || input.rate >= 1 << 20 || input.len >= 1 << 36 {
        return Err(Error::unsupported(format!(
            "FLAC cannot hold {} samples of {} channels at {} Hz; write WAV instead",
            input.len, input.channels, input.rate
        )));
    }
    let info = StreamInfo {
        block_sizes: [BLOCK_SIZE as u16; 2],
        frame_sizes: [0; 2],
        rate: input.rate,
        channels: input.channels,
        bits: choose_bits(input)?,
        len: Some(input.len),
        md5: None,
    };
    sink.write_all(&info.to_file_header())?;
    let mut frames = FrameWriter { info, md5: Md5::default(), written: 0 };
    let batch_len = BATCH_BLOCKS * BLOCK_SIZE * input.channels;
    let mut pending = Vec::new();
    for_each_part(input, |values| {
        quantize(values, info.bits, &mut pending)?;
        if pending.len() >= batch_len {
            frames.write(&pending[..batch_len], sink, context)?;
            pending.drain(..batch_len);
        }
        Ok(true)
    })?;
    frames.write(&pending, sink, context)?;
    sink.rewind()?;
    Ok(sink
        .write_all(&StreamInfo { md5: Some(frames.md5.md5()), ..frames.info }.to_file_header())?)
}

/// Calls `visit` on the values in order, for as long as it returns true.
fn for_each_part(input: &Input<'_>, mut visit: impl FnMut(&[f64]) -> Result<bool>) -> Result<()> {
    let mut values = Vec::new();
    for piece in input.entry.pieces()? {
        for part in piece?.chunks(STEP_BYTES) {
            values.clear();
            input.sample.widen(part, &mut values);
            if !visit(&values)? {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn full_scale(bits: u32) -> f64 {
    f64::from(1 << (bits - 1))
}

/// Integers keep their width. For floats it takes a pass to tell, which ends at the first value
/// that 16 bits do not hold.
fn choose_bits(input: &Input<'_>) -> Result<u32> {
    let fits = |bits: u32| {
        let scale = full_scale(bits);
        let is_exact =
            |&value: &f64| value < 1.0 && f64::from((value * scale) as i32) == value * scale;
        let mut fits = true;
        for_each_part(input, |values| {
            fits = values.iter().all(is_exact);
            Ok(fits)
        })
        .map(|()| fits)
    };
    match input.sample {
        Sample::U8 | Sample::I8 => Ok(8),
        Sample::I16 => Ok(16),
        Sample::I32 if fits(24)? => Ok(24),
        Sample::I32 => Err(Error::unsupported(
            "FLAC is written with up to 24 bits, which would round these int32 samples; write WAV instead",
        )),
        _ => Ok(if fits(16)? { 16 } else { 24 }),
    }
}

fn quantize(values: &[f64], bits: u32, samples: &mut Vec<i32>) -> Result<()> {
    if let Some(value) = values.iter().find(|value| !(-1.0..=1.0).contains(*value)) {
        return Err(Error::unsupported(format!(
            "FLAC holds values from -1 to 1, and {value} would be clipped; scale the audio or write WAV"
        )));
    }
    let scale = full_scale(bits);
    // 1.0 itself is one step above the largest integer, which is the nearest to it.
    let nearest = |value: &f64| (value * scale + 0.5_f64.copysign(*value)).min(scale - 1.0) as i32;
    samples.extend(values.iter().map(nearest));
    Ok(())
}

struct FrameWriter {
    info: StreamInfo,
    md5: Md5,
    written: u64,
}

impl FrameWriter {
    /// Writes interleaved samples: whole blocks, unless they are the last.
    fn write(&mut self, samples: &[i32], sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        self.info.digest(samples, &mut self.md5);
        let tasks = samples.chunks(TASK_BLOCKS * BLOCK_SIZE * self.info.channels).enumerate();
        let encoded = context.map(tasks, |(task, samples)| {
            encode(&self.info, samples, self.written + (task * TASK_BLOCKS) as u64)
        })?;
        for frame in encoded.iter().flatten() {
            let ([least, most], len) = (self.info.frame_sizes, frame.len() as u32);
            self.info.frame_sizes = [if least == 0 { len } else { least.min(len) }, most.max(len)];
            self.written += 1;
            sink.write_all(frame)?;
        }
        Ok(())
    }
}

/// The encoder makes only whole files, so each block is encoded as one and its frame taken out.
fn encode(info: &StreamInfo, samples: &[i32], first_number: u64) -> Result<Vec<Vec<u8>>> {
    let mut encoder =
        Encoder::new(info.rate, info.channels as u32, info.bits).map_err(Error::unsupported)?;
    let blocks = samples.chunks(BLOCK_SIZE * info.channels).zip(first_number..);
    let frames = blocks.map(|(block, number)| {
        encoder.push_interleaved(block).map_err(Error::unsupported)?;
        let file = encoder.finish_and_reset();
        let frame = file.get(FILE_HEADER_LEN..).and_then(|frame| renumber(frame, number));
        frame.ok_or_else(|| Error::unsupported("the FLAC encoder made no valid frame"))
    });
    frames.collect()
}
