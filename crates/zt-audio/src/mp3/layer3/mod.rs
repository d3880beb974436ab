//! Layer III, arranged for wide vectors. Sections and tables are those of ISO/IEC 11172-3.
//!
//! Each sum has one order and no fused step, so every instruction set gives the same bits.

mod bands;
mod bits;
mod codes;
mod huffman;
mod hybrid;
mod scale;
mod side;
mod stereo;
mod synthesis;
mod tables;
#[cfg(test)]
mod tests;

use self::bands::{Bands, Blocks};
use self::bits::{PADDING, Reader};
use self::huffman::Huffman;
use self::hybrid::{Hybrid, Span};
use self::scale::Factors;
use self::side::SideInfo;
use self::synthesis::{History, SILENCE, Synthesis};
use super::header::{self, Header};

const SUBBANDS: usize = 32;

/// The samples that a granule has in each subband.
const SLOTS: usize = 18;
const LINES: usize = SUBBANDS * SLOTS;
const MAX_BANDS: usize = 39;

/// How far back a frame's data may start.
pub(super) const RESERVOIR_BYTES: usize = 511;

/// A value for each subband, or as many successive samples.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([f32; SUBBANDS]);

impl Row {
    const ZERO: Self = Self([0.0; SUBBANDS]);

    #[inline(always)]
    fn add_scaled(&mut self, values: &Self, weight: f32) {
        for (sum, value) in self.0.iter_mut().zip(&values.0) {
            *sum += value * weight;
        }
    }

    #[inline(always)]
    fn add_products(&mut self, values: &Self, weights: &Self) {
        for ((sum, value), weight) in self.0.iter_mut().zip(&values.0).zip(&weights.0) {
            *sum += value * weight;
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Corrupt,
    /// The frame's data starts in frames that were not given.
    NoReservoir,
}

struct Channel {
    /// Its first half holds a granule's subband samples, and then its output.
    span: Span,
    history: History,
}

impl Channel {
    const SILENT: Self = Self { span: [Row::ZERO; 2 * SLOTS], history: SILENCE };
}

pub(super) struct Decoder {
    /// The data that earlier frames have left unused.
    reservoir: Vec<u8>,
    channels: Vec<Channel>,
    lines: [[f32; LINES]; 2],
}

impl Decoder {
    pub(super) fn new() -> Self {
        Self { reservoir: Vec::new(), channels: Vec::new(), lines: [[0.0; LINES]; 2] }
    }

    /// Fills `output`, which has the length that `header` gives, with interleaved samples.
    #[allow(unsafe_code)]
    pub(super) fn decode(
        &mut self,
        header: &Header,
        frame: &[u8],
        output: &mut [f32],
    ) -> Result<(), Fault> {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,bmi2")]
            fn with_avx2(
                decoder: &mut Decoder,
                header: &Header,
                frame: &[u8],
                output: &mut [f32],
            ) -> Result<(), Fault> {
                decoder.decode_frame(header, frame, output)
            }
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
                // SAFETY: the processor has the features that the function is compiled for.
                return unsafe { with_avx2(self, header, frame, output) };
            }
        }
        self.decode_frame(header, frame, output)
    }

    #[inline(always)]
    fn decode_frame(
        &mut self,
        header: &Header,
        frame: &[u8],
        output: &mut [f32],
    ) -> Result<(), Fault> {
        let start = header::LEN as usize + if header.has_crc { 2 } else { 0 };
        let body = frame.get(start..header.len as usize).ok_or(Fault::Corrupt)?;
        let (side, data) = body.split_at_checked(header.side_info_len()).ok_or(Fault::Corrupt)?;
        let side = SideInfo::parse(header, side).ok_or(Fault::Corrupt)?;
        let bands = Bands::at(header.rate).ok_or(Fault::Corrupt)?;
        let bits: usize = side.granules.as_flattened().iter().map(|granule| granule.bits).sum();
        if bits > 8 * (side.main_data_begin + data.len()) {
            return Err(Fault::Corrupt);
        }
        let begin = self.reservoir.len().checked_sub(side.main_data_begin);
        self.reservoir.extend_from_slice(data);
        let len = self.reservoir.len();
        if let Some(begin) = begin {
            self.reservoir.extend([0; PADDING]);
            self.decode_granules(header, &side, bands, 8 * begin, output);
            self.reservoir.truncate(len);
        }
        let used = begin.map_or(0, |begin| begin + bits.div_ceil(8));
        self.reservoir.drain(..used.max(len.saturating_sub(RESERVOIR_BYTES)));
        begin.map(drop).ok_or(Fault::NoReservoir)
    }

    /// `position` is the bit of the reservoir at which the frame's data starts.
    #[inline(always)]
    fn decode_granules(
        &mut self,
        header: &Header,
        side: &SideInfo,
        all_bands: &[Bands; 3],
        mut position: usize,
        output: &mut [f32],
    ) {
        self.channels.resize_with(header.channels, || Channel::SILENT);
        let mut factors = [Factors::ZERO; 2];
        let gain = if header.is_mid_side { stereo::MID_SIDE_GAIN } else { 0 };
        let mixed = all_bands[Blocks::Mixed as usize].long_subbands();
        for (granules, output) in
            side.granules.iter().zip(output.chunks_exact_mut(LINES * header.channels))
        {
            let bands = granules.each_ref().map(|granule| &all_bands[granule.blocks() as usize]);
            for (channel, granule) in granules[..header.channels].iter().enumerate() {
                let (factors, lines) = (&mut factors[channel], &mut self.lines[channel]);
                let mut reader = Reader::at(&self.reservoir, position);
                position += granule.bits;
                if header.is_mpeg1 {
                    factors.read_mpeg1(&mut reader, granule);
                } else {
                    factors.read_mpeg2(&mut reader, granule, header.is_intensity && channel == 1);
                }
                let end =
                    Huffman::shared().decode(reader, position, granule, bands[channel], lines);
                factors.apply(granule, bands[channel], gain, lines, end);
            }
            if header.is_intensity {
                stereo::intensity(header, &granules[1], &factors[1], bands[1], &mut self.lines);
            } else if header.is_mid_side {
                let [left, right] = &mut self.lines;
                stereo::mid_side(left, right);
            }
            for (at, Channel { span, history }) in self.channels.iter_mut().enumerate() {
                Hybrid::shared().apply(&self.lines[at], (&granules[at], bands[at], mixed), span);
                Synthesis::shared().apply(history, &mut span[..SLOTS]);
            }
            interleave(&self.channels, output);
        }
    }
}

#[inline(always)]
fn interleave(channels: &[Channel], output: &mut [f32]) {
    if let [left, right] = channels {
        let rows = output.as_chunks_mut::<2>().0.as_chunks_mut::<SUBBANDS>().0;
        for ((pairs, left), right) in rows.iter_mut().zip(&left.span).zip(&right.span) {
            for ((pair, left), right) in pairs.iter_mut().zip(left.0).zip(right.0) {
                *pair = [left, right];
            }
        }
    } else {
        for (samples, row) in output.as_chunks_mut().0.iter_mut().zip(&channels[0].span) {
            *samples = row.0;
        }
    }
}
