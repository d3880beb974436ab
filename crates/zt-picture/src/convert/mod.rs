//! Carries a transform out on decoded pixels.

mod bands;
mod color;
mod conversion;
mod depth;
mod finish;
mod fixed;
mod kernel;
mod lanes;
mod orient;
mod plan;
mod planes;
mod resize;
mod sample;
mod scratch;
mod shares;
mod view;
mod weigh;

pub(crate) use self::bands::Bands;
pub use self::conversion::Conversion;
