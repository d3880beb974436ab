//! The words and numbers of headers and of plain files.

use std::str::FromStr;

use zt_core::{Error, Result};

use crate::stream::Stream;

/// Above any number or keyword, and PAM's limit on a tuple type.
const MAX_WORD_LEN: usize = 256;

/// C's `isspace`, which unlike Rust's counts the vertical tab.
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

/// Whether `text` is nothing but space and comments.
pub(super) fn is_blank(text: &[u8]) -> bool {
    let mut lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
    lines.all(|line| matches!(line.iter().find(|&&byte| !is_space(byte)), None | Some(b'#')))
}

/// Skips a comment whose `#` has been read, with the line break that ends it.
fn skip_comment(stream: &mut Stream) -> Result<()> {
    while !matches!(stream.byte()?, b'\n' | b'\r') {}
    Ok(())
}

/// The next byte that is neither space nor comment.
#[inline]
pub(super) fn mark(stream: &mut Stream) -> Result<u8> {
    loop {
        match stream.byte()? {
            b'#' => skip_comment(stream)?,
            byte if is_space(byte) => {}
            byte => return Ok(byte),
        }
    }
}

/// The next word of a header, and the one space after it. By the specification a comment may
/// stand in the middle of a word.
pub(super) fn word(stream: &mut Stream) -> Result<String> {
    let mut word = String::from(char::from(mark(stream)?));
    while word.len() <= MAX_WORD_LEN {
        match stream.byte()? {
            b'#' => skip_comment(stream)?,
            byte if is_space(byte) => return Ok(word),
            byte => word.push(byte.into()),
        }
    }
    Err(Error::damaged("a word of the header does not end"))
}

pub(super) fn number<T: FromStr>(stream: &mut Stream, what: &str) -> Result<T> {
    let word = word(stream)?;
    word.parse().map_err(|_| Error::damaged(format!("{word:?} is not a {what}")))
}

/// The next sample of a plain file.
#[inline]
pub(super) fn sample(stream: &mut Stream, max: u16) -> Result<u16> {
    let (mut byte, mut value) = (mark(stream)?, 0);
    loop {
        value = 10 * value + u32::from(byte.wrapping_sub(b'0'));
        if !byte.is_ascii_digit() || value > max.into() {
            return Err(Error::damaged(format!("a sample is not a number from 0 to {max}")));
        }
        match stream.peek()? {
            Some(next) if is_space(next) || next == b'#' => return Ok(value as u16),
            // The last line break may be missing, if no digit can have been cut off with it.
            None if value == 0 || 10 * value > max.into() => return Ok(value as u16),
            _ => byte = stream.byte()?,
        }
    }
}
