//! Files behind HTTP(S) URLs, read by ranges (RFC 9110, section 14).

mod cache;
mod client;
mod object;

use std::time::Duration;

use zt_core::{Context, Result, Source};

use crate::input::without_secrets;

/// Opens HTTP and HTTPS URLs, pre-signed S3 and GCS links included. A URL given to
/// [`open`](crate::open) uses the defaults.
///
/// Only the ranges that are read are fetched, with read-ahead while reading is sequential. A
/// server that ignores ranges is downloaded from once, into a temporary file. If the object
/// changes between requests, reading fails. Messages never show a URL's query.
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
    /// times out or breaks off. By default 4 times.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Fetches the start of the object, which also tells its size. The context's interrupt
    /// check is made between requests, and its limits bound a download of unknown length.
    ///
    /// # Errors
    /// If the URL is malformed, or the server cannot be reached or refuses.
    pub fn open(&self, url: &str, context: &Context) -> Result<Source> {
        let name = without_secrets(url);
        match object::open(client::Client::new(url, *self, context)) {
            Ok(source) => Ok(source.with_name(name)),
            Err(error) => Err(error.with_path(name)),
        }
    }
}
