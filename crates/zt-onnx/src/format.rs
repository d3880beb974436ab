//! The format as a whole.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use crate::model;

/// The ONNX model format. It is read, not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Onnx;

impl Onnx {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Onnx {
    fn name(&self) -> &'static str {
        "onnx"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["onnx"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        model::sniff(head, source.size())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        model::read(source, context)
    }
}
