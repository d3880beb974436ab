//! The [`Format`] itself.

use std::io::Write;

use zt_core::codec::{Confidence, Layout, Sink};
use zt_core::{Archive, Context, Entry, ErrorKind, Format, Result, Source};

use crate::header::{Header, MAGIC};

const FIRST: &str = "data";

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
        if header.holds_objects() {
            return header.list_objects(None, source, context);
        }
        let mut archive = Archive::from(header.entry(FIRST, Layout::new(source.clone()))?);
        add_further_arrays(&mut archive, source, header.end()?, context)?;
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let entry = archive.primary()?;
        sink.write_all(&Header::encode(entry.dtype()?, &entry.exact_shape()?)?)?;
        entry.write_to(sink)
    }
}

/// `np.save` can write several arrays to one open file. `np.load` of its path gives the first.
fn add_further_arrays(
    archive: &mut Archive,
    source: &Source,
    mut offset: u64,
    context: &Context,
) -> Result<()> {
    while source.array(offset).is_ok_and(|next| next == *MAGIC) {
        let count = archive.entries().len();
        context.limits().check_entries(count as u64 + 1)?;
        let (name, rest) =
            (format!("{FIRST}.{count}"), source.slice(offset, source.size() - offset)?);
        let found = Header::read(rest.reader(), context)
            .and_then(|header| Ok((header.entry(&name, Layout::new(rest))?, header.end()?)));
        match found {
            Ok((entry, len)) => {
                archive.push(entry)?;
                offset += len;
            }
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(error) => {
                archive.push(Entry::unreadable(&name, error))?;
                break;
            }
        }
    }
    if let count @ 2.. = archive.entries().len() {
        archive.set_primary(FIRST);
        archive
            .add_remark(format!("the file holds {count} arrays; with no name, the first is read"));
    }
    if let spare @ 1.. = source.size().saturating_sub(offset) {
        archive.add_remark(format!("{spare} bytes follow the array and are not read"));
    }
    Ok(())
}
