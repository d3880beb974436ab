//! The exit status.

/// How a command ended, short of an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Fine = 0,
    Failed = 1,
    WrongUsage = 2,
}
