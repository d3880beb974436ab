//! What every decoder does, and what it gives.

use zt_core::{Context, Result};

use crate::planes::Planes;

/// Decodes a frame into 8-bit RGB.
pub(crate) type DecodeRgb<'a> = Box<dyn Fn(&mut [u8], &Context) -> Result<()> + 'a>;

pub(crate) enum Pixels<'a> {
    Planes(Planes<'a>),
    /// A frame that needs no other, and so is decoded only now, straight into the output.
    #[cfg_attr(not(feature = "mjpeg"), allow(dead_code))]
    Coded(DecodeRgb<'a>),
}

/// A frame that has not been converted yet.
pub(crate) trait Raster: Send {
    /// The width and height.
    fn size(&self) -> (usize, usize);

    fn pixels(&self) -> Result<Pixels<'_>>;

    /// Whether its pixels are [`Pixels::Coded`].
    fn is_coded(&self) -> bool {
        false
    }
}

/// The fault of a frame that the decoder left out or made up any of.
pub(super) const PARTLY_DECODED: &str = "part of a frame cannot be decoded";

pub(crate) struct Decoded {
    /// The number that its packet was sent with.
    pub(crate) packet: usize,
    pub(crate) raster: Box<dyn Raster>,
    /// What is wrong with it.
    pub(crate) fault: Option<&'static str>,
}

/// Turns packets into frames, which may come out in any order.
pub(crate) trait Backend: Send {
    /// Forgets all packets, so that a keyframe can follow. It comes before the first packet too.
    fn restart(&mut self) -> Result<()>;

    /// Decodes a packet, which the container may call a keyframe. Every frame must have been
    /// received first.
    fn send(&mut self, packet: usize, bytes: &[u8], is_key: bool) -> Result<()>;

    /// Releases the frames held back for reordering. Only a restart may follow.
    fn drain(&mut self) -> Result<()> {
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Decoded>>;
}
