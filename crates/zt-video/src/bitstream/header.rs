//! What parsing tells of one packet, in any codec.

use zt_core::Error;

/// Whether decoding can start at a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    No,
    /// It needs no other picture, but nothing says that later ones need none from before it.
    FirstOnly,
    /// Yes, except for leading frames: those that follow it but are shown before it.
    Open,
    Closed,
    /// The codec's headers are not parsed here, so the container's word must do.
    Unknown,
}

pub(crate) type ShowOrder = (u64, i64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// Whether the packet makes a frame.
    pub(crate) shows: bool,
    pub(crate) access: Access,
    /// Whether no other packet depends on it.
    pub(crate) is_disposable: bool,
    /// If the packet ends with a frame that no other depends on, the bytes before that frame.
    pub(crate) shared_len: Option<usize>,
    /// Whether a reference frame is missing between the last packet parsed and this one.
    pub(crate) follows_gap: bool,
    /// Sorts the packets of one parser into the order in which they are shown: how often
    /// the count has started again, and the count.
    pub(crate) order: ShowOrder,
}

impl Header {
    pub(super) const HIDDEN: Self = Self {
        shows: false,
        access: Access::No,
        is_disposable: false,
        shared_len: None,
        follows_gap: false,
        order: (0, 0),
    };
}

/// How much of a packet is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Head,
    Whole,
}

pub(super) fn no_picture() -> Error {
    Error::damaged("a packet holds no picture")
}
