//! The loops that casts are made of, and the order in which they chain.

use std::array;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::float::{Float8, from_e8m0, to_bfloat16, to_odd_float32};
use crate::{DType, Kind};

/// Gives the values of whole blocks.
pub(crate) type BlockDecoder = fn(&[u8], &mut [f32]);

/// Converts aligned elements, and tells whether they all fitted.
pub(super) type Step = Box<dyn Fn(&[u8], &mut [u8]) -> bool + Send + Sync>;

/// 2 to the 63 and to the 64, which are the first floats past `i64` and `u64`.
const PAST_I64: f64 = (1_u64 << 63) as f64;
const PAST_U64: f64 = 2.0 * PAST_I64;

/// The next step from the real type `now` to the real type `goal`, and the type that it gives.
pub(super) fn toward(now: &DType, goal: &DType) -> Option<(DType, Step)> {
    let to_float = goal.kind() == Kind::Float;
    match *now {
        DType::F32 => from_float32(goal),
        DType::F64 => from_float64(goal),
        DType::I64 => from_int64(goal),
        DType::U64 => from_uint64(goal),
        _ if now.kind() == Kind::Float || (to_float && now.size() <= 2) => {
            Some((DType::F32, widen_to_float32(now)?))
        }
        _ => Some((DType::I64, widen_to_int64(now)?)),
    }
}

fn widen_to_float32(from: &DType) -> Option<Step> {
    let by_table = |decode: &dyn Fn(u8) -> f32| {
        let table: [f32; 256] = array::from_fn(|code| decode(code as u8));
        each(move |code: u8| table[usize::from(code)])
    };
    Some(match *from {
        DType::BOOL => each(|value: u8| f32::from(u8::from(value != 0))),
        DType::U8 => each::<u8, f32>(f32::from),
        DType::I8 => each::<i8, f32>(f32::from),
        DType::U16 => each::<u16, f32>(f32::from),
        DType::I16 => each::<i16, f32>(f32::from),
        DType::BF16 => each(|bits: u16| u32::from(bits) << 16),
        DType::F16 => Box::new(|input, output| {
            cast_slice::<u8, f16>(input).convert_to_f32_slice(cast_slice_mut(output));
            true
        }),
        DType::F8_E8M0FNU => by_table(&from_e8m0),
        _ => Float8::of(from).map(|format| by_table(&|code| format.decode(code)))?,
    })
}

fn widen_to_int64(from: &DType) -> Option<Step> {
    Some(match *from {
        DType::BOOL => each(|value: u8| i64::from(value != 0)),
        DType::U8 => each::<u8, i64>(i64::from),
        DType::I8 => each::<i8, i64>(i64::from),
        DType::U16 => each::<u16, i64>(i64::from),
        DType::I16 => each::<i16, i64>(i64::from),
        DType::U32 => each::<u32, i64>(i64::from),
        DType::I32 => each::<i32, i64>(i64::from),
        _ => return None,
    })
}

fn from_float32(goal: &DType) -> Option<(DType, Step)> {
    let step: Step = match *goal {
        DType::BF16 => each(to_bfloat16),
        DType::F16 => Box::new(|input, output| {
            cast_slice_mut::<u8, f16>(output).convert_from_f32_slice(cast_slice(input));
            true
        }),
        _ if goal.kind() != Kind::Float || *goal == DType::F64 => {
            return Some((DType::F64, each::<f32, f64>(f64::from)));
        }
        _ => Float8::of(goal).map(|format| each(move |value: f32| format.encode(value)))?,
    };
    Some((goal.clone(), step))
}

/// An integer drops the fraction, as in C; NaN and the infinities fit none.
fn from_float64(goal: &DType) -> Option<(DType, Step)> {
    Some(match (goal, goal.kind()) {
        (&DType::F32, _) => (DType::F32, each(|value: f64| value as f32)),
        (&DType::U64, _) => {
            (DType::U64, checked(|value: f64| (value as u64, value > -1.0 && value < PAST_U64)))
        }
        (_, Kind::Float) => (DType::F32, each(to_odd_float32)),
        (_, Kind::Bool) => (DType::BOOL, each(|value: f64| u8::from(value != 0.0))),
        (_, Kind::Int | Kind::Uint) => {
            let fits = |value| (-PAST_I64..PAST_I64).contains(&value);
            (DType::I64, checked(move |value: f64| (value as i64, fits(value))))
        }
        _ => return None,
    })
}

fn from_int64(goal: &DType) -> Option<(DType, Step)> {
    macro_rules! narrow {
        ($type:ty) => {
            checked(|value: i64| (value as $type, <$type>::try_from(value).is_ok()))
        };
    }
    let step = match *goal {
        DType::BOOL => each(|value: i64| u8::from(value != 0)),
        DType::U8 => narrow!(u8),
        DType::I8 => narrow!(i8),
        DType::U16 => narrow!(u16),
        DType::I16 => narrow!(i16),
        DType::U32 => narrow!(u32),
        DType::I32 => narrow!(i32),
        DType::U64 => narrow!(u64),
        DType::F64 => each(|value: i64| value as f64),
        // ml_dtypes and torch too reach the narrow floats by way of float32.
        _ if goal.kind() == Kind::Float => {
            return Some((DType::F32, each(|value: i64| value as f32)));
        }
        _ => return None,
    };
    Some((goal.clone(), step))
}

fn from_uint64(goal: &DType) -> Option<(DType, Step)> {
    Some(match goal.kind() {
        _ if *goal == DType::F64 => (DType::F64, each(|value: u64| value as f64)),
        Kind::Float => (DType::F32, each(|value: u64| value as f32)),
        Kind::Bool => (DType::BOOL, each(|value: u64| u8::from(value != 0))),
        Kind::Int | Kind::Uint => {
            (DType::I64, checked(|value: u64| (value as i64, i64::try_from(value).is_ok())))
        }
        _ => return None,
    })
}

pub(super) fn dequantize(decode: BlockDecoder) -> Step {
    Box::new(move |input, output| {
        decode(input, cast_slice_mut(output));
        true
    })
}

/// Makes complex numbers of floats of `size` bytes.
pub(super) fn add_imaginary(size: usize) -> Step {
    Box::new(move |input, output| {
        output.fill(0);
        for (real, number) in input.chunks_exact(size).zip(output.chunks_exact_mut(2 * size)) {
            number[..size].copy_from_slice(real);
        }
        true
    })
}

fn each<A: Pod, B: Pod>(convert: impl Fn(A) -> B + Send + Sync + 'static) -> Step {
    checked(move |value| (convert(value), true))
}

/// A step from a function that also tells whether its value fitted. The loop never stops early,
/// which lets it become vector code.
fn checked<A: Pod, B: Pod>(convert: impl Fn(A) -> (B, bool) + Send + Sync + 'static) -> Step {
    Box::new(move |input, output| {
        vectorized(
            #[inline(always)]
            || {
                let mut all_fit = true;
                for (slot, &value) in cast_slice_mut(output).iter_mut().zip(cast_slice(input)) {
                    let (converted, fits) = convert(value);
                    *slot = converted;
                    all_fit &= fits;
                }
                all_fit
            },
        )
    })
}

/// Runs `work` as compiled for AVX-512 or AVX2, if this processor has one. Only AVX-512 narrows
/// lanes in one instruction. Other architectures' vector instructions are part of their baseline.
#[inline(always)]
fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        #[target_feature(enable = "avx512bw")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has AVX-512BW, which is all that `with_avx512` asks for.
        return unsafe { with_avx512(work) };
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has AVX2, which is all that `with_avx2` asks for.
        return unsafe { with_avx2(work) };
    }
    work()
}
