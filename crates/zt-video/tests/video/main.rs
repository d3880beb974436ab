//! Tests on the clips that tests/fixtures/make_video.py makes.

#![allow(clippy::unwrap_used)]

mod clips;
mod color;
mod containers;
mod damage;
mod options;
mod selection;
mod sound;
