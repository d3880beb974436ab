//! WAV, with RF64 (EBU Tech 3306) and the big-endian RIFX.

mod chunks;
mod fmt;
mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Layout, Sink};
use zt_core::{Archive, ByteOrder, Context, DType, Entry, Format, Result, Source};

use self::chunks::{Chunks, Data};
use self::fmt::Fmt;
use crate::codec::pcm::PcmStream;
use crate::codec::{Codec, Packets, Pcm, Track};
use crate::entry::{Audio, Plan};
use crate::input::Input;
use crate::stream::cut_short;
use crate::tags::Tags;
use crate::{Sampling, id3};

/// WAV files: integers, floats, A-law and mu-law, and MPEG audio with the `mp3` feature. The
/// samples of a `float32` file in memory or mapped are shared, not copied.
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

    fn pcm_entry(&self, fmt: &Fmt, pcm: Pcm, order: ByteOrder, data: Data) -> Result<Entry> {
        let spec = pcm.spec(fmt.rate, fmt.channels)?;
        let row_len = (pcm.width() * fmt.channels) as u64;
        let (len, present) = (data.declared / row_len, data.bytes.size() / row_len);
        if present == 0 && len > 0 {
            return Err(cut_short(len, present));
        }
        let plan = Plan::new(&spec, self.sampling)?;
        if pcm == Pcm::F32 && present == len && plan.keeps_values(&spec) {
            let window = plan.window(len);
            let layout = Layout::new(data.bytes).offset(window.start * row_len).byte_order(order);
            let shape = [(window.end - window.start) as usize, fmt.channels];
            let entry = Entry::raw("audio", DType::F32, &shape, layout)?;
            return Ok(entry.with_attributes(plan.attributes(&spec, Some(len))));
        }
        let stream =
            PcmStream { data: data.bytes, pcm, order, channels: fmt.channels, kept: 0..len };
        Audio::ready(spec, Arc::new(stream)).into_entry("audio", self.sampling)
    }

    fn mpeg_entry(&self, fmt: &Fmt, data: &Data) -> Result<Entry> {
        let first_header = data.bytes.bytes(0, data.bytes.size().min(4))?;
        let track = Track::new(Codec::Mpeg, fmt.rate, fmt.channels).config(&first_header);
        let len = u32::try_from(data.declared).unwrap_or(u32::MAX);
        let audio = track.into_audio(&data.bytes, move |_| {
            let mut packets = Packets::new();
            packets.push(0, len);
            Ok(packets)
        });
        audio?.into_entry("audio", self.sampling)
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
        let is_wav = |head: &[u8]| chunks::byte_order(head).is_some();
        Confidence::Certain.when(id3::content_matches(head, source, is_wav))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let riff = id3::read_leading(source, &mut tags)?;
        let Chunks { order, fmt, data } = Chunks::read(&riff, &mut tags, context)?;
        let entry = match fmt.codec(order, &data.bytes)? {
            Codec::Pcm(pcm, order) => self.pcm_entry(&fmt, pcm, order, data)?,
            _ => self.mpeg_entry(&fmt, &data)?,
        };
        Ok(tags.attach(entry.into()))
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _context: &Context) -> Result<()> {
        write::write(&Input::new(archive, self.sample_rate)?, sink)
    }
}

/// The number that up to eight `bytes` hold.
fn number(bytes: &[u8], order: ByteOrder) -> u64 {
    let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    match order {
        ByteOrder::Big => bytes.iter().fold(0, append),
        ByteOrder::Little => bytes.iter().rev().fold(0, append),
    }
}
