//! One channel of a compressed element: adaptive Golomb codes, then an adaptive predictor.

use crate::entropy::Reader;

/// A run of this many ones is followed by a plain value.
const ESCAPE_ONES: u32 = 9;

/// The order that stands for a plain sum of the residuals.
const SUMMED: usize = 31;

/// What the configuration says about the codes.
#[derive(Clone, Copy)]
pub(super) struct Tuning {
    pub(super) history_weight: u32,
    pub(super) first_history: u32,
    pub(super) max_suffix_bits: u32,
}

pub(super) struct Channel {
    tuning: Tuning,
    /// Whether the residuals are summed once before the predictor takes them.
    is_two_pass: bool,
    shift: u32,
    order: usize,
    /// Of the oldest sample first.
    weights: [i16; SUMMED],
}

impl Channel {
    pub(super) fn read(reader: &mut Reader<'_>, mut tuning: Tuning) -> Option<Self> {
        let (mode, shift) = (reader.take(4), reader.take(4) as u32);
        tuning.history_weight = tuning.history_weight * reader.take(3) as u32 / 4;
        let (order, mut weights) = (reader.take(5), [0; SUMMED]);
        for weight in weights[..order].iter_mut().rev() {
            *weight = reader.take(16) as i16;
        }
        (matches!(mode, 0 | 15) && tuning.max_suffix_bits > 0).then_some(Self {
            tuning,
            is_two_pass: mode > 0,
            shift,
            order,
            weights,
        })
    }

    /// Fills `samples` with values of `bits` bits, from 1 to 32.
    pub(super) fn decode(&self, reader: &mut Reader<'_>, bits: u32, samples: &mut [i32]) {
        *reader = self.read_residuals(*reader, bits, samples);
        if self.is_two_pass {
            sum_up(samples, bits);
        }
        // With a constant order the loops are unrolled. These are the ones that encoders choose.
        match self.order {
            0 => {}
            4 => self.predict(4, bits, samples),
            5 => self.predict(5, bits, samples),
            6 => self.predict(6, bits, samples),
            8 => self.predict(8, bits, samples),
            SUMMED => sum_up(samples, bits),
            order => self.predict(order, bits, samples),
        }
    }

    /// Takes the reader by value, so that it stays in registers.
    fn read_residuals<'a>(
        &self,
        mut reader: Reader<'a>,
        bits: u32,
        residuals: &mut [i32],
    ) -> Reader<'a> {
        let Tuning { history_weight: weight, first_history: mut history, max_suffix_bits } =
            self.tuning;
        let (mut at, mut follows_run) = (0, false);
        while at < residuals.len() {
            let suffix_bits = ((history >> 9) + 3).ilog2().min(max_suffix_bits);
            // A run of zeros is never followed by a zero, so the next value is coded less one.
            let value = read_code(&mut reader, suffix_bits, bits).wrapping_add(follows_run.into());
            residuals[at] = (value >> 1) as i32 ^ -((value & 1) as i32);
            (at, follows_run) = (at + 1, false);
            history = match value {
                0x1_0000.. => 0xffff,
                _ => history
                    .wrapping_add(weight * value)
                    .wrapping_sub(weight.wrapping_mul(history) >> 9),
            };
            if history < 128 && at < residuals.len() {
                let suffix_bits = history.leading_zeros() - 24 + ((history + 16) >> 6);
                let run = read_code(&mut reader, suffix_bits.min(max_suffix_bits), 16);
                let end = residuals.len().min(at + run as usize);
                residuals[at..end].fill(0);
                (at, follows_run, history) = (end, run < 0xffff, 0);
            }
        }
        reader
    }

    #[inline(always)]
    fn predict(&self, order: usize, bits: u32, samples: &mut [i32]) {
        let (shift, mut weights) = (self.shift, self.weights);
        let warm_up = samples.len().min(order + 1);
        sum_up(&mut samples[..warm_up], bits);
        for at in warm_up..samples.len() {
            let span = &mut samples[at - order - 1..][..order + 2];
            let (base, residual) = (span[0], span[order + 1]);
            // Each weight moves a step towards the residual, until the steps have accounted for
            // it. Where that is cannot be foreseen, so no branch depends on it.
            let (direction, mut left) = (residual.signum(), i64::from(residual.unsigned_abs()));
            let rounding = (residual >> 31) as u32 & ((1 << shift) - 1);
            let mut sum: i32 = 1 << shift >> 1;
            for tap in 0..order {
                let rise = span[tap + 1].wrapping_sub(base);
                sum = sum.wrapping_add(rise.wrapping_mul(weights[tap].into()));
                let step = (direction * rise.signum()) & (-left >> 63) as i32;
                weights[tap] = weights[tap].wrapping_add(step as i16);
                left -= i64::from((rise.unsigned_abs() + rounding) >> shift) * (tap as i64 + 1);
            }
            span[order + 1] = signed(residual.wrapping_add(base).wrapping_add(sum >> shift), bits);
        }
    }
}

/// The lowest `bits` of `value`, in two's complement.
#[inline(always)]
pub(super) fn signed(value: i32, bits: u32) -> i32 {
    value << (32 - bits) >> (32 - bits)
}

fn sum_up(samples: &mut [i32], bits: u32) {
    for at in 1..samples.len() {
        samples[at] = signed(samples[at].wrapping_add(samples[at - 1]), bits);
    }
}

/// A Golomb code whose divisor is one less than a power of two. A remainder of 0 is a bit shorter.
#[inline(always)]
fn read_code(reader: &mut Reader<'_>, suffix_bits: u32, plain_bits: u32) -> u32 {
    reader.refill();
    let ones = reader.cache.leading_ones();
    if ones >= ESCAPE_ONES {
        reader.skip(ESCAPE_ONES);
        return reader.take_ready(plain_bits) as u32;
    }
    let suffix = (reader.cache << ones >> (63 - suffix_bits)) as u32;
    reader.skip(ones + suffix_bits + u32::from(suffix > 1));
    (ones << suffix_bits) - ones + suffix.saturating_sub(1)
}
