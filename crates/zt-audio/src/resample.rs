//! Changes the sample rate with a Kaiser-windowed sinc.
//!
//! Output `n` is the input's value at exactly the time `n / rate`, a fixed sum over the samples
//! around it with silence beyond both ends. So nothing shifts, and a window is a slice of the whole.

use std::f64::consts::PI;
use std::sync::Arc;

use zt_core::{Context, Error, Result};

use crate::stream::{Reader, Stream};

/// The filter's reach to each side, in periods of the lower rate. With the two constants after
/// it, the response is flat up to 0.89 of the lower Nyquist frequency and 85 dB down from 1.0.
const REACH: f64 = 48.0;
const CUTOFF: f64 = 0.943;
const KAISER_BETA: f64 = 8.6;

/// Partial sums that are kept apart, so that they fill vector registers.
const LANES: usize = 16;

/// Rates with more phases than fit in this many weights interpolate between those that do.
const MAX_WEIGHTS: usize = 1 << 18;

/// The filter grows with the factor by which the rate falls.
const MAX_FACTOR: u64 = 4096;

/// How many input values are fetched at a time.
const STEP_VALUES: u64 = 1 << 15;

/// The two rates, in lowest terms.
#[derive(Clone, Copy)]
pub(crate) struct Ratio {
    input: u64,
    output: u64,
}

impl Ratio {
    pub(crate) fn new(from: u32, to: u32) -> Result<Self> {
        let (input, output) = (u64::from(from), u64::from(to));
        if input.max(output) > input.min(output) * MAX_FACTOR {
            return Err(Error::invalid(format!(
                "{from} Hz cannot be resampled to {to} Hz: rates may differ by a factor of {MAX_FACTOR} at most"
            )));
        }
        let (mut divisor, mut rest) = (input, output);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Ok(Self { input: input / divisor, output: output / divisor })
    }

    /// How many outputs fall within the time of `inputs` samples.
    pub(crate) fn len(self, inputs: u64) -> u64 {
        let len = (u128::from(inputs) * u128::from(self.output)).div_ceil(self.input.into());
        u64::try_from(len).unwrap_or(u64::MAX)
    }

    /// The input at or before output `position`, and the rest of the way in `1 / self.output`.
    fn locate(self, position: u64) -> (u64, u64) {
        let (time, unit) = (u128::from(position) * u128::from(self.input), u128::from(self.output));
        ((time / unit) as u64, (time % unit) as u64)
    }
}

/// The weights for `phases + 1` evenly spaced times from one input sample to the next.
struct Filter {
    weights: Vec<f32>,
    taps: usize,
    phases: u64,
}

impl Filter {
    fn new(ratio: Ratio) -> Self {
        let scale = (ratio.output as f64 / ratio.input as f64).min(1.0);
        let taps = (2 * (REACH / scale).ceil() as usize).next_multiple_of(LANES);
        let phases = ratio.output.min((MAX_WEIGHTS / taps).max(1) as u64);
        let mut weights = Vec::with_capacity(taps * (phases as usize + 1));
        for phase in 0..=phases {
            let centre = (taps / 2 - 1) as f64 + phase as f64 / phases as f64;
            let row: Vec<f64> =
                (0..taps).map(|tap| kernel((tap as f64 - centre) * scale)).collect();
            let gain: f64 = row.iter().sum();
            weights.extend(row.iter().map(|weight| (weight / gain) as f32));
        }
        Self { weights, taps, phases }
    }

    /// The value at `fraction / unit` past the middle of `samples`, of which there are `taps`.
    fn apply(&self, samples: &[f32], fraction: u64, unit: u64) -> f32 {
        let at =
            |phase: u64| dot(&self.weights[phase as usize * self.taps..][..self.taps], samples);
        if self.phases == unit {
            return at(fraction);
        }
        let (phase, rest) = (fraction * self.phases / unit, fraction * self.phases % unit);
        let before = at(phase);
        before + (at(phase + 1) - before) * (rest as f32 / unit as f32)
    }
}

/// The filter, but for its gain, at `time` periods of the lower rate from its centre.
fn kernel(time: f64) -> f64 {
    if time.abs() >= REACH {
        return 0.0;
    }
    let angle = PI * CUTOFF * time;
    let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
    sinc * bessel_i0(KAISER_BETA * (1.0 - (time / REACH).powi(2)).sqrt())
}

/// The power series, which has converged after these terms for arguments up to the Kaiser beta.
fn bessel_i0(x: f64) -> f64 {
    (1..20).rev().fold(1.0, |sum, k| 1.0 + sum * (x * x / f64::from(4 * k * k)))
}

fn dot(weights: &[f32], samples: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (weights, samples) in
        weights.as_chunks::<LANES>().0.iter().zip(samples.as_chunks::<LANES>().0)
    {
        for lane in 0..LANES {
            sums[lane] += weights[lane] * samples[lane];
        }
    }
    sums.iter().sum()
}

pub(crate) struct Resampled {
    input: Arc<dyn Stream>,
    channels: usize,
    ratio: Ratio,
    filter: Filter,
}

impl Resampled {
    pub(crate) fn new(
        input: Arc<dyn Stream>,
        channels: usize,
        ratio: Ratio,
        context: &Context,
    ) -> Result<Self> {
        let filter = Filter::new(ratio);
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
            stream: self,
        })
    }

    fn least_segment(&self) -> u64 {
        self.ratio.len(self.input.least_segment())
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
        self.interleaved.resize(len * channels, 0.0);
        if len > 0 {
            self.input.read(from - silence, &mut self.interleaved)?;
        }
        for (channel, plane) in self.planes.iter_mut().enumerate() {
            plane.drain(..stale as usize);
            plane.resize((from - start) as usize, 0.0);
            plane.extend(self.interleaved.chunks_exact(channels).map(|row| row[channel]));
            plane.resize((end.max(from) - start) as usize, 0.0);
        }
        Ok(())
    }
}

impl Reader for Resampler {
    fn read(&mut self, start: u64, output: &mut [f32]) -> Result<()> {
        let stream = self.stream.clone();
        let Resampled { channels, ratio, ref filter, .. } = *stream;
        let step = ratio.len((STEP_VALUES / channels as u64).max(1)) as usize;
        let (whole_step, fraction_step) = ratio.locate(1);
        for (start, part) in (start..).step_by(step).zip(output.chunks_mut(step * channels)) {
            let (first, mut fraction) = ratio.locate(start);
            let (last, _) = ratio.locate(start + (part.len() / channels) as u64 - 1);
            self.fetch(first, last + filter.taps as u64)?;
            let mut offset = 0;
            for row in part.chunks_exact_mut(channels) {
                for (value, plane) in row.iter_mut().zip(&self.planes) {
                    *value = filter.apply(&plane[offset..][..filter.taps], fraction, ratio.output);
                }
                offset += whole_step as usize;
                fraction += fraction_step;
                if fraction >= ratio.output {
                    (offset, fraction) = (offset + 1, fraction - ratio.output);
                }
            }
        }
        Ok(())
    }
}
