//! GIF, still and animated.

mod blocks;
mod canvas;
mod lzw;
mod palette;
mod quantize;
mod screen;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Entry, Format, Result, Source};
use zt_picture::{Conversion, Request};

use self::canvas::Canvas;
use self::screen::Screen;
use zt_picture::{Color, Transform};
use zt_picture::{Model, Picture};

/// GIF. Frames are composited as Pillow does: they have alpha if the first has a transparent
/// colour, and are grey if no palette holds anything but its own indices.
///
/// Opening walks the whole file, since nothing else tells how many frames it has.
///
/// It writes `uint8` grey, palette indices, RGB and RGBA exactly or not at all: a frame holds 256
/// colours, of which RGBA keeps one for the fully transparent pixels. A
/// [`quality`](Self::quality) allows any others to be approximated.
#[derive(Clone, Debug, Default)]
pub struct Gif {
    transform: Transform,
    quality: Option<u8>,
    fps: Option<f64>,
}

impl Gif {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Allows a frame that GIF cannot hold to be written with the nearest of 256 colours, and with
    /// each pixel wholly opaque or wholly transparent. From 1 to 100, it sets how many of the pixels
    /// those colours are chosen by. A frame that fits stays exact.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// Writes frames at this rate, whatever the entry's `delays` or `fps` say.
    #[must_use]
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }
}

impl Format for Gif {
    fn name(&self) -> &'static str {
        "gif"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["gif"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(blocks::has_signature(head))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let Request { color, frame, .. } = Request::of(self.transform);
        let wants_indices = color == Some(Color::Index);
        let mut screen = Screen::read(source, frame == Some(0), context)?;
        // The first frame has indices even if later ones have other palettes.
        if wants_indices && frame == Some(0) {
            screen.frames.truncate(1);
        }
        let model = match screen.shared_palette() {
            Some(_) if screen.is_gray() && !wants_indices => Model::Gray,
            Some(colors) => Model::Palette(colors.into()),
            None if screen.has_alpha() => Model::Rgba,
            None => Model::Rgb,
        };
        let picture = Picture::new(screen.height, screen.width, DType::U8, model);
        let entry = match picture.model.channels() {
            1 => entry::<1>(&picture, screen, self.transform, context),
            3 => entry::<3>(&picture, screen, self.transform, context),
            _ => entry::<4>(&picture, screen, self.transform, context),
        };
        Ok(entry?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive, self.quality, self.fps, sink, context)
    }
}

fn entry<const N: usize>(
    picture: &Picture,
    screen: Screen,
    transform: Transform,
    context: &Context,
) -> Result<Entry> {
    let has_lost_frame = screen.has_lost_frame;
    let screen = Arc::new(screen);
    if screen.frames.len() == 1 && !has_lost_frame {
        let (streamed, in_order) = (screen.clone(), !screen.frames[0].is_interlaced);
        return Conversion::new(picture, transform)?.streamed_still(
            move |pixels, intact, _| canvas::draw::<N>(&screen, 0, pixels, intact),
            in_order,
            move |put, context| canvas::stream::<N>(&streamed, put, context),
        );
    }
    let delays = screen.frames.iter().map(|frame| f64::from(frame.centiseconds) / 100.0).collect();
    let start = move |context: &Context| Canvas::<N>::new(screen.clone(), context);
    if has_lost_frame {
        return picture.cut_animation(transform, delays, None, context, start);
    }
    picture.animation(transform, delays, start)
}
