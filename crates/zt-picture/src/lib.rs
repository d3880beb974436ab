//! What every format that holds pictures shares.
//!
//! A format describes what it stores as a [`Picture`], which makes the entry and applies the
//! user's [`Transform`]. One with a decoder of its own uses a [`Conversion`] on each frame.

mod animation;
mod frames;
mod picture;
mod transform;

pub use animation::{Player, with_delays};
pub use frames::Stack;
pub use picture::{Model, Orientation, Picture};
pub use transform::{Color, Conversion, Request, Transform};
