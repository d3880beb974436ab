//! OpenEXR: scan lines and tiles, in one part or several, with the samples as they are stored.
//!
//! ```no_run
//! use zt_core::{Context, Format, Source};
//!
//! let archive = zt_exr::Exr::new().open(&Source::open("render.exr")?, &Context::new())?;
//! let (color, depth) = (archive.entry("image")?.read()?, archive.entry("Z")?.read()?);
//! # Ok::<(), zt_core::Error>(())
//! ```

mod blocks;
mod file;
mod layers;

use std::sync::Arc;

use exr::meta::attribute::IntegerBounds;
pub use zt_core;
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Format, Result, Source};
pub use zt_picture::{Color, Filter, Transform};
use zt_picture::{Model, Picture};

use crate::blocks::Blocks;
use crate::file::File;
use crate::layers::Layer;

/// OpenEXR. R, G, B and A in that order, or a lone channel, are `image`; each other channel or
/// layer is an entry under its name.
#[derive(Clone, Debug, Default)]
pub struct Exr {
    transform: Transform,
}

impl Exr {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }

    fn entry(&self, file: &Arc<File>, part: usize, layer: Layer) -> Result<Entry> {
        let header = &file.meta.headers[part];
        let (size, model) = (header.layer_size, Model::of_channels(layer.channels.len()));
        let picture = Picture::new(size.height(), size.width(), layer.dtype, model);
        let shared = file.clone();
        let entry = picture.still_by_rows(self.transform, move |pixels, intact, context| {
            Blocks::new(&shared, part).decode(&layer.channels, pixels, intact, context)
        })?;
        let mut attributes = entry.attributes().clone();
        attributes.insert("compression", file::compression_name(header.compression));
        let (data, display) = (header.data_window(), header.shared_attributes.display_window);
        if data != display {
            attributes.insert("data_window", rectangle(data));
            attributes.insert("display_window", rectangle(display));
        }
        Ok(entry.with_attributes(attributes))
    }
}

/// Top, left, height and width, as a crop is given.
fn rectangle(bounds: IntegerBounds) -> Vec<i64> {
    let IntegerBounds { position, size } = bounds;
    vec![position.y().into(), position.x().into(), size.height() as i64, size.width() as i64]
}

impl Format for Exr {
    fn name(&self) -> &'static str {
        "exr"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["exr"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(&exr::meta::magic_number::BYTES))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let file = Arc::new(File::read(source, context)?);
        let mut archive = Archive::new();
        for (part, header) in file.meta.headers.iter().enumerate() {
            context
                .limits()
                .check_entries((archive.entries().len() + header.channels.list.len()) as u64)?;
            let support = file.check_part(part);
            for layer in layers::of_part(header, part) {
                // A channel may be called `image`, and a part may share a layer's name.
                let mut name = layer.name.clone();
                if archive.entry(&name).is_ok() {
                    name = format!("{name}.{}", archive.entries().len());
                }
                let entry = support.clone().and_then(|()| self.entry(&file, part, layer));
                archive.push(match entry {
                    Ok(entry) => entry.with_name(&name),
                    // An option may suit the main picture and not a layer of another size.
                    Err(error) => Entry::unreadable(&name, error),
                })?;
            }
        }
        if archive.entry("image").is_ok() {
            archive.set_primary("image");
        }
        archive.add_check(move |context| {
            let mut parts =
                (0..file.meta.headers.len()).filter(|&part| file.check_part(part).is_ok());
            parts.try_for_each(|part| Blocks::new(&file, part).check_smaller_levels(context))
        });
        Ok(archive)
    }
}
