//! Ogg (RFC 3533), holding Vorbis, Opus (RFC 7845) or FLAC (RFC 9639, section 10.1).

mod chain;
mod headers;
mod link;
mod packets;
mod page;
mod samples;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};

use self::chain::Links;
use self::headers::Headers;
use crate::codec::configure;
use crate::entry::Audio;
use crate::id3;
use crate::input::Input;
use crate::sampling::Sampling;
use crate::tags::Tags;

/// Ogg files of Vorbis or Opus, or of FLAC with the `flac` feature. Opus is read at 48 kHz, with
/// its output gain applied. The streams of a chain are read as one. The packets are counted, and
/// every page's CRC checked, when the length is first needed.
///
/// Arrays of up to eight channels are written as Opus, which is lossy and always at 48 kHz. They
/// read back with the same duration, and no shift in time.
#[derive(Clone, Debug, Default)]
pub struct Ogg {
    sampling: Sampling,
    sample_rate: Option<u32>,
    bit_rate: Option<u32>,
}

impl Ogg {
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

    /// Sets the bits a second that are written, for all channels together. By default the encoder
    /// takes about 64,000 for mono and 96,000 for stereo.
    #[must_use]
    pub fn bit_rate(self, bit_rate: u32) -> Self {
        Self { bit_rate: Some(bit_rate), ..self }
    }
}

impl Format for Ogg {
    fn name(&self) -> &'static str {
        "ogg"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["ogg", "oga", "opus"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        if !id3::content_matches(head, source, |head| head.starts_with(page::SIGNATURE)) {
            return Confidence::No;
        }
        // A file with pictures is left to the movie format, where a build has it.
        let has_video = head.windows(7).any(|bytes| bytes == b"\x80theora");
        if has_video { Confidence::Likely } else { Confidence::Certain }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let source = id3::read_leading(source, &mut tags)?;
        let Headers { setup, audio, others } = Headers::read(&source, 0, &mut tags, context)?;
        let coder = configure(&setup)?;
        let stated_len = link::stated_len(&*coder, audio.clone(), &source, context);
        let links = Links { source, setup, coder, audio, mixes: self.sampling.mono };
        let audio = Audio::lazy(links.spec(), None, move |context| links.open(context));
        let entry = audio.with_stated_len(stated_len).into_entry("audio", self.sampling)?;
        let mut archive = tags.attach(entry.into());
        if others > 0 {
            archive.add_remark(format!(
                "only the first audio stream is read, of {} streams",
                others + 1
            ));
        }
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(&Input::new(archive, self.sample_rate)?, self.bit_rate, sink, context)
    }
}
