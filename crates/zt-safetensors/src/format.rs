//! The format of a single file.

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use crate::{read, write};

/// The longest header that the reference library reads.
pub(crate) const LONGEST_HEADER: u64 = 100_000_000;

/// One safetensors file.
///
/// Its metadata holds only strings. So on writing, any other attribute becomes JSON text, and an
/// entry's attributes are kept under `<entry>.<attribute>`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Safetensors;

impl Safetensors {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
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
        let Some((len, json)) = head.split_first_chunk() else { return Confidence::No };
        let Some(members) = json.trim_ascii_start().strip_prefix(b"{") else {
            return Confidence::No;
        };
        // There is no signature, but the first bytes are a length and so can mimic any short one.
        let is_plausible = (2..=LONGEST_HEADER).contains(&u64::from_le_bytes(*len))
            && matches!(members.trim_ascii_start().first(), Some(b'"' | b'}'));
        if is_plausible { Confidence::Certain } else { Confidence::IfNamed }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::parse(source, context)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink)
    }
}
