//! What can be opened.

use std::path::{Path, PathBuf};

use zt_core::{Bytes, Result, Source};

/// A path, a file's bytes, or a [`Source`]. Borrowed bytes are copied; owned ones are not.
pub trait IntoSource {
    /// Makes the source.
    ///
    /// # Errors
    /// If a file cannot be opened.
    fn into_source(self) -> Result<Source>;
}

macro_rules! sources_from {
    ($($($type:ty),+: |$value:ident| $source:expr;)*) => {$($(
        impl IntoSource for $type {
            fn into_source(self) -> Result<Source> {
                let $value = self;
                $source
            }
        }
    )+)*};
}

sources_from! {
    Source: |source| Ok(source);
    &Source: |source| Ok(source.clone());
    &Path, PathBuf, &PathBuf: |path| Source::open(path);
    &str, String, &String: |path| Source::open(path);
    Vec<u8>, Bytes: |bytes| Ok(Source::from_bytes(bytes));
    &[u8], &Vec<u8>: |bytes| Ok(Source::from_bytes(bytes.to_vec()));
}
