//! From the bytes of a row to native samples: packing, byte order and predictors.

use zt_core::{ByteOrder, DType, Error, Kind, Result};

use super::directory::Directory;
use super::tag::{self, sample_format};

/// TIFF 6.0 section 14, and Technical Note 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
    Other(u64),
}

/// How a page stores each sample.
#[derive(Clone, Debug)]
pub(super) struct Samples {
    pub(super) bits: usize,
    /// The narrowest type that holds one.
    pub(super) dtype: DType,
    pub(super) order: ByteOrder,
    pub(super) predictor: Predictor,
}

impl Samples {
    pub(super) fn read(directory: &Directory, channels: usize, predicted: bool) -> Result<Self> {
        let shared = |tag, default, what| match directory.integers(tag, channels)?[..] {
            [] => Ok(default),
            [first, ref rest @ ..] if rest.iter().all(|&value| value == first) => Ok(first),
            _ => Err(Error::unsupported(format!("TIFF channels of unequal {what} are not read"))),
        };
        let bits = shared(tag::BITS_PER_SAMPLE, 1, "depth")?.min(u16::MAX.into()) as usize;
        let format = shared(tag::SAMPLE_FORMAT, sample_format::UNSIGNED, "type")?;
        let kind = match (format, bits) {
            (sample_format::UNSIGNED | sample_format::UNDEFINED, 1..=32 | 64) => Some(Kind::Uint),
            (sample_format::SIGNED, 1..=32 | 64) => Some(Kind::Int),
            (sample_format::FLOAT, 16 | 32 | 64) => Some(Kind::Float),
            (sample_format::COMPLEX, 64 | 128) => Some(Kind::Complex),
            _ => None,
        };
        let dtype = kind.and_then(|kind| DType::number(kind, bits.div_ceil(8).next_power_of_two()));
        let dtype = dtype.ok_or_else(|| {
            Error::unsupported(format!(
                "TIFF samples of format {format} and {bits} bits are not read"
            ))
        })?;
        // libtiff ignores the field in other schemes, but has no predictor for odd depths at all.
        let predicted = predicted || bits > 8 && !bits.is_multiple_of(8);
        let predictor = match directory.integer(tag::PREDICTOR)?.filter(|_| predicted) {
            None | Some(0 | 1) => Predictor::None,
            Some(2) if dtype.kind() != Kind::Complex => Predictor::Horizontal,
            Some(3) if dtype.kind() == Kind::Float => Predictor::FloatingPoint,
            Some(other) => Predictor::Other(other),
        };
        Ok(Self { bits, dtype, order: directory.dialect.order, predictor })
    }

    /// Whether a sample takes less room in the file than in memory.
    pub(super) fn is_packed(&self) -> bool {
        self.bits != 8 * self.dtype.size()
    }

    /// Spreads a row of packed samples, one stream of bits in either byte order, over native ones.
    pub(super) fn unpack(&self, packed: &[u8], row: &mut [u8]) {
        match self.dtype.size() {
            1 if self.bits == 1 => {
                let (groups, rest) = row.as_chunks_mut::<8>();
                let spread = |byte: u8| std::array::from_fn::<u8, 8, _>(|i| byte >> (7 - i) & 1);
                groups.iter_mut().zip(packed).for_each(|(group, &byte)| *group = spread(byte));
                let last = spread(packed.last().copied().unwrap_or(0));
                rest.copy_from_slice(&last[..rest.len()]);
            }
            1 => self.unpack_as(packed, row, |value| [value as u8]),
            2 => self.unpack_as(packed, row, |value| (value as u16).to_ne_bytes()),
            _ => self.unpack_as(packed, row, u32::to_ne_bytes),
        }
    }

    fn unpack_as<const N: usize>(
        &self,
        packed: &[u8],
        row: &mut [u8],
        narrow: impl Fn(u32) -> [u8; N],
    ) {
        let mut bytes = packed.iter();
        let (mut cache, mut cached) = (0_u64, 0);
        for sample in row.as_chunks_mut().0 {
            while cached < self.bits {
                cache = cache << 8 | u64::from(bytes.next().copied().unwrap_or(0));
                cached += 8;
            }
            cached -= self.bits;
            let value = (cache >> cached & ((1 << self.bits) - 1)) as u32;
            *sample = narrow(value);
        }
    }

    /// Finishes a row of whole samples, `channels` to a pixel. `spare` is working memory.
    pub(super) fn restore(
        &self,
        row: &mut [u8],
        channels: usize,
        spare: &mut Vec<u8>,
    ) -> Result<()> {
        let size = self.dtype.size();
        match self.predictor {
            Predictor::None => self.swap(row),
            Predictor::Horizontal => {
                self.swap(row);
                match size {
                    1 => accumulate::<u8, 1>(row, channels),
                    2 => accumulate::<u16, 2>(row, channels),
                    4 => accumulate::<u32, 4>(row, channels),
                    _ => accumulate::<u64, 8>(row, channels),
                }
            }
            Predictor::FloatingPoint => {
                accumulate::<u8, 1>(row, channels);
                row.clone_into(spare);
                for (plane, bytes) in spare.chunks_exact(row.len() / size).enumerate() {
                    let place =
                        if ByteOrder::NATIVE == ByteOrder::Big { plane } else { size - 1 - plane };
                    row.chunks_exact_mut(size)
                        .zip(bytes)
                        .for_each(|(sample, &byte)| sample[place] = byte);
                }
            }
            Predictor::Other(code) => {
                let dtype = &self.dtype;
                return Err(Error::unsupported(format!(
                    "TIFF predictor {code} is not read on {dtype}"
                )));
            }
        }
        if self.is_packed() && (self.predictor != Predictor::None || self.dtype.kind() == Kind::Int)
        {
            match size {
                1 => self.trim::<u8, 1>(row),
                2 => self.trim::<u16, 2>(row),
                _ => self.trim::<u32, 4>(row),
            }
        }
        Ok(())
    }

    fn swap(&self, row: &mut [u8]) {
        if self.order == ByteOrder::NATIVE || self.is_packed() {
            return;
        }
        match self.dtype.size() / if self.dtype.kind() == Kind::Complex { 2 } else { 1 } {
            2 => row.as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse()),
            4 => row.as_chunks_mut::<4>().0.iter_mut().for_each(|word| word.reverse()),
            8 => row.as_chunks_mut::<8>().0.iter_mut().for_each(|word| word.reverse()),
            _ => {}
        }
    }

    /// Replaces the bits above the stored ones with zeros, or with the sign.
    fn trim<T: Word<N>, const N: usize>(&self, row: &mut [u8]) {
        let sign = if self.dtype.kind() == Kind::Int { 1 << (self.bits - 1) } else { 0 };
        for sample in row.as_chunks_mut::<N>().0 {
            let value = T::load(*sample) & ((1 << self.bits) - 1);
            *sample = T::store((value ^ sign).wrapping_sub(sign));
        }
    }
}

/// An unsigned sample of `N` native bytes, which need not be aligned.
trait Word<const N: usize> {
    fn load(bytes: [u8; N]) -> u64;
    /// Keeps the low bits.
    fn store(value: u64) -> [u8; N];
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Word<{ size_of::<$type>() }> for $type {
            fn load(bytes: [u8; size_of::<$type>()]) -> u64 {
                Self::from_ne_bytes(bytes).into()
            }

            fn store(value: u64) -> [u8; size_of::<$type>()] {
                (value as Self).to_ne_bytes()
            }
        }
    )*};
}

words!(u8, u16, u32, u64);

/// Undoes horizontal differencing.
fn accumulate<T: Word<N>, const N: usize>(row: &mut [u8], channels: usize) {
    /// With the sums in registers, no sample waits for the store of the one before.
    fn running<T: Word<N>, const N: usize, const CHANNELS: usize>(row: &mut [[u8; N]]) {
        let mut sums = [0_u64; CHANNELS];
        for pixel in row.as_chunks_mut::<CHANNELS>().0 {
            for (sample, sum) in pixel.iter_mut().zip(&mut sums) {
                *sum = sum.wrapping_add(T::load(*sample));
                *sample = T::store(*sum);
            }
        }
    }
    let (row, _) = row.as_chunks_mut::<N>();
    match channels {
        1 => running::<T, N, 1>(row),
        3 => running::<T, N, 3>(row),
        4 => running::<T, N, 4>(row),
        _ => {
            for i in channels..row.len() {
                row[i] = T::store(T::load(row[i]).wrapping_add(T::load(row[i - channels])));
            }
        }
    }
}

/// Applies horizontal differencing to a row of integers of `size` bytes.
pub(super) fn difference(row: &[u8], size: usize, channels: usize, output: &mut [u8]) {
    fn subtract<T: Word<N>, const N: usize>(row: &[u8], channels: usize, output: &mut [u8]) {
        let (row, output) = (row.as_chunks::<N>().0, output.as_chunks_mut::<N>().0);
        output[..channels].copy_from_slice(&row[..channels]);
        for ((output, sample), left) in output[channels..].iter_mut().zip(&row[channels..]).zip(row)
        {
            *output = T::store(T::load(*sample).wrapping_sub(T::load(*left)));
        }
    }
    match size {
        1 => subtract::<u8, 1>(row, channels, output),
        2 => subtract::<u16, 2>(row, channels, output),
        _ => subtract::<u32, 4>(row, channels, output),
    }
}
