//! Sharded models, as transformers wrote them before safetensors.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use crate::format::Torch;

/// A model split over several PyTorch files, opened by its `pytorch_model.bin.index.json`.
///
/// The shards must lie in the index's folder, and are mapped if it is. The tensors of a missing
/// shard are listed as unreadable.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TorchIndex;

impl TorchIndex {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for TorchIndex {
    fn name(&self) -> &'static str {
        "torch-index"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["bin.index.json"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        zt_shards::sniff_index(head, "bin")
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        zt_shards::read_index(source, &Torch, context)
    }
}
