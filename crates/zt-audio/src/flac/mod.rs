//! FLAC (RFC 9639).

mod cursor;
mod frame;
mod header;
mod metadata;
mod sample;
mod stream;
mod wide;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

pub(crate) use self::frame::FlacCoder;
use self::header::Header;
use self::metadata::SIGNATURE;
use crate::entry::Audio;
use crate::id3;
use crate::input::Input;
use crate::sampling::Sampling;
use crate::tags::Tags;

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
        if id3::content_matches(head, source, |head| head.starts_with(SIGNATURE)) {
            return Confidence::Certain;
        }
        // A stream that was joined on its way has no metadata, and may start within a frame.
        let is_frame = |bytes: &[u8]| Header::parse(bytes).and_then(|h| h.stream_info()).is_some();
        if is_frame(head) {
            return Confidence::Likely;
        }
        Confidence::IfNamed.when(str::from_utf8(head).is_err())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let content = id3::read_leading(source, &mut tags)?;
        let (info, frames) = if *content.bytes(0, content.size().min(4))? == *SIGNATURE {
            metadata::read(&content, &mut tags, context)?
        } else {
            cursor::find_start(&content, context)?
        };
        let len = info.len.filter(|_| !context.salvages());
        let audio =
            Audio::lazy(info.spec()?, len, move |context| stream::open(info, &frames, context));
        let audio = audio.with_stated_len(info.len);
        Ok(tags.attach(audio.into_entry("audio", self.sampling)?.into()))
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(&Input::new(archive, self.sample_rate)?, sink, context)
    }
}
