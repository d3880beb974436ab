//! The Rust types that a tensor's bytes can be seen as.

use crate::{Bytes, DType, Error, Result};

/// A Rust type that stands for a [`DType`]: `bool`, the integers, `f32`, `f64`, the `half`
/// crate's `f16` and `bf16`, and `[f32; 2]` and `[f64; 2]` for complex numbers. Sealed.
pub trait Element: sealed::Cast + Copy + Send + Sync + 'static {
    /// The matching element type.
    const DTYPE: DType;
}

pub(crate) mod sealed {
    pub trait Cast: Sized {
        fn share(values: Vec<Self>) -> crate::Bytes;
        /// `None` if the bytes are misaligned or not valid values.
        fn view(bytes: &[u8]) -> Option<&[Self]>;
        /// `None` if misaligned, or if some byte patterns are not valid values.
        fn view_mut(bytes: &mut [u8]) -> Option<&mut [Self]>;
        /// `None` if some byte patterns are not valid values.
        fn bytes_mut(values: &mut [Self]) -> Option<&mut [u8]>;
    }
}

macro_rules! plain_elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Cast for $type {
            fn share(values: Vec<Self>) -> Bytes {
                Bytes::from_plain(values)
            }

            fn view(bytes: &[u8]) -> Option<&[Self]> {
                if bytes.is_empty() { Some(&[]) } else { bytemuck::try_cast_slice(bytes).ok() }
            }

            fn view_mut(bytes: &mut [u8]) -> Option<&mut [Self]> {
                if bytes.is_empty() { Some(&mut []) } else { bytemuck::try_cast_slice_mut(bytes).ok() }
            }

            fn bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
                Some(bytemuck::cast_slice_mut(values))
            }
        }
    )*};
}

plain_elements! {
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64,
    half::f16 => F16, half::bf16 => BF16, f32 => F32, f64 => F64, [f32; 2] => C64, [f64; 2] => C128
}

impl Element for bool {
    const DTYPE: DType = DType::BOOL;
}

impl sealed::Cast for bool {
    fn share(values: Vec<Self>) -> Bytes {
        Bytes::from_plain(values.into_iter().map(u8::from).collect())
    }

    fn view(bytes: &[u8]) -> Option<&[Self]> {
        bytemuck::checked::try_cast_slice(bytes).ok()
    }

    fn view_mut(_: &mut [u8]) -> Option<&mut [Self]> {
        None
    }

    fn bytes_mut(_: &mut [Self]) -> Option<&mut [u8]> {
        None
    }
}

pub(crate) fn expect<T: Element>(dtype: &DType) -> Result<()> {
    if *dtype == T::DTYPE {
        Ok(())
    } else {
        Err(Error::invalid(format!("the elements are {dtype}, not {}", T::DTYPE)))
    }
}

impl<T: Element> From<Vec<T>> for Bytes {
    fn from(values: Vec<T>) -> Self {
        T::share(values)
    }
}
