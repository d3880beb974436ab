//! What can be opened.

use std::path::{Path, PathBuf};

use zt_core::{Bytes, Context, Error, Result, Source};
use zt_paths::without_secrets;

/// A path, a file's bytes, or a [`Source`]. Borrowed bytes are copied; owned ones are not.
///
/// A string that starts with `http://` or `https://` is a URL. A [`Path`] never is.
pub trait IntoSource {
    /// Makes the source. `context` bounds and interrupts a download.
    ///
    /// # Errors
    /// If a file cannot be opened.
    fn into_source(self, context: &Context) -> Result<Source>;

    /// The text, if this may be a URL. [`OpenOptions`](crate::OpenOptions) then fetches it with
    /// its own headers and timeout.
    fn as_location(&self) -> Option<&str> {
        None
    }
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
    &Path, PathBuf, &PathBuf: |path, context| Source::open_with(path, context);
    Vec<u8>, Bytes: |bytes, _| Ok(Source::from_bytes(bytes));
    &[u8], &Vec<u8>: |bytes, _| Ok(Source::from_bytes(bytes.to_vec()));
}

impl<const N: usize> IntoSource for &[u8; N] {
    fn into_source(self, context: &Context) -> Result<Source> {
        self.as_slice().into_source(context)
    }
}

macro_rules! sources_from_text {
    ($($type:ty),*) => {$(
        impl IntoSource for $type {
            fn into_source(self, context: &Context) -> Result<Source> {
                Remote::default().open(self, context)
            }

            fn as_location(&self) -> Option<&str> {
                Some(self)
            }
        }
    )*};
}

sources_from_text!(&str, &String, String);

/// How URLs are fetched.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remote {
    #[cfg(feature = "http")]
    pub(crate) http: crate::Http,
    #[cfg(feature = "http")]
    pub(crate) headers: crate::http::Headers,
}

impl Remote {
    pub(crate) fn open(&self, input: impl IntoSource, context: &Context) -> Result<Source> {
        let Some(text) = input.as_location() else {
            return input.into_source(context);
        };
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let refuse = |message| Err(Error::unsupported(message).with_path(without_secrets(text)));
        match scheme
            .filter(|scheme| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            .as_deref()
        {
            None => Source::open_with(text, context),
            #[cfg(feature = "http")]
            Some("http" | "https") => self.http.open_with(text, &self.headers, context),
            #[cfg(not(feature = "http"))]
            Some("http" | "https") => refuse("a URL needs the \"http\" feature"),
            Some(_) => {
                refuse("only http and https URLs are read; for a bucket, use a pre-signed link")
            }
        }
    }
}

/// Names the file in `error`, if it has a name.
pub(crate) fn located(error: Error, path: Option<&Path>) -> Error {
    match path {
        Some(path) => error.with_path(path),
        None => error,
    }
}
