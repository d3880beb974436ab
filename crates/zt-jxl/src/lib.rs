//! JPEG XL (ISO/IEC 18181): stills and animations, as a bare codestream or in a container.
//!
//! ```no_run
//! use zt_core::{Context, Format, Source};
//!
//! let archive = zt_jxl::Jxl::new().open(&Source::open("photo.jxl")?, &Context::new())?;
//! let pixels = archive.primary()?.read()?;
//! # Ok::<(), zt_core::Error>(())
//! ```

mod header;
mod input;
mod runner;
mod stream;

use std::sync::Arc;

use jxl::api::{JxlSignature, check_signature};
pub use zt_core;
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Entry, Format, Result, Source};
use zt_picture::Request;
pub use zt_picture::{Color, Filter, Transform};

use crate::header::{Header, Layer};
use crate::stream::{Canvas, Stream};

/// JPEG XL. The colour channels and the first alpha are `image`; any further channel is an entry
/// named for its kind, such as `depth`.
#[derive(Clone, Debug, Default)]
pub struct Jxl {
    transform: Transform,
}

impl Jxl {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }

    fn entry(&self, source: &Source, header: &Header, layer: Layer) -> Result<Entry> {
        let (source, layer) = (source.clone(), Arc::new(layer));
        let shared = layer.clone();
        let start = move |context: &Context| Stream::start(&source, shared.clone(), context);
        let entry = match &header.delays {
            Some(delays) => {
                let play = move |context: &Context| Canvas::new(start(context)?, context);
                layer.picture.animation(self.transform, delays.clone(), play)?
            }
            None => layer.picture.still(self.transform, move |pixels, context| {
                start(context)?.draw(pixels, context)
            })?,
        };
        let mut attributes = entry.attributes().clone();
        if layer.is_premultiplied {
            attributes.insert("premultiplied", true);
        }
        Ok(entry.with_name(&layer.name).with_attributes(attributes))
    }
}

impl Format for Jxl {
    fn name(&self) -> &'static str {
        "jxl"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["jxl"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        match check_signature(head) {
            JxlSignature::Container => Confidence::Certain,
            // A bare codestream starts with only two fixed bytes.
            JxlSignature::Codestream => Confidence::Likely,
            _ => Confidence::No,
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let header = Header::read(source, context)?;
        let image = header.image(Request::of(self.transform).color.is_some());
        let mut archive = Archive::from(self.entry(source, &header, image)?);
        for layer in header.extra_layers() {
            archive.push(self.entry(source, &header, layer)?)?;
        }
        archive.set_primary("image");
        Ok(archive)
    }
}
