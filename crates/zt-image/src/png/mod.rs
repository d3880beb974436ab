//! PNG.

/// PNG.
#[derive(Clone, Debug, Default)]
pub struct Png;
