//! The format as a whole.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use crate::header::{Header, MAGIC};
use crate::{metadata, tensors};

/// The GGUF format of ggml and llama.cpp. It is read, not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Gguf;

impl Gguf {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Gguf {
    fn name(&self) -> &'static str {
        "gguf"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["gguf"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(&MAGIC))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut header = Header::start(source, context.limits())?;
        let (tensor_count, pair_count) = (header.u64()?, header.u64()?);
        let metadata = metadata::read(&mut header, pair_count)?;
        let alignment = metadata::alignment(&metadata)?;

        let mut archive = Archive::new();
        *archive.attributes_mut() = metadata;
        tensors::read(&mut header, tensor_count, alignment, source, &mut archive)?;
        Ok(archive)
    }
}
