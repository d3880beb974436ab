//! Frames of 32-bit samples (section 9.2). Their side channel has 33 bits, which neither
//! rusty_flac nor Symphonia has room for.

use rusty_flac::DecodeError;
use symphonia::core::io::{BitReaderLtr, FiniteBitStream, ReadBitsLtr};

use super::header::{Header, crc16};
use super::sample::Sample;

const FIXED_PREDICTORS: [&[i64]; 5] = [&[], &[1], &[2, -1], &[3, -3, 1], &[4, -6, 4, -1]];

type Result<T> = std::result::Result<T, DecodeError>;

struct Bits<'a>(BitReaderLtr<'a>);

impl Bits<'_> {
    fn unsigned(&mut self, len: u32) -> Result<u32> {
        if len == 0 {
            Ok(0)
        } else {
            self.0.read_bits_leq32(len).map_err(|_| DecodeError::Truncated)
        }
    }

    fn signed(&mut self, len: u32) -> Result<i64> {
        if len == 0 {
            Ok(0)
        } else {
            self.0.read_bits_leq64_signed(len).map_err(|_| DecodeError::Truncated)
        }
    }

    fn unary(&mut self) -> Result<u32> {
        self.0.read_unary_zeros().map_err(|_| DecodeError::Truncated)
    }

    fn all_signed(&mut self, count: usize, len: u32) -> Result<Vec<i64>> {
        (0..count).map(|_| self.signed(len)).collect()
    }
}

/// Appends the samples of the frame that `bytes` start with, and returns its length.
pub(super) fn decode<S: Sample>(
    header: &Header,
    channels: usize,
    bytes: &[u8],
    block: &mut Vec<S>,
) -> Result<usize> {
    let mut bits = Bits(BitReaderLtr::new(&bytes[header.len..]));
    let planes = (0..channels).map(|channel| {
        let is_side = matches!((header.assignment, channel), (8 | 10, 1) | (9, 0));
        subframe(&mut bits, header.block_size, 32 + u32::from(is_side))
    });
    let mut planes = planes.collect::<Result<Vec<_>>>()?;
    let end = bytes.len() - (bits.0.bits_left() / 8) as usize;
    if bytes.get(end..end + 2).ok_or(DecodeError::Truncated)? != crc16(&bytes[..end]) {
        return Err(DecodeError::BadFrameCrc);
    }
    if let [first, second] = &mut planes[..] {
        for (a, b) in first.iter_mut().zip(second) {
            (*a, *b) = match header.assignment {
                8 => (*a, a.wrapping_sub(*b)),
                9 => (a.wrapping_add(*b), *b),
                10 => {
                    let right = a.wrapping_sub(*b >> 1);
                    (right.wrapping_add(*b), right)
                }
                _ => (*a, *b),
            };
        }
    }
    for at in 0..header.block_size {
        block.extend(planes.iter().map(|plane| S::from_32_bits(plane[at] as i32)));
    }
    Ok(end + 2)
}

fn subframe(bits: &mut Bits<'_>, len: usize, depth: u32) -> Result<Vec<i64>> {
    let kind = bits.unsigned(7)? as usize;
    let wasted = if bits.unsigned(1)? == 1 { bits.unary()?.saturating_add(1) } else { 0 };
    if wasted >= depth {
        return Err(DecodeError::BadSubframe("wasted bits"));
    }
    let depth = depth - wasted;
    let samples = match kind {
        0 => vec![bits.signed(depth)?; len],
        1 => bits.all_signed(len, depth)?,
        8..=12 => {
            let warm_up = bits.all_signed(kind - 8, depth)?;
            predict(bits, warm_up, FIXED_PREDICTORS[kind - 8], 0, len)?
        }
        32..=63 => {
            let warm_up = bits.all_signed(kind - 31, depth)?;
            let (precision @ 0..15, shift @ 0..16) = (bits.unsigned(4)?, bits.unsigned(5)?) else {
                return Err(DecodeError::BadSubframe("predictor"));
            };
            let coefficients = bits.all_signed(kind - 31, precision + 1)?;
            predict(bits, warm_up, &coefficients, shift, len)?
        }
        _ => return Err(DecodeError::BadSubframe("type")),
    };
    Ok(samples.into_iter().map(|sample| sample << wasted).collect())
}

/// Extends `samples` to `len` with predictions and the residual (section 9.2.7).
fn predict(
    bits: &mut Bits<'_>,
    mut samples: Vec<i64>,
    coefficients: &[i64],
    shift: u32,
    len: usize,
) -> Result<Vec<i64>> {
    let (method, partitions) = (bits.unsigned(2)?, 1 << bits.unsigned(4)?);
    let partition_len = len / partitions;
    if method > 1 || !len.is_multiple_of(partitions) || partition_len < samples.len() {
        return Err(DecodeError::BadSubframe("residual"));
    }
    let parameter_bits = 4 + method;
    for partition in 1..=partitions {
        let parameter = bits.unsigned(parameter_bits)?;
        let is_escaped = parameter == (1 << parameter_bits) - 1;
        let raw_bits = if is_escaped { bits.unsigned(5)? } else { 0 };
        while samples.len() < partition * partition_len {
            let residual = if is_escaped {
                bits.signed(raw_bits)?
            } else {
                let folded =
                    i64::from(bits.unary()?) << parameter | i64::from(bits.unsigned(parameter)?);
                folded >> 1 ^ -(folded & 1)
            };
            let terms = coefficients.iter().zip(samples.iter().rev());
            let sum = terms
                .fold(0_i64, |sum, (weight, past)| sum.wrapping_add(weight.wrapping_mul(*past)));
            samples.push(residual.wrapping_add(sum >> shift));
        }
    }
    Ok(samples)
}
