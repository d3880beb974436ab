//! The format as a whole.

use std::path::Path;
use std::sync::OnceLock;

use zt_core::codec::{Confidence, Sink, save_with};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_paths::zarr::ROOT_FILES;

use crate::{tree, write};

const NAME: &str = "zarr";

/// A Zarr store. It is saved as a folder, or as a zip file if it is encoded or its name ends in
/// `.zip`.
#[derive(Clone, Debug, Default)]
pub struct Zarr {
    chunks: Option<Vec<usize>>,
}

impl Zarr {
    /// The format, which writes chunks of about 2 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// The shape of a chunk, for each array that is written with as many axes.
    #[must_use]
    pub fn chunks(self, shape: &[usize]) -> Self {
        Self { chunks: Some(shape.to_vec()) }
    }
}

impl Format for Zarr {
    fn name(&self) -> &'static str {
        NAME
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["zarr"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        const KEY: &[u8] = b"\"zarr_format\"";
        let name = source.name().and_then(Path::file_name);
        if !head.trim_ascii_start().starts_with(b"{") {
            Confidence::No
        } else if name.is_some_and(|name| ROOT_FILES.iter().any(|known| name == *known)) {
            Confidence::Certain
        } else {
            Confidence::IfNamed.when(head.windows(KEY.len()).any(|bytes| bytes == KEY))
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        tree::list(source, context).map(|(archive, _)| archive)
    }

    /// Limits grow with the size of a file, which for a store is that of its chunks.
    fn open(&self, source: &Source, context: &Context) -> Result<Archive> {
        let opening = Opening(OnceLock::new());
        let opened = opening.open(source, context)?;
        match opening.0.into_inner() {
            Some((archive, size)) => zt_chunks::bind(archive, NAME, source.name(), size, context),
            None => Ok(opened),
        }
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::zip(archive, self.chunks.as_deref(), sink, context)
    }

    fn save(&self, archive: &Archive, path: &Path, context: &Context) -> Result<()> {
        archive.check_total_bytes()?;
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            return save_with(path, |sink| {
                self.write(archive, &mut sink.watched(context), context)
            });
        }
        write::folder(archive, self.chunks.as_deref(), path, context)
            .map_err(|error| error.with_path(path))
    }
}

/// Opens a store as any file, and keeps the listing and the size of one that outweighs that file.
struct Opening(OnceLock<(Archive, u64)>);

impl Format for Opening {
    fn name(&self) -> &'static str {
        NAME
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let (archive, size) = tree::list(source, context)?;
        if size > source.size() {
            self.0.get_or_init(|| (archive.clone(), size));
        }
        Ok(archive)
    }
}
