//! What the axes of an array mean.

/// The meaning of one axis of an [`Entry`](crate::Entry), from [`axes`](crate::Entry::axes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// The pictures of a movie, an animation or a stack of pages.
    Frame,
    /// The samples of a sound, in time.
    Sample,
    /// The rows of a picture, top to bottom.
    Height,
    /// The columns of a picture, left to right.
    Width,
    /// The channels of a pixel or of a sound.
    Channel,
}

impl Axis {
    /// The stable name in lower case, as JSON output and Python show it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Frame => "frame",
            Self::Sample => "sample",
            Self::Height => "height",
            Self::Width => "width",
            Self::Channel => "channel",
        }
    }
}
