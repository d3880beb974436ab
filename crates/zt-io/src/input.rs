//! What can be opened.

use std::path::{Path, PathBuf};

use zt_core::{Bytes, Context, Error, Result, Source};

/// A path, a file's bytes, or a [`Source`]. Borrowed bytes are copied; owned ones are not.
///
/// A string that starts with `http://` or `https://` is a URL. A [`Path`] never is.
pub trait IntoSource {
    /// Makes the source. `context` bounds and interrupts a download.
    ///
    /// # Errors
    /// If a file cannot be opened.
    fn into_source(self, context: &Context) -> Result<Source>;
}

macro_rules! sources_from {
    ($($($type:ty),+: |$value:ident, $context:pat_param| $source:expr;)*) => {$($(
        impl IntoSource for $type {
            fn into_source(self, $context: &Context) -> Result<Source> {
                let $value = self;
                $source
            }
        }
    )+)*};
}

sources_from! {
    Source: |source, _| Ok(source);
    &Source: |source, _| Ok(source.clone());
    &Path, PathBuf, &PathBuf: |path, _| Source::open(path);
    &str, &String: |text, context| open_path_or_url(text, context);
    String: |text, context| open_path_or_url(&text, context);
    Vec<u8>, Bytes: |bytes, _| Ok(Source::from_bytes(bytes));
    &[u8], &Vec<u8>: |bytes, _| Ok(Source::from_bytes(bytes.to_vec()));
}

#[allow(unused_variables, reason = "only HTTP needs the context")]
fn open_path_or_url(text: &str, context: &Context) -> Result<Source> {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    let refuse = |message| Err(Error::unsupported(message).with_path(without_secrets(text)));
    match scheme.filter(|scheme| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())).as_deref()
    {
        None => Source::open(text),
        #[cfg(feature = "http")]
        Some("http" | "https") => crate::Http::new().open(text, context),
        #[cfg(not(feature = "http"))]
        Some("http" | "https") => refuse("a URL needs the \"http\" feature"),
        Some(_) => refuse("only http and https URLs are read; for a bucket, use a pre-signed link"),
    }
}

/// A URL without its query, fragment and user information, where credentials are kept.
#[doc(hidden)]
pub fn without_secrets(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
