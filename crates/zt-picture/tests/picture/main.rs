//! Transforms and salvage on pictures that are made in memory.

#![allow(clippy::unwrap_used)]

mod geometry;
mod pictures;
mod samples;
mod transformed;
