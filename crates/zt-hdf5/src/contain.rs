//! Keeps what is wrong with one object from failing the whole file.

use zt_core::{Error, ErrorKind, Result};

/// Gives back an error that concerns only one object, and fails with any other.
pub(crate) fn contain(error: Error) -> Result<Error> {
    match error.kind() {
        ErrorKind::Damaged | ErrorKind::Unsupported => Ok(error),
        _ => Err(error),
    }
}
