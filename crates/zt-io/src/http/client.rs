//! Requests, with timeouts and retries.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use zt_core::{Context, Error, ErrorKind, Result};

use super::Http;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(super) enum Failure {
    /// Worth another try, after the pause that the server asked for, if any.
    Passing(Error, Option<Duration>),
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Failure {
    pub(super) fn broken(error: io::Error) -> Self {
        Self::Passing(Error::new(ErrorKind::Io, format!("the transfer broke off: {error}")), None)
    }
}

pub(super) struct Client {
    url: String,
    options: Http,
    pub(super) context: Context,
    /// With the process that made it: a forked child must not share its parent's connections.
    agent: Mutex<(u32, Agent)>,
}

impl Client {
    pub(super) fn new(url: &str, options: Http, context: &Context) -> Self {
        Self {
            url: url.to_owned(),
            options,
            context: context.clone(),
            agent: Mutex::new((std::process::id(), new_agent(options))),
        }
    }

    fn agent(&self) -> Agent {
        let mut agent = self.agent.lock().unwrap_or_else(PoisonError::into_inner);
        if agent.0 != std::process::id() {
            *agent = (std::process::id(), new_agent(self.options));
        }
        agent.1.clone()
    }

    /// Asks for `range` and hands the response to `receive`, again if either fails in passing.
    /// It is always a GET, since a pre-signed link is signed for one method.
    pub(super) fn get<T>(
        &self,
        range: Option<Range<u64>>,
        mut receive: impl FnMut(Response<Body>) -> Result<T, Failure>,
    ) -> Result<T> {
        let mut tries = 0;
        loop {
            self.context.check_interrupt()?;
            match self.request(range.as_ref()).and_then(&mut receive) {
                Ok(result) => return Ok(result),
                Err(Failure::Passing(_, asked)) if tries < self.options.retries => {
                    std::thread::sleep(
                        asked.unwrap_or(FIRST_PAUSE * (1 << tries.min(10))).min(LONGEST_PAUSE),
                    );
                    tries += 1;
                }
                Err(Failure::Passing(error, _)) if tries > 0 => {
                    return Err(Error::new(
                        error.kind(),
                        format!("{} (tried {} times)", error.message(), tries + 1),
                    ));
                }
                Err(Failure::Passing(error, _) | Failure::Final(error)) => return Err(error),
            }
        }
    }

    fn request(&self, range: Option<&Range<u64>>) -> Result<Response<Body>, Failure> {
        let mut request = self.agent().get(&self.url);
        if let Some(range) = range {
            request = request.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        let response = request.header("Accept-Encoding", "identity").call().map_err(classify)?;
        let status = response.status();
        let refusal = |kind: io::ErrorKind| {
            Error::from(io::Error::new(kind, format!("the server answered {status}")))
        };
        match status.as_u16() {
            200 => Ok(response),
            206 | 416 if range.is_some() => Ok(response),
            408 | 429 | 500.. => {
                let asked =
                    header(&response, "Retry-After").and_then(|seconds| seconds.parse().ok());
                Err(Failure::Passing(refusal(io::ErrorKind::Other), asked.map(Duration::from_secs)))
            }
            _ if status == StatusCode::NOT_FOUND => Err(refusal(io::ErrorKind::NotFound).into()),
            401 | 403 => Err(refusal(io::ErrorKind::PermissionDenied).into()),
            _ => Err(refusal(io::ErrorKind::Other).into()),
        }
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn new_agent(options: Http) -> Agent {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into());
    let timeout = Some(options.timeout);
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("zt/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_send_request(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout)
        .build()
        .into()
}

/// Some of `ureq`'s messages quote the URL, so only those known not to are passed on.
fn classify(error: ureq::Error) -> Failure {
    use ureq::Error as Cause;
    let failed = |message: &str| Error::new(ErrorKind::Io, message);
    match error {
        Cause::Timeout(_) | Cause::BodyStalled => {
            Failure::Passing(failed("the request timed out"), None)
        }
        // rustls reports a bad certificate this way.
        Cause::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => Error::from(cause).into(),
        Cause::Io(cause) => {
            Failure::Passing(failed(&format!("the connection failed: {cause}")), None)
        }
        Cause::ConnectionFailed => Failure::Passing(failed("the connection failed"), None),
        Cause::HostNotFound
        | Cause::TooManyRedirects
        | Cause::RedirectFailed
        | Cause::Rustls(_)
        | Cause::Tls(_) => failed(&error.to_string()).into(),
        Cause::BadUri(_) | Cause::Http(_) => Error::invalid("the URL is malformed").into(),
        _ => failed("the server's answer is not valid HTTP").into(),
    }
}
