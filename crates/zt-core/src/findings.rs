//! What reads find wrong with a file that they can still read.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::Error;

/// A file that is damaged all over would otherwise fill memory with messages.
const MAX_FINDINGS: usize = 64;

const MORE_DAMAGE: &str = "further parts are damaged, too many to list";

/// Damage that a read went on past: the file stops short of its end, or
/// [salvage](crate::Context::with_salvage) left out or made up some of its values. It prints as
/// one whole line.
#[derive(Clone, Debug)]
pub struct Warning(Error);

impl Warning {
    /// The damage in words, and which rows, samples or frames are missing or not real.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The file concerned, if it has a name.
    pub fn path(&self) -> Option<&Path> {
        self.0.path()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// For a caller that accepts no damage. The kind is [`Damaged`](crate::ErrorKind::Damaged).
impl From<Warning> for Error {
    fn from(warning: Warning) -> Self {
        warning.0
    }
}

/// The findings of one open file, shared by its entries and threads.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) damage: Messages,
    pub(crate) remarks: Messages,
}

impl Findings {
    pub(crate) fn warnings(&self, locate: impl Fn(Error) -> Error) -> Vec<Warning> {
        let mut messages = self.damage.list();
        if messages.len() == MAX_FINDINGS {
            messages[MAX_FINDINGS - 1] = MORE_DAMAGE.to_owned();
        }
        messages.into_iter().map(|message| Warning(locate(Error::damaged(message)))).collect()
    }
}

/// A bounded set of messages, sorted so that their order does not depend on threads.
#[derive(Default)]
pub(crate) struct Messages {
    /// Spares reads of a sound file the lock, which a forked child might find taken.
    has_any: AtomicBool,
    sorted: Mutex<Vec<String>>,
}

impl Messages {
    pub(crate) fn add(&self, message: String) {
        let mut sorted = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(position) = sorted.binary_search(&message) {
            sorted.insert(position, message);
            sorted.truncate(MAX_FINDINGS);
        }
        self.has_any.store(true, Ordering::Release);
    }

    pub(crate) fn list(&self) -> Vec<String> {
        if !self.has_any.load(Ordering::Acquire) {
            return Vec::new();
        }
        self.sorted.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
