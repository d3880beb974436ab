//! The [`Format`] itself.

use std::io::Write;

use zt_core::codec::{Confidence, Layout, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use crate::header::{Header, MAGIC};
use crate::write::encode_header;

/// NumPy's file of one array. It is written little-endian and in C order, in bounded memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Npy;

impl Npy {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Npy {
    fn name(&self) -> &'static str {
        "npy"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["npy"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(MAGIC))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let header = Header::read(source.reader(), context)?;
        let mut archive = Archive::from(header.entry("data", Layout::new(source.clone()))?);
        let spare = source.size().saturating_sub(header.end()?);
        if spare > 0 {
            archive.add_remark(format!("{spare} bytes follow the array and are not read"));
        }
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let entry = archive.primary()?;
        sink.write_all(&encode_header(entry.dtype()?, &entry.exact_shape()?)?)?;
        entry.write_to(sink)
    }
}
