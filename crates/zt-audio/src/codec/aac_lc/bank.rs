//! The filter bank: transforms, windows and their overlap (section 4.6.11).

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::layout::{Layout, Sequence};
use super::transform::Transform;
use super::{LINES, SHORT_LINES};

/// Where the first short window starts.
const MARGIN: usize = (LINES - SHORT_LINES) / 2;

const FULL_SCALE: f64 = 32_768.0;

/// The two halves of a window.
struct Slopes {
    rising: Vec<f32>,
    falling: Vec<f32>,
}

impl Slopes {
    fn new(rising: Vec<f32>) -> Self {
        Self { falling: rising.iter().rev().copied().collect(), rising }
    }
}

/// What one frame of a channel leaves for the next.
pub(super) struct Overlap {
    samples: [f32; LINES],
    shape: usize,
}

impl Overlap {
    pub(super) const SILENT: Self = Self { samples: [0.0; LINES], shape: 0 };
}

pub(super) struct Bank {
    long_transform: Transform<{ LINES / 2 }>,
    short_transform: Transform<{ SHORT_LINES / 2 }>,
    /// Each by shape. A bridge is the side of a long window that meets a short one.
    long: [Slopes; 2],
    short: [Slopes; 2],
    bridge: [Slopes; 2],
}

impl Bank {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Bank> = LazyLock::new(|| {
            let short = [sine(SHORT_LINES), kaiser_bessel(SHORT_LINES, 6.0)];
            let bridge = |slope: &Vec<f32>| [&[0.0; MARGIN], &slope[..], &[1.0; MARGIN]].concat();
            Bank {
                long_transform: Transform::new(1.0 / FULL_SCALE / LINES as f64),
                short_transform: Transform::new(1.0 / FULL_SCALE / SHORT_LINES as f64),
                long: [sine(LINES), kaiser_bessel(LINES, 4.0)].map(Slopes::new),
                bridge: short.each_ref().map(bridge).map(Slopes::new),
                short: short.map(Slopes::new),
            }
        });
        &SHARED
    }

    /// Replaces `lines` with samples.
    #[inline(always)]
    pub(super) fn apply(&self, layout: &Layout, overlap: &mut Overlap, lines: &mut [f32; LINES]) {
        let Layout { sequence, shape, .. } = *layout;
        let mut span = [0.0; 2 * LINES];
        if layout.is_short() {
            let mut samples = [0.0; 2 * SHORT_LINES];
            for (window, lines) in lines.chunks_exact(SHORT_LINES).enumerate() {
                self.short_transform.apply(lines, &mut samples);
                let before = if window == 0 { overlap.shape } else { shape };
                weigh(&mut samples, &self.short[before], &self.short[shape]);
                for (sum, sample) in span[MARGIN + window * SHORT_LINES..].iter_mut().zip(&samples)
                {
                    *sum += sample;
                }
            }
        } else {
            self.long_transform.apply(lines, &mut span);
            let side = |bridged| if sequence == bridged { &self.bridge } else { &self.long };
            weigh(&mut span, &side(Sequence::Stop)[overlap.shape], &side(Sequence::Start)[shape]);
        }
        for ((sample, earlier), later) in lines.iter_mut().zip(&overlap.samples).zip(&span) {
            *sample = earlier + later;
        }
        overlap.samples.copy_from_slice(&span[LINES..]);
        overlap.shape = shape;
    }
}

#[inline(always)]
fn weigh(samples: &mut [f32], first: &Slopes, second: &Slopes) {
    let (early, late) = samples.split_at_mut(first.rising.len());
    for (samples, weights) in [(early, &first.rising), (late, &second.falling)] {
        for (sample, weight) in samples.iter_mut().zip(weights) {
            *sample *= weight;
        }
    }
}

fn sine(len: usize) -> Vec<f32> {
    (0..len).map(|at| (PI * (at as f64 + 0.5) / (2 * len) as f64).sin() as f32).collect()
}

fn kaiser_bessel(len: usize, alpha: f64) -> Vec<f32> {
    let (mut sums, mut total) = (Vec::new(), 0.0);
    for at in 0..=len {
        // The power series of the Bessel function, in the square of half its argument.
        let square = (PI * alpha / len as f64).powi(2) * (at * (len - at)) as f64;
        total += (1..50).rev().fold(1.0, |sum, k| 1.0 + sum * (square / f64::from(k * k)));
        sums.push(total);
    }
    sums[..len].iter().map(|sum| (sum / total).sqrt() as f32).collect()
}
