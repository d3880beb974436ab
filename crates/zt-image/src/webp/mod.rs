//! WebP: the container and compositing are here, and libwebp codes the frames.

mod canvas;
mod container;
#[allow(unsafe_code)]
mod libwebp;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Entry, Format, Result, Source};

use self::canvas::Canvas;
use self::container::Container;
use zt_picture::Transform;
use zt_picture::{Model, Picture};

/// WebP: lossy, lossless and animated, as RGB or RGBA.
///
/// It writes `uint8`, by default without loss, even of the colour under transparent pixels. The
/// format has no grey, so one or two channels read back as RGB or RGBA.
#[derive(Clone, Debug, Default)]
pub struct Webp {
    transform: Transform,
    quality: Option<u8>,
}

impl Webp {
    /// Reads pixels as they are stored, and writes without loss.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Writes with loss, at a quality from 1 to 100. Alpha stays exact.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    fn entry(&self, container: Container) -> Result<Entry> {
        let model = if container.has_alpha { Model::Rgba } else { Model::Rgb };
        let mut picture = Picture::new(container.height, container.width, DType::U8, model);
        picture.orientation = container.orientation;
        let delays: Vec<f64> =
            container.frames.iter().map(|frame| f64::from(frame.milliseconds) / 1000.0).collect();
        if !container.frames.iter().all(|frame| container.is_replaced_by(frame)) {
            let container = Arc::new(container);
            let start = move |context: &Context| Canvas::new(container.clone(), context);
            return picture.animation(self.transform, delays, start);
        }
        let entry = picture.frames(self.transform, delays.len(), move |number, pixels, _| {
            container.frames[number].decode(container.has_alpha, pixels)
        })?;
        Ok(zt_picture::with_delays(entry, delays))
    }
}

impl Format for Webp {
    fn name(&self) -> &'static str {
        "webp"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["webp"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(container::has_signature(head))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        Ok(self.entry(Container::read(source, context)?)?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, self.quality, sink)
    }
}
