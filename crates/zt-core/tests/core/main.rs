//! Tests of the model, with formats and decoders made up for the purpose.

#![cfg(test)]

mod casts;
mod checksums;
mod findings;
mod formats;
mod limits;
mod saving;
mod selections;
mod sources;
mod streaming;
mod tensors;
