//! What every format that holds pictures shares.
//!
//! A format describes what it stores as a [`Picture`], which makes the entry and applies the
//! user's [`Transform`]. One with a decoder of its own uses a [`Conversion`] on each frame, and
//! can ask it which [`Region`] is needed at all.

mod animation;
mod convert;
mod frames;
mod huge;
mod picture;
mod region;
mod still;
mod transform;
mod transformed;

pub use animation::{Missing, Player, with_delays};
pub use convert::Conversion;
pub use frames::{Stack, chosen_frame};
pub use huge::PutRows;
pub use picture::{Model, Orientation, Picture};
pub use region::Region;
pub use transform::{Color, Filter, Float, Request, Transform};
pub use transformed::transformed;
