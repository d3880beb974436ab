//! Animated PNG (PNG third edition, 4.9).

mod canvas;
mod control;
mod masks;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::Request;

use self::canvas::Film;
use crate::png::chunks::{self, SIGNATURE};
use crate::png::header::Header;
use zt_picture::Transform;

/// Animated PNG: composited frames, without a hidden default image. A plain PNG is one frame.
///
/// It writes what [`Png`](crate::Png) does, with any number of frames. Each is written whole, so
/// equal neighbours stay apart.
#[derive(Clone, Debug, Default)]
pub struct Apng {
    transform: Transform,
    level: Option<u8>,
    masks: bool,
    fps: Option<f64>,
}

impl Apng {
    /// Reads pixels as stored, and writes photographs at level 4 and drawings at level 6.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is changed while reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets how hard what is written is compressed: from 0, not at all, to 9.
    #[must_use]
    pub fn level(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Reads frames of one channel as a stack of masks, `(H, W, N)`, and writes a 3-D array as
    /// such a stack instead of as one picture.
    #[must_use]
    pub fn masks(self, masks: bool) -> Self {
        Self { masks, ..self }
    }

    /// Writes frames at this rate, whatever the entry's `delays` or `fps` say.
    #[must_use]
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }
}

impl Format for Apng {
    fn name(&self) -> &'static str {
        "apng"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["apng", "png"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        // A stack of one mask may be a plain PNG.
        let is_png = head.starts_with(&SIGNATURE);
        Confidence::Certain.when(is_png && (self.masks || chunks::is_animated(head, source)))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let header = Header::read(source, Request::of(self.transform).orient, context)?;
        let film = Arc::new(Film::new(source, header, self.transform, context)?);
        if self.masks {
            return masks::entry(film, self.transform, context).map(Archive::from);
        }
        Ok(film.entry(self.transform, context)?.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive, self, sink, context)
    }
}
