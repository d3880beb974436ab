//! The format and its options.

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use crate::container::{MAGIC_V0, MAGIC_V1, MAGIC_V2};
use crate::version::Version;
use crate::{read, write};

/// The `.zt` container. Its options concern only writing.
#[derive(Clone, Debug, Default)]
pub struct Ztensor {
    compress: bool,
    version: Version,
}

impl Ztensor {
    /// The format with its default options: version 2, uncompressed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to compress with zstd, which rules out reading without a copy. By default not.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// The version to write. By default [`Version::V2`].
    #[must_use]
    pub fn version(self, version: Version) -> Self {
        Self { version, ..self }
    }
}

impl Format for Ztensor {
    fn name(&self) -> &'static str {
        "zt"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["zt"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain
            .when([MAGIC_V0, MAGIC_V1, MAGIC_V2].iter().any(|magic| head.starts_with(magic)))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::parse(source, context)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(self.version, self.compress, archive, sink, context)
    }
}
