//! Why a request failed, and whether and when to repeat it.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use zt_core::{Context, Error, ErrorKind, Result};

use super::reply::Reply;
use super::transport::POLL;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(10);

/// Long enough for a quota that is counted in windows of five minutes.
const MAX_ASKED_PAUSE: Duration = Duration::from_secs(330);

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
    fn passing(message: impl std::fmt::Display) -> Self {
        Self::Passing(Error::new(ErrorKind::Io, message), None)
    }

    /// For a failure to read a body.
    pub(super) fn broken(cause: io::Error) -> Self {
        match ureq::Error::from(cause) {
            ureq::Error::Io(cause) => match cause.downcast::<Error>() {
                Ok(interrupt) => interrupt.into(),
                Err(cause) => Self::passing(format_args!("the transfer broke off: {cause}")),
            },
            cause => cause.into(),
        }
    }

    /// For a status that brings no bytes of the object.
    pub(super) fn refused(reply: &Reply) -> Self {
        let status = reply.status();
        let refusal =
            |kind| Error::from(io::Error::new(kind, format!("the server answered {status}")));
        match status.as_u16() {
            408 | 429 | 500.. => Self::Passing(refusal(io::ErrorKind::Other), asked_pause(reply)),
            404 => refusal(io::ErrorKind::NotFound).into(),
            401 | 403 => refusal(io::ErrorKind::PermissionDenied).into(),
            _ => refusal(io::ErrorKind::Other).into(),
        }
    }
}

/// `error` with more words. Python chooses its exception by the kind of the cause, so that stays.
pub(super) fn extended(error: &Error, words: &str) -> Error {
    let kind = error.io_error().map_or(io::ErrorKind::Other, io::Error::kind);
    io::Error::new(kind, format!("{}{words}", error.message())).into()
}

/// Some of `ureq`'s messages quote the URL, so only those known not to are passed on.
impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error as Cause;
        let failed = |message: &str| Error::new(ErrorKind::Io, message).into();
        match error {
            Cause::Timeout(_) | Cause::BodyStalled => {
                let cause = io::Error::new(io::ErrorKind::TimedOut, "the request timed out");
                Self::Passing(cause.into(), None)
            }
            Cause::Io(cause) => match cause.downcast::<Error>() {
                Ok(interrupt) => interrupt.into(),
                // rustls reports a bad certificate this way.
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                    Error::from(cause).into()
                }
                Err(cause) => Self::passing(format_args!("the connection failed: {cause}")),
            },
            Cause::ConnectionFailed => Self::passing("the connection failed"),
            Cause::ConnectProxyFailed(_) => failed("the proxy refused the connection"),
            Cause::HostNotFound | Cause::Rustls(_) | Cause::Tls(_) => failed(&error.to_string()),
            Cause::BadUri(_) | Cause::Http(_) => Error::invalid("the URL is malformed").into(),
            _ => failed("the server's answer is not valid HTTP"),
        }
    }
}

/// `Retry-After` (RFC 9110, section 10.2.3), or else when a quota that has run out starts again.
fn asked_pause(reply: &Reply) -> Option<Duration> {
    let seconds = |text: &str| text.trim().parse().ok().map(Duration::from_secs);
    let date = |name| httpdate::parse_http_date(reply.header(name)?).ok();
    // The server's own clock is the one that counts.
    let until = |then: SystemTime| {
        then.duration_since(date("Date").unwrap_or_else(SystemTime::now)).unwrap_or_default()
    };
    let asked =
        reply.header("Retry-After").and_then(seconds).or_else(|| date("Retry-After").map(until));
    if asked.is_some() || reply.status() != 429 {
        return asked;
    }
    // The drafts of `RateLimit` have `"name";r=0;t=5, ...`, and before that `remaining=0, reset=5`.
    let quotas = reply.header("RateLimit").unwrap_or_default().split(',');
    let resets = quotas.filter_map(|quota| {
        let field = |name| quota.split(';').find_map(|field| field.trim().strip_prefix(name));
        let is_spent = field("r=").is_none_or(|remaining| remaining == "0");
        field("t=").or(field("reset=")).and_then(seconds).filter(|_| is_spent)
    });
    resets.max().or_else(|| seconds(reply.header("RateLimit-Reset")?))
}

/// Counts the failures of one request.
pub(super) struct Retries<'a> {
    allowed: u32,
    made: u32,
    context: &'a Context,
}

impl<'a> Retries<'a> {
    pub(super) fn new(allowed: u32, context: &'a Context) -> Self {
        Self { allowed, made: 0, context }
    }

    /// Waits until the request may be made again, or gives the error that ends it.
    pub(super) fn pause(&mut self, failure: Failure) -> Result<()> {
        let (error, asked) = match failure {
            Failure::Passing(error, asked) => (error, asked),
            Failure::Final(error) => return Err(error),
        };
        let remark = |remark: String| Err(extended(&error, &format!(" ({remark})")));
        match asked {
            Some(asked) if asked > MAX_ASKED_PAUSE => {
                return remark(format!("it asks for a pause of {} seconds", asked.as_secs()));
            }
            _ if self.allowed == 0 => return Err(error),
            _ if self.made == self.allowed => {
                return remark(format!("tried {} times", u64::from(self.made) + 1));
            }
            _ => {}
        }
        let end =
            Instant::now() + asked.unwrap_or(MAX_PAUSE.min(FIRST_PAUSE * (1 << self.made.min(10))));
        self.made += 1;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.context.check_interrupt()?;
            std::thread::sleep(left.min(POLL));
        }
        Ok(())
    }

    /// A transfer that gets further each time is no failure.
    pub(super) fn reset(&mut self) {
        self.made = 0;
    }
}
