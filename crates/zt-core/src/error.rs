//! The one error type.

use std::fmt;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of every fallible zt call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system or the network failed.
    Io,
    /// No registered format recognises the content.
    UnknownFormat,
    /// The file breaks the rules of its format: it is cut short, corrupt or malformed.
    Damaged,
    /// The file or array may be valid, but zt, this build or the target format cannot handle it.
    Unsupported,
    /// One of the caller's [`Limits`](crate::Limits) or the machine's memory would be exceeded.
    LimitExceeded,
    /// The caller named an entry that is not there, or named none where there are several.
    NoSuchEntry,
    /// The caller's index lies outside the array.
    OutOfRange,
    /// The caller's argument makes no sense, or none for this file.
    InvalidArgument,
    /// The caller's interrupt check asked to stop.
    Interrupted,
}

impl ErrorKind {
    /// The kind's stable name in `snake_case`, as JSON output and Python show it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Io => "io",
            Self::UnknownFormat => "unknown_format",
            Self::Damaged => "damaged",
            Self::Unsupported => "unsupported",
            Self::LimitExceeded => "limit_exceeded",
            Self::NoSuchEntry => "no_such_entry",
            Self::OutOfRange => "out_of_range",
            Self::InvalidArgument => "invalid_argument",
            Self::Interrupted => "interrupted",
        }
    }
}

/// A failure, with the file, format and entry that it concerns. It prints as one whole line.
///
/// So does `{:?}`, by which `main` and `unwrap` report it. `{:#?}` shows its fields.
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    format: Option<&'static str>,
    entry: Option<String>,
    is_panic: bool,
    #[source]
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of any kind. The message gives the cause and, if there is one, the way out.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            path: None,
            format: None,
            entry: None,
            is_panic: false,
            cause: None,
        }))
    }

    /// An error of kind [`ErrorKind::Damaged`].
    pub fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    /// An error of kind [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// An error of kind [`ErrorKind::InvalidArgument`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Classifies the failure of a codec that reads through [`std::io`]: errors of the source
    /// keep their kind, and whatever the codec made up itself is damage.
    pub fn from_codec(error: io::Error) -> Self {
        let from_source = error.raw_os_error().is_some()
            || error.kind() == io::ErrorKind::OutOfMemory
            || error.get_ref().is_some_and(|inner| inner.is::<Self>());
        if from_source { error.into() } else { Self::damaged(&error).with_cause(error) }
    }

    /// Attaches the underlying error, for [`std::error::Error::source`].
    #[must_use]
    pub fn with_cause(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.cause = Some(Arc::new(cause));
        self
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.0.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the entry, unless one is named already.
    #[must_use]
    pub fn with_entry(mut self, name: &str) -> Self {
        self.0.entry.get_or_insert_with(|| name.to_owned());
        self
    }

    pub(crate) fn located(mut self, path: Option<&Path>, format: Option<&'static str>) -> Self {
        self.0.format = self.0.format.or(format);
        match path {
            Some(path) => self.with_path(path),
            None => self,
        }
    }

    /// Adds to the end of the message, unless it says so already.
    pub(crate) fn with_advice(mut self, advice: &str) -> Self {
        if !self.0.message.contains(advice) {
            self.0.message = format!("{}; {advice}", self.0.message);
        }
        self
    }

    /// Whether a codec panicked. That is a bug in zt or in the codec, whatever the file holds, so
    /// salvage never passes over it. The kind is [`ErrorKind::Damaged`], as bad input is what
    /// usually brings one out.
    pub fn is_panic(&self) -> bool {
        self.0.is_panic
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in words, without the file and the entry.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file concerned, if it has a name.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The name of the format that was being read.
    pub fn format(&self) -> Option<&'static str> {
        self.0.format
    }

    /// The name of the entry concerned.
    pub fn entry(&self) -> Option<&str> {
        self.0.entry.as_deref()
    }

    /// The operating system's error, if that is the cause.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.cause.as_deref()?.downcast_ref()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() { fmt::Debug::fmt(&self.0, f) } else { fmt::Display::fmt(&self.0, f) }
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(entry) = &self.entry {
            write!(f, "entry {entry:?}: ")?;
        }
        match (self.kind, self.format) {
            (ErrorKind::Damaged, Some(format)) if !self.is_panic => {
                write!(f, "damaged {format}: {}", self.message)
            }
            _ => f.write_str(&self.message),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged("the file is cut short").with_cause(error)
            }
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                Self::new(ErrorKind::LimitExceeded, &error).with_cause(error)
            }
            Err(error) => Self::new(ErrorKind::Io, &error).with_cause(error),
        }
    }
}

/// Lets an error pass through [`std::io`] traits; converting back restores it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        io::Error::new(error.io_error().map_or(io::ErrorKind::Other, io::Error::kind), error)
    }
}

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

/// Runs a codec, so that a panic in it fails one file and not the caller's process.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text =
            text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        let mut error = Error::damaged(format!("a codec panicked, which is a bug: {text}"));
        error.0.is_panic = true;
        Err(error)
    })
}
