//! Streams rows of a stored tensor into a decoder that builds on it.

use zt_core::{Bytes, Entry, Error, Pieces, Result};

/// A pass over a tensor that one call of a decoder leaves for the next. Only a pass from the first
/// row to the last checks the storage's CRC, and a streamed read asks for a few rows at a time.
pub(crate) struct Pass {
    pieces: Pieces,
    /// The last piece, and how much of it has been given out.
    piece: Bytes,
    used: usize,
    row: usize,
}

/// Gives the bytes of `rows` of `tensor` to `consume`, in order and in whole elements. The rows
/// ascend.
pub(crate) fn stream(
    tensor: &Entry,
    rows: impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone,
    pass: &mut Option<Pass>,
    consume: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let shape = tensor.exact_shape()?;
    let bounds = rows.clone().next().zip(rows.clone().next_back());
    let (Some((&len, row_shape)), Some((first, last))) = (shape.split_first(), bounds) else {
        return Ok(());
    };
    if last - first >= rows.len() {
        let picked = tensor.select(rows.collect::<Vec<_>>())?;
        return picked.pieces()?.try_for_each(|piece| consume(&piece?));
    }
    let mut own = match pass.take().filter(|pass| pass.row == first) {
        Some(pass) => pass,
        None => {
            let (pieces, piece) = (tensor.select(first..)?.pieces()?, Vec::<u8>::new().into());
            Pass { pieces, piece, used: 0, row: first }
        }
    };
    let mut left = rows.len() * tensor.dtype()?.byte_len(row_shape)?;
    while left > 0 {
        if own.used == own.piece.len() {
            let ended = || Err(Error::damaged("a storage ends before its tensor does"));
            (own.piece, own.used) = (own.pieces.next().unwrap_or_else(ended)?, 0);
        }
        let part = &own.piece[own.used..own.piece.len().min(own.used + left)];
        consume(part)?;
        (own.used, left) = (own.used + part.len(), left - part.len());
    }
    own.row = last + 1;
    if own.row == len {
        return own.pieces.try_for_each(|piece| piece.map(drop));
    }
    *pass = Some(own);
    Ok(())
}
