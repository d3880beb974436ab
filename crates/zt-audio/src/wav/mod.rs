//! WAV, with RF64 (EBU Tech 3306) and the big-endian RIFX.

mod chunks;
mod w64;
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

pub use self::w64::W64;
use crate::chunk::Dialect;
use crate::id3;
use crate::input::Input;
use crate::sampling::Sampling;
use crate::tags::Tags;

const FILE_HEADER_LEN: u64 = 12;

/// WAV files: integers, floats, A-law, mu-law, and IMA's and Microsoft's ADPCM; MPEG audio with the
/// `mp3` feature; GSM, other ADPCM, AC-3 and WMA with the `ffmpeg` feature. The samples of a
/// `float32` file in memory or mapped are shared, not copied.
///
/// Arrays are written in their own type, except that `int8` becomes `uint8` and 16-bit floats
/// `float32`. No value changes. Past 4 GiB the file is an RF64.
#[derive(Clone, Debug, Default)]
pub struct Wav {
    sampling: Sampling,
    sample_rate: Option<u32>,
}

impl Wav {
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

impl Format for Wav {
    fn name(&self) -> &'static str {
        "wav"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["wav", "wave", "rf64", "bwf"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        let is_wav = |head: &[u8]| byte_order(head).is_some();
        Confidence::Certain.when(id3::content_matches(head, source, is_wav))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let riff = id3::read_leading(source, &mut tags)?;
        let order = byte_order(&riff.bytes(0, riff.size().min(FILE_HEADER_LEN))?)
            .ok_or_else(|| Error::damaged("it does not start with a RIFF WAVE header"))?;
        let dialect =
            Dialect { name_len: 4, size_len: 4, order, alignment: 2, counts_header: false };
        let entry =
            chunks::read(&riff, dialect, FILE_HEADER_LEN, &mut tags, self.sampling, context)?;
        Ok(tags.attach(entry.into()))
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _context: &Context) -> Result<()> {
        write::write(&Input::new(archive, self.sample_rate)?, sink)
    }
}

fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match (head.get(..4)?, head.get(8..12)?) {
        (b"RIFF" | b"RF64" | b"BW64", b"WAVE") => Some(ByteOrder::Little),
        (b"RIFX", b"WAVE") => Some(ByteOrder::Big),
        _ => None,
    }
}
