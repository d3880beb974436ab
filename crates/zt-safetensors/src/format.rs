//! The format of a single file.

use std::path::Path;

use zt_core::codec::{Confidence, Sink, save_with};
use zt_core::{Archive, Context, Error, Format, Result, Source};

use crate::{header, read, shards, write};

/// One safetensors file.
///
/// Its metadata holds only strings. So on writing, any other attribute becomes JSON text, and an
/// entry's attributes are kept under `<entry>.<attribute>`.
#[derive(Clone, Debug, Default)]
pub struct Safetensors {
    max_shard_bytes: Option<u64>,
}

impl Safetensors {
    /// The format with its default options.
    pub const fn new() -> Self {
        Self { max_shard_bytes: None }
    }

    /// Makes [`save`](Format::save) write a model as transformers does, in shards of at most this
    /// many bytes of tensors. A larger tensor has a shard to itself.
    ///
    /// Saving `model.safetensors` writes `model-00001-of-0000N.safetensors` and so on, and
    /// `model.safetensors.index.json`; or just `model.safetensors`, if one shard holds everything.
    /// Saving under the index's name always writes the index. Every file's metadata gets
    /// `format: pt`, unless the archive has a `format`.
    ///
    /// An old model of that name stays whole unless the save succeeds, and is then removed.
    #[must_use]
    pub const fn max_shard_bytes(self, bytes: u64) -> Self {
        Self { max_shard_bytes: Some(bytes) }
    }
}

impl Format for Safetensors {
    fn name(&self) -> &'static str {
        "safetensors"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["safetensors"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        header::sniff(head)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::parse(source, context)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let Some(max_bytes) = self.max_shard_bytes else { return write::write(archive, sink) };
        match &shards::split(archive, max_bytes)?.0[..] {
            [only] => write::write(only, sink),
            several => Err(Error::invalid(format!(
                "the model takes {} shards, which are separate files; save it to a path",
                several.len()
            ))),
        }
    }

    fn save(&self, archive: &Archive, path: &Path, context: &Context) -> Result<()> {
        archive.check_total_bytes()?;
        match self.max_shard_bytes {
            Some(max_bytes) => shards::save(archive, path, max_bytes, context),
            None => save_with(path, |sink| write::write(archive, &mut sink.watched(context))),
        }
    }
}
