//! What checking one entry takes and gives.

use std::fmt;

use crate::{Context, Error, Result};

/// How far an entry is known to be intact.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Integrity {
    /// It decodes, and matches the checksums stored with it.
    Checksummed,
    /// It decodes, but has no checksum: a changed value would go unnoticed.
    Decoded,
    /// It could not be decoded, for a reason other than damage.
    NotChecked(Error),
}

impl Integrity {
    /// The stable name in `snake_case`, as JSON output and Python show it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Checksummed => "checksummed",
            Self::Decoded => "decoded",
            Self::NotChecked(_) => "not_checked",
        }
    }
}

/// What [`Decoder::verify`](crate::codec::Decoder::verify) works with.
pub struct Verification<'a> {
    pub(crate) context: &'a Context,
    pub(crate) decode_all: &'a (dyn Fn() -> Result<()> + Sync),
}

impl Verification<'_> {
    /// The limits and threads in force.
    pub fn context(&self) -> &Context {
        self.context
    }

    /// Decodes the whole entry, a few rows at a time if the decoder can select them.
    ///
    /// # Errors
    /// If decoding fails.
    pub fn decode_all(&self) -> Result<()> {
        (self.decode_all)()
    }
}

impl fmt::Debug for Verification<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verification").field("context", self.context).finish_non_exhaustive()
    }
}
