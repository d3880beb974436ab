//! The trait that every file format implements.

use std::path::Path;
use std::sync::Arc;

use crate::error::contain_panic;
use crate::origin::Origin;
use crate::save::save_with;
use crate::sink::{Memory, Sink};
use crate::{Archive, Context, Error, Result, Source};

/// How well a file's content matches a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Confidence {
    /// It is not of this format.
    No,
    /// It could be, if the extension says so too: the format has no signature.
    IfNamed,
    /// It has a signature that is short, or that other formats share.
    Likely,
    /// It has this format's own signature.
    Certain,
}

impl Confidence {
    /// This confidence if `matches`, else [`Confidence::No`].
    #[must_use]
    pub fn when(self, matches: bool) -> Self {
        if matches { self } else { Self::No }
    }
}

/// A file format. A value of the type carries the options for reading and writing it.
///
/// Users call [`open`](Self::open), [`encode`](Self::encode) and [`save`](Self::save). A format
/// leaves those as they are and implements the other methods.
pub trait Format: Send + Sync {
    /// The format's name, in lower case.
    fn name(&self) -> &'static str;

    /// Its file extensions, in lower case and without the leading dot, the usual one first.
    fn extensions(&self) -> &'static [&'static str];

    /// Judges a file by `head`, its first 4 KiB or all of it if shorter. Every format is asked
    /// about every file, so `source` is to be read only once `head` has given reason to.
    fn sniff(&self, head: &[u8], source: &Source) -> Confidence;

    /// Reads the headers and lists the entries.
    ///
    /// # Errors
    /// If the file as a whole cannot be read. One bad entry is an
    /// [`Entry::unreadable`](crate::Entry::unreadable) instead.
    fn parse(&self, source: &Source, context: &Context) -> Result<Archive>;

    /// Whether the format implements [`write`](Self::write).
    fn can_write(&self) -> bool {
        false
    }

    /// Writes `archive`, one entry at a time. A format of one array takes the
    /// [`primary`](Archive::primary) entry.
    ///
    /// # Errors
    /// If the format cannot hold the data exactly as given, or reading or writing fails.
    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        let _ = (archive, sink, context);
        Err(Error::unsupported(format!("{} files can be read but not written", self.name())))
    }

    /// Opens `source` as this format, reading headers only.
    ///
    /// # Errors
    /// If it is not a readable file of this format.
    fn open(&self, source: &Source, context: &Context) -> Result<Archive> {
        let context = context.for_file(source.size());
        let origin = Origin { path: source.name().map(Into::into), format: self.name(), context };
        let parse = || {
            let archive = self.parse(source, &origin.context)?;
            origin.context.limits().check_entries(archive.entries().len() as u64)?;
            Ok(archive)
        };
        let mut archive = contain_panic(parse).map_err(|error| origin.locate(error))?;
        archive.bind(Arc::new(origin));
        Ok(archive)
    }

    /// Encodes `archive` in memory.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    fn encode(&self, archive: &Archive, context: &Context) -> Result<Vec<u8>> {
        archive.check_total_bytes()?;
        let mut memory = Memory::default();
        let mut sink = Sink::new(&mut memory);
        contain_panic(|| self.write(archive, &mut sink.watched(context), context))?;
        Ok(memory.into_bytes())
    }

    /// Saves `archive` at `path`, which is replaced only once the new file is complete.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    fn save(&self, archive: &Archive, path: &Path, context: &Context) -> Result<()> {
        archive.check_total_bytes()?;
        save_with(path, |sink| self.write(archive, &mut sink.watched(context), context))
    }
}
