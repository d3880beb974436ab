//! Gives entries their limits and threads outside of opening one file.

use std::path::Path;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, ReadAt, Result, Source};

/// `archive` as if it had been opened as `format`, from a file of `size` bytes at `path`. The
/// limits on decoding grow with that size.
///
/// # Errors
/// If it has too many entries.
pub fn bind(
    archive: Archive,
    format: &'static str,
    path: Option<&Path>,
    size: u64,
    context: &Context,
) -> Result<Archive> {
    let mut source = Source::from_reader(Size(size));
    if let Some(path) = path {
        source = source.with_name(path);
    }
    Listed { archive, format }.open(&source, context)
}

struct Size(u64);

impl ReadAt for Size {
    fn size(&self) -> u64 {
        self.0
    }

    fn read_at(&self, _: u64, _: &mut [u8]) -> Result<()> {
        Err(Error::invalid("this source has a size, but no bytes"))
    }
}

struct Listed {
    archive: Archive,
    format: &'static str,
}

impl Format for Listed {
    fn name(&self) -> &'static str {
        self.format
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, _: &Source, _: &Context) -> Result<Archive> {
        Ok(self.archive.clone())
    }
}
