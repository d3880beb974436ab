//! Writes Opus in Ogg (RFC 7845).

use std::io::Write;
use std::sync::Arc;

use zt_core::codec::Sink;
use zt_core::{Context, Error, Result};

use super::page::Page;
use super::samples::Samples;
use crate::codec::libopus::{Layout, MultistreamEncoder, RATE};
use crate::codec::vorbis::wav_order;
use crate::input::Input;
use crate::resample::{Ratio, Resampled};
use crate::stream::Stream;

/// 20 ms, the length at which the encoder does best.
const FRAME_SIZE: usize = 960;

/// A page for each second, as libopusenc's default, bounds what a reader loses with one.
const PAGE_PACKETS: usize = 50;
const MAX_SEGMENTS: usize = 255;

/// Any will do for a file of one stream, and a fixed one makes the output repeatable.
const SERIAL: u32 = u32::from_le_bytes(*b"opus");

/// Channel mapping family 1 has a layout for up to this many.
const MAX_CHANNELS: usize = 8;

pub(super) fn write(
    input: &Input<'_>,
    bit_rate: Option<u32>,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let channels = input.channels;
    if channels > MAX_CHANNELS {
        return Err(Error::unsupported(format!(
            "Opus has no layout for {channels} channels; write WAV instead"
        )));
    }
    let (mut encoder, layout) = MultistreamEncoder::new(channels, bit_rate)?;
    let pre_skip = encoder.lookahead()?;
    let mut pages = Pages { sink, sequence: 0, segments: Vec::new(), body: Vec::new(), packets: 0 };
    pages.add(&identification(&layout, pre_skip, input.rate));
    pages.flush(0, false)?;
    pages.add(b"OpusTags\x02\0\0\0zt\0\0\0\0");
    pages.flush(0, false)?;

    let mut stream: Arc<dyn Stream> = Arc::new(Samples::new(input));
    if input.rate != RATE {
        let ratio = Ratio::new(input.rate, RATE)?;
        stream = Arc::new(Resampled::new(stream, channels, ratio, context)?);
    }
    let (len, mut reader) = (stream.len(), stream.reader());
    let (end, order) = (len + u64::from(pre_skip), wav_order(channels));
    let (mut frame, mut reordered) =
        (vec![0.0; FRAME_SIZE * channels], vec![0.0; FRAME_SIZE * channels]);
    // Silence after the end pushes the last samples through the encoder's delay.
    for start in (0..end).step_by(FRAME_SIZE) {
        context.check_interrupt()?;
        let rows = len.saturating_sub(start).min(FRAME_SIZE as u64) as usize;
        let (samples, silence) = frame.split_at_mut(rows * channels);
        reader.read(start, samples)?;
        silence.fill(0.0);
        for (row, place) in frame.chunks(channels).zip(reordered.chunks_mut(channels)) {
            row.iter().zip(&order).for_each(|(&value, &channel)| place[channel] = value);
        }
        let packet = encoder.encode(&reordered)?;
        if pages.is_full_for(packet) {
            pages.flush(start, false)?;
        }
        pages.add(packet);
    }
    pages.flush(end, true)
}

/// Section 5.1.
fn identification(layout: &Layout, pre_skip: u16, input_rate: u32) -> Vec<u8> {
    let channels = layout.mapping.len() as u8;
    let mut header = [&b"OpusHead\x01"[..], &[channels], &pre_skip.to_le_bytes()].concat();
    header.extend(input_rate.to_le_bytes());
    header.extend([0, 0, u8::from(channels > 2)]);
    if channels > 2 {
        header.extend([layout.streams, layout.coupled].iter().chain(&layout.mapping));
    }
    header
}

/// The page that is being filled.
struct Pages<'a, 'b> {
    sink: &'a mut Sink<'b>,
    sequence: u32,
    segments: Vec<u8>,
    body: Vec<u8>,
    packets: usize,
}

impl Pages<'_, '_> {
    fn is_full_for(&self, packet: &[u8]) -> bool {
        self.packets == PAGE_PACKETS || self.segments.len() + packet.len() / 255 >= MAX_SEGMENTS
    }

    fn add(&mut self, packet: &[u8]) {
        self.segments.extend(std::iter::repeat_n(255, packet.len() / 255));
        self.segments.push((packet.len() % 255) as u8);
        self.body.extend(packet);
        self.packets += 1;
    }

    fn flush(&mut self, granule: u64, is_last: bool) -> Result<()> {
        let page = Page {
            is_first: self.sequence == 0,
            is_last,
            granule: granule.cast_signed(),
            serial: SERIAL,
            sequence: self.sequence,
            segments: std::mem::take(&mut self.segments),
            ..Page::default()
        };
        (self.sequence, self.packets) = (self.sequence.wrapping_add(1), 0);
        Ok(self.sink.write_all(&page.to_bytes(&std::mem::take(&mut self.body)))?)
    }
}
