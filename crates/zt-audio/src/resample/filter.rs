//! The weights of the filter, and the order in which they are applied.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use super::ratio::Ratio;
use super::sums::{GROUP, LANES, PARTS, Row, dot, dot_lanes, fill_lanes};

/// The filter's reach to each side, in periods of the lower rate. With the two constants after
/// it, the response is flat up to 0.89 of the lower Nyquist frequency and 85 dB down from 1.0.
const REACH: f64 = 48.0;
const CUTOFF: f64 = 0.943;
const KAISER_BETA: f64 = 8.6;

/// Rates with more phases than fit in this many weights interpolate between those that do.
const MAX_WEIGHTS: usize = 1 << 18;

/// The longest period of two rates, and filter, for which outputs are made in lanes. They cover
/// every pair of the usual rates.
const MAX_PERIOD: u64 = 1280;
const MAX_LANE_TAPS: usize = 2560;

/// How many filters are kept for later files.
const MAX_RECENT: usize = 8;

/// The weights for `phases + 1` evenly spaced times from one input sample to the next.
pub(super) struct Filter {
    weights: Vec<f32>,
    pub(super) taps: usize,
    phases: u64,
    ratio: Ratio,
}

impl Filter {
    /// Making a filter takes as long as resampling many seconds, and a dataset has few rates.
    pub(super) fn shared(ratio: Ratio) -> Arc<Self> {
        static RECENT: Mutex<Vec<Arc<Filter>>> = Mutex::new(Vec::new());
        // The lock is never waited for, since a forked child may find it taken for good.
        let is_wanted = |filter: &&Arc<Self>| filter.ratio == ratio;
        if let Ok(recent) = RECENT.try_lock()
            && let Some(filter) = recent.iter().find(is_wanted)
        {
            return filter.clone();
        }
        let filter = Arc::new(Self::new(ratio));
        if let Ok(mut recent) = RECENT.try_lock() {
            recent.insert(0, filter.clone());
            recent.truncate(MAX_RECENT);
        }
        filter
    }

    fn new(ratio: Ratio) -> Self {
        let scale = (ratio.output as f64 / ratio.input as f64).min(1.0);
        let taps = (2 * (REACH / scale).ceil() as usize).next_multiple_of(PARTS);
        let phases = ratio.output.min((MAX_WEIGHTS / taps).max(1) as u64);
        let mut weights = Vec::with_capacity(taps * (phases as usize + 1));
        for phase in 0..=phases {
            let centre = (taps / 2 - 1) as f64 + phase as f64 / phases as f64;
            let row: Vec<f64> =
                (0..taps).map(|tap| kernel((tap as f64 - centre) * scale)).collect();
            let gain: f64 = row.iter().sum();
            weights.extend(row.iter().map(|weight| (weight / gain) as f32));
        }
        Self { weights, taps, phases, ratio }
    }

    /// The number of outputs that fills all lanes, unless the rates do not suit them.
    pub(super) fn block_len(&self) -> Option<usize> {
        let Ratio { input, output } = self.ratio;
        let suits =
            input.max(output) <= MAX_PERIOD && self.phases == output && self.taps <= MAX_LANE_TAPS;
        suits.then_some(output as usize * LANES)
    }

    /// Fills every `stride`th value of `output`. The taps of the first start with `samples`, and
    /// its time is `fraction / ratio.output` past their middle. `rows` is working memory.
    pub(super) fn apply(
        &self,
        samples: &[f32],
        fraction: u64,
        output: &mut [f32],
        stride: usize,
        rows: &mut Vec<Row>,
    ) {
        let len = output.len().div_ceil(stride);
        let Some(block_len) = self.block_len() else {
            for (value, (offset, fraction)) in
                output.iter_mut().step_by(stride).zip(self.times(fraction))
            {
                *value = self.interpolate(&samples[offset..][..self.taps], fraction);
            }
            return;
        };
        // Outputs that are whole periods of the two rates apart have the same weights. So each lane
        // takes a stretch of some periods, and one pass over the weights serves all lanes.
        let periods = len.div_ceil(block_len);
        let (inputs, outputs) =
            (periods * self.ratio.input as usize, periods * self.ratio.output as usize);
        rows.resize((inputs + self.taps).min(samples.len()), Row([0.0; LANES]));
        fill_lanes(rows, samples, inputs);
        let lane_len = outputs.min(len);
        let mut times = self.times(fraction).take(lane_len);
        for first in (0..lane_len).step_by(GROUP) {
            // A short last group repeats its last output.
            let mut time = (0, 0);
            let group = std::array::from_fn(|_| {
                time = times.next().unwrap_or(time);
                (self.phase(time.1), time.0)
            });
            for (position, values) in (first..lane_len).zip(&dot_lanes(&group, rows)) {
                for (lane, &value) in values.iter().enumerate() {
                    if let Some(slot) = output.get_mut((position + lane * outputs) * stride) {
                        *slot = value;
                    }
                }
            }
        }
    }

    /// For one output after another: where its taps start, and its fraction.
    fn times(&self, fraction: u64) -> impl Iterator<Item = (usize, u64)> {
        let (unit, (whole_step, fraction_step)) = (self.ratio.output, self.ratio.locate(1));
        std::iter::successors(Some((0, fraction)), move |&(offset, fraction)| {
            let carry = u64::from(fraction + fraction_step >= unit);
            Some((offset + (whole_step + carry) as usize, fraction + fraction_step - carry * unit))
        })
    }

    fn phase(&self, phase: u64) -> &[f32] {
        &self.weights[phase as usize * self.taps..][..self.taps]
    }

    fn interpolate(&self, samples: &[f32], fraction: u64) -> f32 {
        let unit = self.ratio.output;
        let (phase, rest) = (fraction * self.phases / unit, fraction * self.phases % unit);
        let before = dot(self.phase(phase), samples);
        if rest == 0 {
            return before;
        }
        before + (dot(self.phase(phase + 1), samples) - before) * (rest as f32 / unit as f32)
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
