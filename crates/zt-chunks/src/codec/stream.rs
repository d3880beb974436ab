//! The decompressors that come from libraries.

use zt_deflate::{End, Inflater, Wrapper};

use super::fault::Fault;

/// Each returns the length of its output.
#[derive(Default)]
pub(super) struct Streams {
    inflater: Inflater,
    #[cfg(feature = "zstd")]
    zstd: Option<zstd::zstd_safe::DCtx<'static>>,
}

pub(super) fn lz4(input: &[u8], output: &mut [u8]) -> Result<usize, Fault> {
    lz4_flex::block::decompress_into(input, output).map_err(|_| Fault::Invalid("LZ4"))
}

impl Streams {
    pub(super) fn inflate(
        &mut self,
        wrapper: Wrapper,
        name: &'static str,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize, Fault> {
        let inflated = self.inflater.inflate(wrapper, input, output);
        match inflated.end {
            End::Whole => Ok(inflated.len),
            End::Longer => Err(Fault::Size),
            End::Cut | End::Corrupt => Err(Fault::Invalid(name)),
        }
    }

    #[cfg(feature = "zstd")]
    pub(super) fn zstd(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize, Fault> {
        /// `ZSTD_error_dstSize_tooSmall`, one of the codes that zstd_errors.h keeps stable.
        const NO_ROOM: usize = 70_usize.wrapping_neg();
        let context = self.zstd.get_or_insert_default();
        context.decompress(output, input).map_err(|code| match code {
            NO_ROOM => Fault::Size,
            _ => Fault::Invalid("zstd"),
        })
    }

    #[cfg(not(feature = "zstd"))]
    pub(super) fn zstd(&mut self, _: &[u8], _: &mut [u8]) -> Result<usize, Fault> {
        Err(Fault::Lacking("the \"zstd\" feature"))
    }
}
