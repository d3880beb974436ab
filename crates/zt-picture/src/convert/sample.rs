//! The numbers that a sample may be.

use bytemuck::Pod;
use half::{bf16, f16};
use zt_core::{Error, Result};

pub(super) trait Sample: Pod + Send {
    /// The sample of full opacity.
    const OPAQUE: f64;
    const IS_INTEGER: bool;

    fn widen(self) -> f64;

    /// The nearest sample; halves round away from zero.
    fn narrow(value: f64) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            const OPAQUE: f64 = Self::MAX as f64;
            const IS_INTEGER: bool = true;

            fn widen(self) -> f64 {
                self as f64
            }

            fn narrow(value: f64) -> Self {
                (value + 0.5_f64.copysign(value)) as Self
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty: $narrow:expr),*) => {$(
        impl Sample for $type {
            const OPAQUE: f64 = 1.0;
            const IS_INTEGER: bool = false;

            fn widen(self) -> f64 {
                self.into()
            }

            fn narrow(value: f64) -> Self {
                $narrow(value)
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);
floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |value| value as f32, f64: |value| value);

/// Calls a function that is generic over [`Sample`] with the type that a `DType` names.
macro_rules! with_sample {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {{
        use zt_core::DType;
        match $dtype {
            DType::BOOL | DType::U8 => $function::<u8>($($argument),*),
            DType::U16 => $function::<u16>($($argument),*),
            DType::U32 => $function::<u32>($($argument),*),
            DType::U64 => $function::<u64>($($argument),*),
            DType::I8 => $function::<i8>($($argument),*),
            DType::I16 => $function::<i16>($($argument),*),
            DType::I32 => $function::<i32>($($argument),*),
            DType::I64 => $function::<i64>($($argument),*),
            DType::F16 => $function::<half::f16>($($argument),*),
            DType::BF16 => $function::<half::bf16>($($argument),*),
            DType::F32 => $function::<f32>($($argument),*),
            DType::F64 => $function::<f64>($($argument),*),
            ref other => Err(zt_core::Error::unsupported(format!(
                "{other} pixels cannot be converted or resized; read them as stored"
            ))),
        }
    }};
}

pub(super) use with_sample;

pub(super) fn samples<T: Pod>(bytes: &[u8]) -> Result<&[T]> {
    bytemuck::try_cast_slice(bytes).map_err(|_| misaligned())
}

pub(super) fn samples_mut<T: Pod>(bytes: &mut [u8]) -> Result<&mut [T]> {
    bytemuck::try_cast_slice_mut(bytes).map_err(|_| misaligned())
}

fn misaligned() -> Error {
    Error::invalid("a frame's buffer is not aligned for its samples")
}
