//! The adaptive model that turns codes into samples (T.87 annex A).

use zt_core::{Error, Result};

use crate::bits::Bits;

/// The order of the run-length codes (A.7.1.1).
const RUN_ORDERS: [u32; 32] = [
    0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13,
    14, 15,
];
const REGULAR_CONTEXTS: usize = 365;

/// The preset coding parameters (C.2.4.1.1). Zero asks for the default.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Presets {
    pub(crate) max_value: i32,
    pub(crate) thresholds: [i32; 3],
    pub(crate) reset: i32,
}

/// The constants of one scan.
pub(crate) struct Parameters {
    max_value: i32,
    near: i32,
    range: i32,
    range_bits: u32,
    limit: u32,
    reset: i32,
    /// The region of each gradient from `-max_value` up (A.3.3).
    regions: Vec<i8>,
}

impl Parameters {
    pub(crate) fn new(precision: u32, near: i32, presets: Presets) -> Result<Self> {
        let or = |given: i32, default: i32| if given == 0 { default } else { given };
        let max_value = or(presets.max_value, (1 << precision) - 1);
        if max_value >> precision != 0 || near > max_value / 2 {
            return Err(Error::damaged("the JPEG-LS coding parameters are out of range"));
        }
        let mut floor = near + 1;
        let thresholds = [0, 1, 2].map(|i| {
            let (basic, least, spread) = ([3, 7, 21][i], i as i32 + 2, (2 * i as i32 + 3) * near);
            let default = if max_value >= 128 {
                (max_value.min(4095) + 128) / 256 * (basic - least) + least + spread
            } else {
                least.max(basic / (256 / (max_value + 1)) + spread)
            };
            let default = if (floor..=max_value).contains(&default) { default } else { floor };
            floor = or(presets.thresholds[i], default);
            floor
        });
        let region = |gradient: i32| {
            let size = gradient.abs();
            let passed = thresholds.iter().filter(|&&threshold| size >= threshold).count();
            if size <= near { 0 } else { (1 + passed as i8) * gradient.signum() as i8 }
        };
        let range = (max_value + 2 * near) / (2 * near + 1) + 1;
        let sample_bits = (max_value.ilog2() + 1).max(2);
        Ok(Self {
            max_value,
            near,
            range,
            range_bits: (range - 1).ilog2() + 1,
            limit: 2 * (sample_bits + sample_bits.max(8)),
            reset: or(presets.reset, 64),
            regions: (-max_value..=max_value).map(region).collect(),
        })
    }

    /// The signed context of a sample; zero in a flat area, where a run starts.
    #[inline]
    pub(crate) fn context(&self, left: i32, corner: i32, above: i32, ahead: i32) -> i32 {
        let region = |gradient: i32| i32::from(self.regions[(gradient + self.max_value) as usize]);
        (region(ahead - above) * 9 + region(above - corner)) * 9 + region(corner - left)
    }

    #[inline]
    fn reconstruct(&self, predicted: i32, error: i32) -> i32 {
        let step = 2 * self.near + 1;
        let mut value = predicted + error * step;
        if value < -self.near {
            value += self.range * step;
        } else if value > self.max_value + self.near {
            value -= self.range * step;
        }
        value.clamp(0, self.max_value)
    }
}

/// What the standard calls A, B, C and N. In a run interruption context `bias` is its Nn.
#[derive(Clone, Copy)]
struct Statistics {
    magnitude: i64,
    bias: i32,
    correction: i32,
    count: i32,
}

/// The Golomb parameter (A.5.1).
#[inline]
fn order(count: i32, magnitude: i64) -> u32 {
    let count = i64::from(count);
    let guess = count.leading_zeros().saturating_sub(magnitude.leading_zeros());
    guess + u32::from(count << guess < magnitude)
}

/// Decodes the samples of one restart interval. Its methods give `None` for an impossible code.
pub(crate) struct Model<'a> {
    pub(crate) bits: Bits<'a>,
    pub(crate) parameters: &'a Parameters,
    regular: [Statistics; REGULAR_CONTEXTS],
    interruption: [Statistics; 2],
}

impl<'a> Model<'a> {
    pub(crate) fn new(parameters: &'a Parameters, data: &'a [u8]) -> Self {
        let magnitude = i64::from((parameters.range + 32) / 64).max(2);
        let fresh = Statistics { magnitude, bias: 0, correction: 0, count: 1 };
        Self {
            bits: Bits::new(data),
            parameters,
            regular: [fresh; REGULAR_CONTEXTS],
            interruption: [fresh; 2],
        }
    }

    /// A length-limited Golomb code (A.5.3).
    #[inline]
    fn golomb(&mut self, order: u32, limit: u32) -> Option<i32> {
        let escape = limit.checked_sub(self.parameters.range_bits + 1)?;
        let high = self.bits.unary(escape)?;
        let value = if high < escape {
            (high as i32) << order | self.bits.take(order)
        } else {
            self.bits.take(self.parameters.range_bits) + 1
        };
        (value <= 2 * self.parameters.range).then_some(value)
    }

    /// A sample in regular mode (A.4 to A.6).
    #[inline(always)]
    pub(crate) fn regular(
        &mut self,
        context: i32,
        left: i32,
        corner: i32,
        above: i32,
    ) -> Option<i32> {
        let parameters = self.parameters;
        let sign = context >> 31 | 1;
        let slot = context.unsigned_abs() as usize;
        let mut seen = self.regular[slot];
        let median = (left + above - corner).max(left.min(above)).min(left.max(above));
        let predicted = (median + sign * seen.correction).clamp(0, parameters.max_value);

        let order = order(seen.count, seen.magnitude);
        let mapped = self.golomb(order, parameters.limit)?;
        let mut error = (mapped >> 1) ^ -(mapped & 1);
        if order == 0 && parameters.near == 0 && 2 * seen.bias <= -seen.count {
            error = !error;
        }

        seen.bias += error * (2 * parameters.near + 1);
        seen.magnitude += i64::from(error.abs());
        if seen.count >= parameters.reset {
            seen.magnitude >>= 1;
            seen.bias >>= 1;
            seen.count >>= 1;
        }
        seen.count += 1;
        if seen.bias <= -seen.count {
            seen.bias = (seen.bias + seen.count).max(1 - seen.count);
            seen.correction = (seen.correction - 1).max(-128);
        } else if seen.bias > 0 {
            seen.bias = (seen.bias - seen.count).min(0);
            seen.correction = (seen.correction + 1).min(127);
        }
        self.regular[slot] = seen;
        Some(parameters.reconstruct(predicted, sign * error))
    }

    /// The length of a run, on a line with `room` pixels left (A.7.1).
    pub(crate) fn run(&mut self, room: usize, run_index: &mut usize) -> Option<usize> {
        let mut length = 0;
        while self.bits.take(1) == 1 {
            length += 1 << RUN_ORDERS[*run_index];
            if length <= room {
                *run_index = (*run_index + 1).min(RUN_ORDERS.len() - 1);
            }
            if length >= room {
                return Some(room);
            }
        }
        length += self.bits.take(RUN_ORDERS[*run_index]) as usize;
        (length < room).then_some(length)
    }

    /// The sample that ends a run (A.7.2). `alone` is false if its pixel has other samples.
    pub(crate) fn interruption(
        &mut self,
        left: i32,
        above: i32,
        alone: bool,
        run_index: usize,
    ) -> Option<i32> {
        let parameters = self.parameters;
        let level = alone && (left - above).abs() <= parameters.near;
        let kind = i32::from(level);
        let mut seen = self.interruption[usize::from(level)];

        let order = order(seen.count, seen.magnitude + i64::from(kind * (seen.count >> 1)));
        let mapped = self.golomb(order, parameters.limit - RUN_ORDERS[run_index] - 1)?;
        let size = (mapped + kind + 1) / 2;
        let negative = ((mapped + kind) & 1 == 1) == (order != 0 || 2 * seen.bias >= seen.count);
        let error = if negative { -size } else { size };

        seen.bias += i32::from(error < 0);
        seen.magnitude += i64::from((mapped + 1 - kind) >> 1);
        if seen.count >= parameters.reset {
            seen.magnitude >>= 1;
            seen.bias >>= 1;
            seen.count >>= 1;
        }
        seen.count += 1;
        self.interruption[usize::from(level)] = seen;
        Some(if level {
            parameters.reconstruct(left, error)
        } else {
            parameters.reconstruct(above, if left > above { -error } else { error })
        })
    }
}
