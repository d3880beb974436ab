//! The array that an encoder is given.

use half::{bf16, f16};
use zt_core::{Archive, DType, Entry, Error, Result};

/// Far more than any recording has, and far less than the samples of a transposed one.
const MAX_CHANNELS: usize = 1024;

/// The types that have an agreed full scale.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sample {
    U8,
    I8,
    I16,
    I32,
    F16,
    Bf16,
    F32,
    F64,
}

pub(crate) struct Input<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) sample: Sample,
    pub(crate) len: u64,
    pub(crate) channels: usize,
    pub(crate) rate: u32,
}

impl<'a> Input<'a> {
    pub(crate) fn new(archive: &'a Archive, stated_rate: Option<u32>) -> Result<Self> {
        let entry = archive.primary()?;
        let sample = Sample::of(entry.dtype()?)?;
        let (len, channels) = match entry.exact_shape()?[..] {
            [len] => (len, 1),
            [len, channels @ 1..=MAX_CHANNELS] => (len, channels),
            ref shape => {
                return Err(Error::unsupported(format!(
                    "audio is (samples,) or (samples, channels) with 1 to {MAX_CHANNELS} channels, not {shape:?}"
                )));
            }
        };
        let rate = match entry.attributes().get("sample_rate") {
            Some(rate) => rate.as_float(),
            None => Some(stated_rate.map(f64::from).ok_or_else(|| {
                Error::invalid("the array has no sample rate; give one with `rate` (--rate)")
            })?),
        };
        let rate = rate.filter(|&rate| rate >= 1.0 && f64::from(rate as u32) == rate);
        let rate =
            rate.ok_or_else(|| Error::invalid("a sample rate must be a whole number above 0"))?;
        if let Some(stated) = stated_rate.filter(|&stated| f64::from(stated) != rate) {
            return Err(Error::invalid(format!(
                "the audio is at {rate} Hz, not {stated}; to resample it, give `rate` when reading"
            )));
        }
        Ok(Self { entry, sample, len: len as u64, channels, rate: rate as u32 })
    }
}

impl Sample {
    fn of(dtype: &DType) -> Result<Self> {
        let known = [
            (DType::U8, Self::U8),
            (DType::I8, Self::I8),
            (DType::I16, Self::I16),
            (DType::I32, Self::I32),
            (DType::F16, Self::F16),
            (DType::BF16, Self::Bf16),
            (DType::F32, Self::F32),
            (DType::F64, Self::F64),
        ];
        known.into_iter().find(|known| known.0 == *dtype).map(|known| known.1).ok_or_else(|| {
            Error::unsupported(format!(
                "{dtype} has no agreed full scale as audio; convert it to floats, uint8, int8, int16 or int32"
            ))
        })
    }

    /// Appends the values of native `bytes`, at a full scale of 1.0. None is rounded.
    pub(crate) fn widen(self, bytes: &[u8], values: &mut Vec<f64>) {
        fn extend<const N: usize>(
            values: &mut Vec<f64>,
            bytes: &[u8],
            read: impl Fn([u8; N]) -> f64,
        ) {
            values.extend(bytes.as_chunks().0.iter().copied().map(read));
        }
        match self {
            Self::U8 => extend(values, bytes, |[byte]| (f64::from(byte) - 128.0) / 128.0),
            Self::I8 => extend(values, bytes, |b| f64::from(i8::from_ne_bytes(b)) / 128.0),
            Self::I16 => extend(values, bytes, |b| f64::from(i16::from_ne_bytes(b)) / 32_768.0),
            Self::I32 => {
                extend(values, bytes, |b| f64::from(i32::from_ne_bytes(b)) / 2_147_483_648.0)
            }
            Self::F16 => extend(values, bytes, |b| f16::from_ne_bytes(b).into()),
            Self::Bf16 => extend(values, bytes, |b| bf16::from_ne_bytes(b).into()),
            Self::F32 => extend(values, bytes, |b| f32::from_ne_bytes(b).into()),
            Self::F64 => extend(values, bytes, f64::from_ne_bytes),
        }
    }
}
