//! Exact arithmetic between the positions at two rates.

use zt_core::{Error, Result};

/// The filter grows with the factor by which the rate falls.
const MAX_FACTOR: u64 = 4096;

/// The two rates, in lowest terms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ratio {
    pub(super) input: u64,
    pub(super) output: u64,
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
    pub(super) fn locate(self, position: u64) -> (u64, u64) {
        let (time, unit) = (u128::from(position) * u128::from(self.input), u128::from(self.output));
        ((time / unit) as u64, (time % unit) as u64)
    }
}
