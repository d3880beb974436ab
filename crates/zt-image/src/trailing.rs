//! Bytes that follow a picture, which must not pass in silence: they may be a second one.

use zt_core::{Context, Source};

/// Remarks on whatever `source` holds from `end` on.
pub(crate) fn remark_trailing(source: &Source, end: u64, context: &Context) {
    if let Some(len @ 1..) = source.size().checked_sub(end) {
        context.remark(format_args!("{len} bytes follow the picture, and are not read"));
    }
}
