//! The [`Format`] itself.

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Entry, Format, Result, Source};
use zt_npy::Header;

use crate::read;

/// NumPy's zip file of named arrays. Stored members are written aligned to 64 bytes, so that they
/// map without a copy.
#[derive(Clone, Debug, Default)]
pub struct Npz {
    compress: bool,
}

impl Npz {
    /// The format with its default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether members are deflated, as by `np.savez_compressed`. Off by default.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress }
    }
}

impl Format for Npz {
    fn name(&self) -> &'static str {
        "npz"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["npz"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Likely.when(zt_zip::is_zip(head))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::list(source, context)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        let describe = |entry: &Entry| {
            let (dtype, shape) = (entry.dtype()?, entry.exact_shape()?);
            let header =
                Header::encode(dtype, &shape).map_err(|error| error.with_entry(entry.name()))?;
            Ok((header.len() as u64 + dtype.byte_len(&shape)? as u64, header))
        };
        // Whatever NumPy cannot hold is found before anything is written.
        let headers = archive.entries().iter().map(describe).collect::<Result<Vec<_>>>()?;
        let mut zip = zt_zip::Writer::new(sink, self.compress, context);
        for (entry, (size, header)) in archive.entries().iter().zip(headers) {
            zip.add(format!("{}.npy", entry.name()), size, &|member| {
                member.write_all(&header)?;
                entry.write_to(member)
            })?;
        }
        zip.finish()
    }
}
