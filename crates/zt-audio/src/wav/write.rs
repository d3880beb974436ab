//! Writes WAV files.

use std::io::Write;

use zt_core::Result;
use zt_core::codec::Sink;

use crate::input::{Input, Sample};
use crate::track::wave::{EXTENSIBLE, FLOAT, PCM};

/// What follows the format tag in the GUID of a subformat.
const GUID_TAIL: &[u8] = b"\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";

/// How many bytes are converted at a time.
const STEP_BYTES: usize = 1 << 16;

pub(super) fn write(input: &Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let (tag, width) = match input.sample {
        Sample::U8 | Sample::I8 => (PCM, 1),
        Sample::I16 => (PCM, 2),
        Sample::I32 => (PCM, 4),
        Sample::F16 | Sample::Bf16 | Sample::F32 => (FLOAT, 4),
        Sample::F64 => (FLOAT, 8),
    };
    let data_len = input.len * input.channels as u64 * u64::from(width);
    sink.write_all(&header(&fmt_chunk(input, tag, width), input.len, data_len, tag != PCM))?;
    match input.sample {
        Sample::I8 => write_converted(input, sink, |value| [(value * 128.0 + 128.0) as u8])?,
        Sample::F16 | Sample::Bf16 => {
            write_converted(input, sink, |value| (value as f32).to_le_bytes())?
        }
        _ => input.entry.write_to(&mut *sink)?,
    }
    Ok(sink.write_all(&[0][..(data_len % 2) as usize])?)
}

fn write_converted<const N: usize>(
    input: &Input<'_>,
    sink: &mut Sink<'_>,
    convert: impl Fn(f64) -> [u8; N],
) -> Result<()> {
    let mut values = Vec::new();
    for piece in input.entry.pieces()? {
        for part in piece?.chunks(STEP_BYTES) {
            input.sample.widen(part, &mut values);
            sink.write_all(&values.drain(..).flat_map(&convert).collect::<Vec<u8>>())?;
        }
    }
    Ok(())
}

fn fmt_chunk(input: &Input<'_>, tag: u16, width: u16) -> Vec<u8> {
    let channels = input.channels as u16;
    let (block_len, bits) = (channels * width, width * 8);
    let is_extensible = channels > 2;
    let mut chunk = Vec::new();
    chunk.extend(if is_extensible { EXTENSIBLE } else { tag }.to_le_bytes());
    chunk.extend(channels.to_le_bytes());
    chunk.extend(input.rate.to_le_bytes());
    chunk.extend(input.rate.saturating_mul(block_len.into()).to_le_bytes());
    chunk.extend([block_len, bits].map(u16::to_le_bytes).as_flattened());
    if is_extensible {
        // The extension's size, the valid bits, no speaker positions, and the real tag.
        chunk.extend([22, bits, 0, 0, tag].map(u16::to_le_bytes).as_flattened());
        chunk.extend(GUID_TAIL);
    }
    chunk
}

/// Everything before the samples. Its length is a multiple of four, so that they can be mapped.
fn header(fmt: &[u8], samples: u64, data_len: u64, needs_fact: bool) -> Vec<u8> {
    const DS64_LEN: u64 = 36;
    let short = |size: u64| u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes();
    let mut chunks = [b"fmt ", &short(fmt.len() as u64)[..], fmt].concat();
    if needs_fact {
        chunks.extend([*b"fact", short(4), short(samples)].as_flattened());
    }
    let riff_len = 4 + chunks.len() as u64 + 8 + data_len.next_multiple_of(2);
    if riff_len < u32::MAX.into() {
        return [b"RIFF", &short(riff_len)[..], b"WAVE", &chunks, b"data", &short(data_len)]
            .concat();
    }
    let sizes = [riff_len + DS64_LEN, data_len, samples].map(u64::to_le_bytes);
    let ds64 = [b"ds64", &short(DS64_LEN - 8)[..], sizes.as_flattened(), &[0; 4]].concat();
    [b"RF64", &[0xff; 4][..], b"WAVE", &ds64, &chunks, b"data", &[0xff; 4]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_past_four_gibibytes_go_in_a_ds64_chunk() {
        let header = header(&[0; 16], 3 << 30, 6 << 30, false);
        let long = |at: usize| u64::from_le_bytes(header[at..at + 8].try_into().unwrap());
        assert_eq!(header[..20], *b"RF64\xff\xff\xff\xffWAVEds64\x1c\0\0\0");
        assert_eq!([long(20), long(28), long(36)], [(6 << 30) + 72, 6 << 30, 3 << 30]);
        assert_eq!(header[72..], *b"data\xff\xff\xff\xff");
    }
}
