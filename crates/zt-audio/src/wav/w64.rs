//! Sony's Wave64: the chunks of WAV, with GUIDs for names and sizes of 64 bits.

use zt_core::codec::Confidence;
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

use super::chunks;
use crate::chunk::Dialect;
use crate::options::sampled_format;
use crate::tags::Tags;

const SIGNATURE: &[u8; 16] = b"riff\x2e\x91\xcf\x11\xa5\xd6\x28\xdb\x04\xc1\0\0";

/// The signature, the size and the GUID of the form.
const FILE_HEADER_LEN: u64 = 40;

const DIALECT: Dialect = Dialect {
    name_len: 16,
    size_len: 8,
    order: ByteOrder::Little,
    alignment: 8,
    counts_header: true,
};

sampled_format! {
    /// Wave64 files, with the codecs of [`Wav`](crate::Wav).
    W64
}

impl Format for W64 {
    fn name(&self) -> &'static str {
        "w64"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["w64"]
    }

    fn sniff(&self, head: &[u8], _source: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(SIGNATURE))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        if source.array(0)? != *SIGNATURE {
            return Err(Error::damaged("it does not start with Wave64's GUID"));
        }
        let tags = &mut Tags::default();
        chunks::read(source, DIALECT, FILE_HEADER_LEN, tags, self.sampling, context).map(Into::into)
    }
}
