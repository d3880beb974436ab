//! Uncompressed samples.

use std::sync::Arc;

use zt_core::{ByteOrder, Result, Source};

use crate::stream::{Reader, Spec, Stream};

/// How much is read at a time, so that it is converted while still in the cache.
const STEP_BYTES: usize = 64 << 10;

/// How one uncompressed sample is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pcm {
    /// 8 bits, with silence at 128.
    U8,
    /// 8 bits, signed.
    I8,
    /// 16 bits, signed.
    I16,
    /// 24 bits in three bytes, signed.
    I24,
    /// 32 bits, signed.
    I32,
    /// 64 bits, signed.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// G.711 A-law.
    ALaw,
    /// G.711 mu-law.
    MuLaw,
}

impl Pcm {
    pub(crate) fn width(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::ALaw | Self::MuLaw => 1,
            Self::I16 => 2,
            Self::I24 => 3,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    pub(crate) fn signed(width: usize) -> Option<Self> {
        [Self::I8, Self::I16, Self::I24, Self::I32, Self::I64]
            .into_iter()
            .find(|pcm| pcm.width() == width)
    }

    pub(crate) fn float(width: usize) -> Option<Self> {
        [Self::F32, Self::F64].into_iter().find(|pcm| pcm.width() == width)
    }

    pub(crate) fn spec(self, rate: u32, channels: usize) -> Result<Spec> {
        let format = match self {
            Self::U8 => "uint8",
            Self::I8 => "int8",
            Self::I16 => "int16",
            Self::I24 => "int24",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::ALaw => "alaw",
            Self::MuLaw => "mulaw",
        };
        Ok(Spec { sample_format: Some(format.into()), ..Spec::new("pcm", rate, channels)? })
    }

    fn convert(self, order: ByteOrder, bytes: &[u8], output: &mut [f32]) {
        let run = Run { order, bytes, output };
        match self {
            Self::U8 => run.map(|[byte]| (f32::from(byte) - 128.0) / 128.0),
            Self::I8 => run.map(|b| f32::from(i8::from_le_bytes(b)) / 128.0),
            Self::I16 => run.map(|b| f32::from(i16::from_le_bytes(b)) / 32_768.0),
            Self::I24 => {
                run.map(|[a, b, c]| i32::from_le_bytes([0, a, b, c]) as f32 / -(i32::MIN as f32))
            }
            Self::I32 => run.map(|b| i32::from_le_bytes(b) as f32 / -(i32::MIN as f32)),
            Self::I64 => run.map(|b| i64::from_le_bytes(b) as f32 / -(i64::MIN as f32)),
            Self::F32 => run.map(f32::from_le_bytes),
            Self::F64 => run.map(|b| f64::from_le_bytes(b) as f32),
            Self::ALaw => run.map(|[byte]| f32::from(expand_a_law(byte)) / 32_768.0),
            Self::MuLaw => run.map(|[byte]| f32::from(expand_mu_law(byte)) / 32_768.0),
        }
    }
}

/// Stored samples, and where their values go.
struct Run<'a> {
    order: ByteOrder,
    bytes: &'a [u8],
    output: &'a mut [f32],
}

impl Run<'_> {
    /// `value` takes the bytes of a sample, least significant first.
    fn map<const N: usize>(self, value: impl Fn([u8; N]) -> f32) {
        let pairs = self.output.iter_mut().zip(self.bytes.as_chunks::<N>().0);
        match self.order {
            ByteOrder::Little => pairs.for_each(|(slot, bytes)| *slot = value(*bytes)),
            ByteOrder::Big => pairs.for_each(|(slot, bytes)| {
                *slot = value(std::array::from_fn(|at| bytes[N - 1 - at]));
            }),
        }
    }
}

/// ITU-T G.711, table 1, scaled to 16 bits.
fn expand_a_law(byte: u8) -> i16 {
    let code = byte ^ 0x55;
    let (segment, step) = (code >> 4 & 7, i16::from(code & 15) * 16 + 8);
    let magnitude = if segment == 0 { step } else { (step + 256) << (segment - 1) };
    if code >= 0x80 { magnitude } else { -magnitude }
}

/// ITU-T G.711, table 2, scaled to 16 bits.
fn expand_mu_law(byte: u8) -> i16 {
    const BIAS: i16 = 132;
    let code = !byte;
    let magnitude = ((i16::from(code & 15) * 8 + BIAS) << (code >> 4 & 7)) - BIAS;
    if code >= 0x80 { -magnitude } else { magnitude }
}

/// The whole samples in `data`.
#[derive(Clone)]
pub(crate) struct PcmStream {
    pub(crate) data: Source,
    pub(crate) pcm: Pcm,
    pub(crate) order: ByteOrder,
    pub(crate) channels: usize,
}

impl PcmStream {
    pub(crate) fn row_len(&self) -> u64 {
        (self.pcm.width() * self.channels) as u64
    }
}

impl Stream for PcmStream {
    fn len(&self) -> u64 {
        self.data.size() / self.row_len()
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(Arc::unwrap_or_clone(self))
    }

    fn min_segment(&self) -> u64 {
        1 << 19
    }
}

impl Reader for PcmStream {
    fn read(&mut self, start: u64, output: &mut [f32]) -> Result<()> {
        let width = self.pcm.width();
        let mut offset = start * self.row_len();
        for part in output.chunks_mut(STEP_BYTES / width) {
            let bytes = self.data.bytes(offset, (part.len() * width) as u64)?;
            self.pcm.convert(self.order, &bytes, part);
            offset += bytes.len() as u64;
        }
        Ok(())
    }
}
