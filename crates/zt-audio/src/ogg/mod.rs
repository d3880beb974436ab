//! Ogg (RFC 3533), holding Vorbis, Opus (RFC 7845) or FLAC (RFC 9639, section 10.1).

mod headers;
mod packets;
mod page;
mod timeline;

use std::sync::Arc;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use self::headers::Headers;
use crate::entry::Audio;
use crate::tags::Tags;
use crate::{Sampling, id3};

/// Ogg files of Vorbis or Opus, or of FLAC with the `flac` feature. Opus is read at 48 kHz, with
/// its output gain applied. The packets are counted, and every page's CRC checked, when the length
/// is first needed.
#[derive(Clone, Debug, Default)]
pub struct Ogg {
    sampling: Sampling,
}

impl Ogg {
    /// Reads all of the audio, as it is stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window, rate and mix that are read.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling }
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
        Confidence::Certain
            .when(id3::content_matches(head, source, |head| head.starts_with(page::SIGNATURE)))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let source = id3::read_leading(source, &mut tags)?;
        let Headers { coder, audio, others } = Headers::read(&source, &mut tags, context)?;
        let stated_len = timeline::stated_len(&*coder, audio.clone(), &source, context);
        let audio = Audio::lazy(coder.spec().clone(), None, move |context| {
            Ok(Arc::new(timeline::index(&coder, audio.clone(), &source, context)?))
        });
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
}
