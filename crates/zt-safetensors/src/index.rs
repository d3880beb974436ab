//! Sharded models: a JSON index that maps each tensor to the file that holds it.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use crate::format::Safetensors;

static SHARD: Safetensors = Safetensors::new();

/// A model split over several safetensors files, opened by its `.safetensors.index.json`.
///
/// The shards must lie in the index's folder, and are mapped if it is. The tensors of a missing
/// shard are listed as unreadable. The attributes are the metadata of the index and of the shards.
/// A [remote](Source::is_remote) shard is opened only when one of its tensors is used, and adds none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SafetensorsIndex;

impl SafetensorsIndex {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for SafetensorsIndex {
    fn name(&self) -> &'static str {
        "safetensors-index"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["safetensors.index.json"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        zt_shards::sniff_index(head, "safetensors")
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        zt_shards::read_index(source, &SHARD, context)
    }
}
