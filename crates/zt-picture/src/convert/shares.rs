//! Shares the rows of one pass of a resize among threads. No row depends on another.

use zt_core::{Context, Result};

/// The fewest bytes, read and written, that repay a thread of their own.
const MIN_SHARE_LEN: usize = 2 << 20;

/// Calls `fill` with shares of the rows of `target`, each with the number of its first row.
pub(super) fn in_shares<T: Send>(
    source_len: usize,
    target: &mut [T],
    row_len: usize,
    context: &Context,
    fill: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let shares = (source_len + size_of_val(target)) / MIN_SHARE_LEN;
    if shares < 2 {
        return fill(0, target);
    }
    let rows = (target.len() / row_len).div_ceil(shares.min(context.threads()));
    let shares = target.chunks_mut(rows * row_len).enumerate();
    context.for_each(shares, |(number, share)| fill(number * rows, share))
}
