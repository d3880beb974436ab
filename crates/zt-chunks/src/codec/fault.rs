//! How undoing a filter fails.

use std::fmt;

use zt_core::Error;

/// Why a chunk does not decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It gives more bytes than there is room for, or fewer than are due.
    Size,
    /// It is not valid data of this codec.
    Invalid(&'static str),
    /// It does not match its checksum.
    Checksum,
    /// It needs this, which is lacking.
    Lacking(&'static str),
}

impl Fault {
    /// The error about `chunk`, such as `the chunk at 96`.
    pub fn about(self, chunk: impl fmt::Display) -> Error {
        match self {
            Self::Size => Error::damaged(format!("{chunk} does not decode to the size of a chunk")),
            Self::Invalid(codec) => {
                Error::damaged(format!("{chunk} is not a valid {codec} stream"))
            }
            Self::Checksum => Error::damaged(format!("{chunk} does not match its checksum")),
            Self::Lacking(what) => Error::unsupported(format!("{chunk} needs {what}")),
        }
    }
}

/// Copies `input` to the start of `output`, and returns its length.
///
/// # Errors
/// If `output` is too short.
pub fn copy(input: &[u8], output: &mut [u8]) -> Result<usize, Fault> {
    output.get_mut(..input.len()).ok_or(Fault::Size)?.copy_from_slice(input);
    Ok(input.len())
}
