//! Files behind HTTP(S) URLs, read by ranges (RFC 9110, section 14).

mod cache;
mod client;
mod failure;
mod headers;
mod object;
mod proxy;
mod reply;
mod transport;
mod url;

use std::sync::Arc;
use std::time::Duration;

use zt_core::{Context, Error, Result, Source};
use zt_paths::without_secrets;

use self::client::{Client, Session};
pub(crate) use self::headers::Headers;
use self::url::Url;

/// Opens HTTP and HTTPS URLs, pre-signed S3 and GCS links included. A URL given to
/// [`open`](crate::open) uses the defaults.
///
/// Only the ranges that are read are fetched, with read-ahead while reading is sequential. A
/// server that ignores ranges is downloaded from once, into a temporary file. If the object
/// changes between requests, reading fails. Shards and sidecars are looked for beside the URL.
/// Messages never show a URL's query.
#[derive(Clone, Copy, Debug)]
pub struct Http {
    timeout: Duration,
    retries: u32,
}

impl Default for Http {
    fn default() -> Self {
        Self::new()
    }
}

impl Http {
    /// The default timeout and retries.
    pub fn new() -> Self {
        Self { timeout: Duration::from_secs(30), retries: 4 }
    }

    /// How long to wait for a connection, a response or its next bytes. By default 30 seconds.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often a request is repeated, after growing pauses, if it gets status 408, 429 or 5xx,
    /// times out or breaks off. By default 4 times. A broken transfer goes on from where it
    /// stopped, and the count starts again whenever bytes arrive.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Fetches the start of the object, which also tells its size. The context's interrupt
    /// check is made during every wait, and its limits bound a download of unknown length.
    ///
    /// # Errors
    /// If the URL is malformed, or the server cannot be reached or refuses.
    pub fn open(&self, url: &str, context: &Context) -> Result<Source> {
        self.open_with(url, &Headers::default(), context)
    }

    /// As [`open`](Self::open), sending `headers` to the URL's own host and to no other.
    pub(crate) fn open_with(
        &self,
        url: &str,
        headers: &Headers,
        context: &Context,
    ) -> Result<Source> {
        let name = without_secrets(url);
        let start = || Ok((Url::parse(url)?, headers.checked()?));
        let (url, headers) = start().map_err(|error: Error| error.with_path(&name))?;
        open_in(Arc::new(Session::new(self.timeout, self.retries, headers, context)), url, &name)
    }
}

fn open_in(session: Arc<Session>, url: Url, name: &str) -> Result<Source> {
    let source = object::open(Client::new(session.clone(), url.clone()));
    let source = source.map_err(|error| error.with_path(name))?.with_name(name);
    Ok(source.with_siblings(move |relative| {
        let url = url.sibling(relative)?;
        let name = without_secrets(&url.uri.to_string());
        open_in(session.clone(), url, &name)
    }))
}
