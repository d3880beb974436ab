//! Changes the sample rate with a Kaiser-windowed sinc.
//!
//! Output `n` is the input's value at exactly the time `n / rate`, a fixed sum over the samples
//! around it with silence beyond both ends. So nothing shifts, and a window is a slice of the whole.

mod filter;
mod ratio;
mod sums;

use std::sync::Arc;

use zt_core::{Context, Result};

use self::filter::Filter;
pub(crate) use self::ratio::Ratio;
use self::sums::Row;
use crate::stream::{Reader, Stream};

/// How many input values are fetched at a time.
const STEP_VALUES: u64 = 1 << 15;

/// With more channels, a block that fills the filter's lanes would take too much memory.
const MAX_BLOCK_CHANNELS: usize = 64;

pub(crate) struct Resampled {
    input: Arc<dyn Stream>,
    channels: usize,
    ratio: Ratio,
    filter: Arc<Filter>,
}

impl Resampled {
    pub(crate) fn new(
        input: Arc<dyn Stream>,
        channels: usize,
        ratio: Ratio,
        context: &Context,
    ) -> Result<Self> {
        let filter = Filter::shared(ratio);
        context.check_decoded_bytes(filter.taps as u64 * channels as u64 * 16)?;
        Ok(Self { input, channels, ratio, filter })
    }
}

impl Stream for Resampled {
    fn len(&self) -> u64 {
        self.ratio.len(self.input.len())
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(Resampler {
            input: self.input.clone().reader(),
            planes: vec![Vec::new(); self.channels],
            planes_start: 0,
            interleaved: Vec::new(),
            rows: Vec::new(),
            stream: self,
        })
    }

    fn min_segment(&self) -> u64 {
        self.ratio.len(self.input.min_segment())
    }
}

struct Resampler {
    stream: Arc<Resampled>,
    input: Box<dyn Reader>,
    /// Each channel from `planes_start` on. These positions count the silence before the input
    /// too, so that the taps for input `n` start at `n`.
    planes: Vec<Vec<f32>>,
    planes_start: u64,
    interleaved: Vec<f32>,
    rows: Vec<Row>,
}

impl Resampler {
    /// Makes the planes start at `start` and reach `end`, reading no input twice in a row.
    fn fetch(&mut self, start: u64, end: u64) -> Result<()> {
        let held = self.planes[0].len() as u64;
        let stale = start.checked_sub(self.planes_start).map_or(held, |stale| stale.min(held));
        let missing = start + (held - stale);
        self.planes_start = start;

        let channels = self.stream.channels;
        let silence = (self.stream.filter.taps / 2 - 1) as u64;
        let from = missing.max(silence);
        let len = end.min(silence + self.stream.input.len()).saturating_sub(from) as usize;
        for plane in &mut self.planes {
            plane.drain(..stale as usize);
            plane.resize((end.max(from) - start) as usize, 0.0);
        }
        let fresh = (from - start) as usize..(from - start) as usize + len;
        match &mut self.planes[..] {
            _ if len == 0 => {}
            [plane] => self.input.read(from - silence, &mut plane[fresh])?,
            planes => {
                self.interleaved.resize(len * channels, 0.0);
                self.input.read(from - silence, &mut self.interleaved)?;
                for (channel, plane) in planes.iter_mut().enumerate() {
                    let rows = self.interleaved.chunks_exact(channels);
                    plane[fresh.clone()]
                        .iter_mut()
                        .zip(rows)
                        .for_each(|(to, row)| *to = row[channel]);
                }
            }
        }
        Ok(())
    }
}

impl Reader for Resampler {
    fn read(&mut self, start: u64, output: &mut [f32]) -> Result<()> {
        let stream = self.stream.clone();
        let Resampled { channels, ratio, ref filter, .. } = *stream;
        let step = ratio.len((STEP_VALUES / channels as u64).max(1)) as usize;
        let block_len = filter.block_len().filter(|_| channels <= MAX_BLOCK_CHANNELS);
        let step = step.next_multiple_of(block_len.unwrap_or(1));
        for (start, part) in (start..).step_by(step).zip(output.chunks_mut(step * channels)) {
            let (first, fraction) = ratio.locate(start);
            let (last, _) = ratio.locate(start + (part.len() / channels) as u64 - 1);
            self.fetch(first, last + filter.taps as u64)?;
            for (channel, plane) in self.planes.iter().enumerate() {
                filter.apply(plane, fraction, &mut part[channel..], channels, &mut self.rows);
            }
        }
        Ok(())
    }
}
