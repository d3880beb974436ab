//! Chooses vector code at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod avx512_color;
#[cfg(target_arch = "aarch64")]
mod neon;

#[cfg(target_arch = "x86_64")]
pub(super) use self::avx2::detect;
#[cfg(target_arch = "x86_64")]
pub(super) use self::avx512::detect as detect_wide;
#[cfg(target_arch = "aarch64")]
pub(super) use self::neon::detect;
#[cfg(not(target_arch = "x86_64"))]
pub(super) use self::no_wide::detect_wide;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) use self::none::detect;

/// Runs `work`, compiled for the processor's best instructions as far as it is inlined.
#[inline(always)]
pub(super) fn with_best_instructions<R>(work: impl FnOnce() -> R) -> R {
    match detect() {
        Some(vectors) => vectors.run(work),
        None => work(),
    }
}

/// Elsewhere the compiler's own vectorisation has to do.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod none {
    use crate::jpeg::block::Block;
    use crate::jpeg::fixed_point::HalvedChroma;

    pub(crate) enum Vectors {}

    pub(crate) fn detect() -> Option<Vectors> {
        None
    }

    impl Vectors {
        pub(crate) fn run<R>(self, _: impl FnOnce() -> R) -> R {
            match self {}
        }

        pub(crate) fn inverse_dct<const N: usize>(
            self,
            _: &[Block],
            _: &[u16; 64],
            _: &mut [u8],
            _: usize,
        ) {
            match self {}
        }

        pub(crate) fn ycc_to_rgb(self, _: [&[u8]; 3], _: &mut [u8]) -> usize {
            match self {}
        }

        pub(crate) fn halved_ycc_to_rgb(
            self,
            _: &[u8],
            _: HalvedChroma<'_>,
            _: usize,
            _: &mut [u8],
        ) {
            match self {}
        }
    }
}

/// Only x86-64 has vectors of 512 bits.
#[cfg(not(target_arch = "x86_64"))]
mod no_wide {
    use crate::jpeg::block::Block;
    use crate::jpeg::fixed_point::ChromaRows;

    pub(crate) enum Wide {}

    pub(crate) fn detect_wide() -> Option<&'static Wide> {
        None
    }

    impl Wide {
        pub(crate) fn inverse_dct(&self, _: &[Block], _: &[u16; 64], _: &mut [u8], _: usize) {
            match *self {}
        }

        pub(crate) fn halved_ycc_to_rgb(
            &self,
            _: &[u8],
            _: ChromaRows<'_>,
            _: std::ops::Range<usize>,
            _: &mut [u8],
        ) {
            match *self {}
        }
    }
}
