//! GIF, still and animated.

mod blocks;
mod canvas;
mod lzw;
mod palette;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Entry, Format, Result, Source};
use zt_picture::Request;

use self::blocks::Screen;
use self::canvas::Canvas;
use zt_picture::{Color, Transform};
use zt_picture::{Model, Picture};

/// GIF. Frames are composited as Pillow does: they have alpha if the first has a transparent
/// colour, and are grey if no palette holds anything but its own indices.
///
/// Opening walks the whole file, since nothing else tells how many frames it has.
///
/// It writes `uint8` grey, palette indices, RGB and RGBA exactly or not at all: a frame holds 256
/// colours, of which RGBA keeps one for the fully transparent pixels.
#[derive(Clone, Debug, Default)]
pub struct Gif {
    transform: Transform,
    first_frame: bool,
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

    /// Reads only the first frame, as a still. It has indices even if later frames have other
    /// palettes.
    #[doc(hidden)]
    #[must_use]
    pub fn first_frame(self, first_frame: bool) -> Self {
        Self { first_frame, ..self }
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
        let mut screen = Screen::read(source, context)?;
        if self.first_frame {
            screen.frames.truncate(1);
        }
        let wants_indices = Request::of(self.transform).color == Some(Color::Index);
        let model = match screen.shared_palette() {
            Some(_) if screen.is_gray() && !wants_indices => Model::Gray,
            Some(colors) => Model::Palette(colors.into()),
            None if screen.has_alpha() => Model::Rgba,
            None => Model::Rgb,
        };
        let picture = Picture::new(screen.height, screen.width, DType::U8, model);
        let entry = match picture.model.channels() {
            1 => entry::<1>(&picture, screen, self.transform),
            3 => entry::<3>(&picture, screen, self.transform),
            _ => entry::<4>(&picture, screen, self.transform),
        };
        Ok(entry?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, sink)
    }
}

fn entry<const N: usize>(picture: &Picture, screen: Screen, transform: Transform) -> Result<Entry> {
    if screen.frames.len() == 1 {
        return picture.still(transform, move |pixels, _| canvas::draw::<N>(&screen, 0, pixels));
    }
    let delays = screen.frames.iter().map(|frame| f64::from(frame.centiseconds) / 100.0).collect();
    let screen = Arc::new(screen);
    picture.animation(transform, delays, move |context| Canvas::<N>::new(screen.clone(), context))
}
