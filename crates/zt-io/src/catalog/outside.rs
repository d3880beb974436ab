//! Formats that the caller brings.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

/// A format from outside, which knows nothing of our options, so they are applied to its entries.
#[derive(Clone)]
pub(crate) struct Outside {
    format: Arc<dyn Format>,
    #[cfg(feature = "_image")]
    transform: zt_picture::Transform,
}

impl Outside {
    pub(crate) fn new(format: impl Format + 'static) -> Self {
        Self {
            format: Arc::new(format),
            #[cfg(feature = "_image")]
            transform: zt_picture::Transform::new(),
        }
    }

    #[cfg(feature = "_image")]
    pub(super) fn transform(self, transform: zt_picture::Transform) -> Self {
        Self { transform, ..self }
    }
}

impl Format for Outside {
    fn name(&self) -> &'static str {
        self.format.name()
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.format.extensions()
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        self.format.sniff(head, source)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let archive = self.format.parse(source, context)?;
        #[cfg(feature = "_image")]
        if self.transform != zt_picture::Transform::new() {
            return transform_pictures(archive, self.transform);
        }
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        self.format.can_write()
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        self.format.write(archive, sink, context)
    }

    fn save(&self, archive: &Archive, path: &Path, context: &Context) -> Result<()> {
        self.format.save(archive, path, context)
    }
}

/// Where a format says which entries are pictures, the others, such as labels, stay as they are.
#[cfg(feature = "_image")]
fn transform_pictures(archive: Archive, transform: zt_picture::Transform) -> Result<Archive> {
    let is_picture = |entry: &zt_core::Entry| {
        entry.axes().is_some_and(|axes| axes.contains(&zt_core::Axis::Height))
    };
    let names_pictures = archive.entries().iter().any(is_picture);
    archive.map_entries(|entry| {
        if names_pictures && !is_picture(entry) {
            return Ok(entry.clone());
        }
        zt_picture::transformed(entry.clone(), transform)
    })
}

impl fmt::Debug for Outside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
