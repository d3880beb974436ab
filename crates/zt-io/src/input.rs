//! What can be opened.

use std::path::{Path, PathBuf};

use zt_core::{Bytes, Result, Source};

/// A path, a file's bytes, or a [`Source`]. Borrowed bytes are copied; owned ones are not.
///
/// A string that starts with `http://` or `https://` is a URL. A [`Path`] never is.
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
    &str, &String: |text| open_path_or_url(text);
    String: |text| open_path_or_url(&text);
    Vec<u8>, Bytes: |bytes| Ok(Source::from_bytes(bytes));
    &[u8], &Vec<u8>: |bytes| Ok(Source::from_bytes(bytes.to_vec()));
}

fn open_path_or_url(text: &str) -> Result<Source> {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    match scheme.as_deref() {
        #[cfg(feature = "http")]
        Some("http" | "https") => crate::Http::new().open(text),
        #[cfg(not(feature = "http"))]
        Some("http" | "https") => {
            Err(zt_core::Error::unsupported("a URL needs the \"http\" feature")
                .with_path(without_secrets(text)))
        }
        _ => Source::open(text),
    }
}

/// A URL without its query, fragment and user information, where credentials are kept.
pub(crate) fn without_secrets(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
