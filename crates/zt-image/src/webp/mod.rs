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
use zt_picture::{Missing, Model, Picture, Request, Transform};

/// WebP: lossy, lossless and animated, as RGB or RGBA.
///
/// It writes `uint8`, by default without loss, even of the colour under transparent pixels. The
/// format has no grey, so one or two channels read back as RGB or RGBA.
#[derive(Clone, Debug, Default)]
pub struct Webp {
    transform: Transform,
    quality: Option<u8>,
    fps: Option<f64>,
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

    /// Writes frames at this rate, whatever the entry's `delays` or `fps` say.
    #[must_use]
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }

    fn entry(&self, container: Container, context: &Context) -> Result<Entry> {
        let model = if container.has_alpha { Model::Rgba } else { Model::Rgb };
        let mut picture = Picture::new(container.height, container.width, DType::U8, model);
        picture.orientation = container.orientation;
        let delays: Vec<f64> =
            container.frames.iter().map(|frame| f64::from(frame.milliseconds) / 1000.0).collect();
        let are_whole = container.frames.iter().all(|frame| container.is_replaced_by(frame));
        if are_whole && delays.len() == 1 && container.cut.is_none() {
            return picture.still_by_rows(self.transform, move |pixels, intact, _| {
                container.frames[0].decode(container.has_alpha, pixels, intact)
            });
        }
        let container = Arc::new(container);
        let played = container.clone();
        let start = move |context: &Context| Canvas::new(played.clone(), context);
        if let Some(error) = container.cut.clone() {
            // The file states its length in bytes, which tells only that one frame at least is lost.
            let missing = Missing { stated: delays.len() + 1, error };
            return picture.cut_animation(self.transform, delays, Some(missing), context, start);
        }
        // Salvage needs the last good frame, and so the frames in order.
        if !are_whole || context.salvages() {
            return picture.animation(self.transform, delays, start);
        }
        let entry =
            picture.frames(self.transform, delays.len(), move |number, pixels, context| {
                let decoded =
                    container.frames[number].decode(container.has_alpha, pixels, &mut (0..0));
                decoded
                    .or_else(|error| context.salvage(error, format_args!("frame {number} is lost")))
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
        let container = Container::read(source, Request::of(self.transform).orient, context)?;
        Ok(self.entry(container, context)?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive, self.quality, self.fps, sink, context)
    }
}
