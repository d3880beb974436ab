//! FLAC (RFC 9639).

mod frame;
mod header;
mod metadata;
mod stream;
mod wide;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

pub(crate) use self::frame::FlacCoder;
use self::stream::FlacStream;
use crate::entry::Audio;
use crate::input::Input;
use crate::tags::Tags;
use crate::{Sampling, id3};

const SIGNATURE: &[u8] = b"fLaC";

/// FLAC files. Every read checks the CRCs of its frames, and verifying checks the MD5 too.
///
/// Integers are written in their own width, `int32` as 24 bits, and floats as 16 bits if that is
/// exact, else rounded to 24. An `int32` that would be rounded is refused, as is a float outside
/// -1 to 1.
#[derive(Clone, Debug, Default)]
pub struct Flac {
    sampling: Sampling,
    sample_rate: Option<u32>,
}

impl Flac {
    /// Reads all of the audio, as it is stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window, rate and mix that are read.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// States the rate of an array to be written. It must agree with any `sample_rate` attribute.
    #[must_use]
    pub fn sample_rate(self, rate: u32) -> Self {
        Self { sample_rate: Some(rate), ..self }
    }
}

impl Format for Flac {
    fn name(&self) -> &'static str {
        "flac"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["flac"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        Confidence::Certain
            .when(id3::content_matches(head, source, |head| head.starts_with(SIGNATURE)))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let (info, frames) =
            metadata::read(&id3::read_leading(source, &mut tags)?, &mut tags, context)?;
        let audio = Audio::lazy(info.spec()?, info.len, move |context| {
            Ok(Arc::new(FlacStream::open(info, &frames, context)?))
        });
        Ok(tags.attach(audio.into_entry("audio", self.sampling)?.into()))
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(&Input::new(archive, self.sample_rate)?, sink, context)
    }
}
