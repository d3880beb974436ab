//! An audio track that a container describes.

use std::sync::Arc;

use zt_core::{Context, Entry, Result, Source};

use super::Codec;
use super::pcm::PcmStream;
use crate::Sampling;
use crate::ahead::ReadAhead;
use crate::entry::Audio;
use crate::index::{Coder, Index, Indexed};
use crate::spans::Spans;
use crate::stream::{Stream, Trim};

/// A length of time, in a container's own unit.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    ticks: u64,
    per_second: u64,
}

impl Time {
    /// `ticks`, of which `per_second` make a second. It is rounded to the nearest sample.
    pub const fn new(ticks: u64, per_second: u64) -> Self {
        Self { ticks, per_second }
    }

    pub(crate) fn samples(self, rate: u32) -> u64 {
        let per_second = u128::from(self.per_second.max(1));
        let samples = (u128::from(self.ticks) * u128::from(rate) + per_second / 2) / per_second;
        u64::try_from(samples).unwrap_or(u64::MAX)
    }
}

/// Where a track's packets lie, in decoding order.
#[derive(Debug, Default)]
pub struct Packets {
    spans: Spans,
    lens: Vec<u32>,
    padding: Option<Time>,
    length: Option<Time>,
    /// How much of the last packet is audio.
    pub(crate) last_duration: Option<Time>,
    /// Whether the container vouches that all packets but the last have one duration.
    pub(crate) is_regular: bool,
}

impl Packets {
    /// No packets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the packet of `len` bytes at `offset` of the track's source.
    pub fn push(&mut self, offset: u64, len: u32) {
        if len > 0 {
            self.spans.push(offset, len.into());
            self.lens.push(len);
        }
    }

    /// Drops `padding` from the end of the decoded samples.
    pub fn set_padding(&mut self, padding: Time) {
        self.padding = Some(padding);
    }

    /// Keeps no more than `length` of the samples after those that are skipped.
    pub fn set_length(&mut self, length: Time) {
        self.length = Some(length);
    }
}

/// An audio track of a container.
#[derive(Clone, Debug)]
pub struct Track {
    pub(crate) codec: Codec,
    pub(crate) rate: u32,
    pub(crate) channels: usize,
    config: Vec<u8>,
    skip: Option<Time>,
}

impl Track {
    /// A track as its container describes it. The codec's own headers outrank `rate` and `channels`.
    pub fn new(codec: Codec, rate: u32, channels: usize) -> Self {
        Self { codec, rate, channels, config: Vec::new(), skip: None }
    }

    /// Sets the configuration that the [`Codec`] needs.
    #[must_use]
    pub fn config(self, config: &[u8]) -> Self {
        Self { config: config.to_vec(), ..self }
    }

    /// Drops `skip` from the start of the decoded samples. By default that is Opus's own
    /// pre-skip, and nothing for other codecs.
    #[must_use]
    pub fn skip(self, skip: Time) -> Self {
        Self { skip: Some(skip), ..self }
    }

    /// The track as a `(samples, channels)` entry of `float32`, which is unreadable if the codec
    /// or its configuration is. `packets` is called when a length or samples are first needed.
    pub fn into_entry(
        self,
        name: &str,
        source: &Source,
        sampling: Sampling,
        packets: impl Fn(&Context) -> Result<Packets> + Send + Sync + 'static,
    ) -> Entry {
        let entry =
            self.into_audio(source, packets).and_then(|audio| audio.into_entry(name, sampling));
        entry.unwrap_or_else(|error| Entry::unreadable(name, error))
    }

    pub(crate) fn into_audio(
        self,
        source: &Source,
        packets: impl Fn(&Context) -> Result<Packets> + Send + Sync + 'static,
    ) -> Result<Audio> {
        let source = source.clone();
        let Codec::Pcm(pcm, order) = self.codec else {
            let coder = self.codec.configure(&self.config, self.rate, self.channels)?;
            return Ok(Audio::lazy(coder.spec().clone(), None, move |context| {
                self.open_packets(&coder, &source, packets(context)?, context)
            }));
        };
        Ok(Audio::lazy(pcm.spec(self.rate, self.channels)?, None, move |context| {
            let Packets { spans, padding, length, .. } = packets(context)?;
            let data = spans.join(&source)?;
            let samples = |time: Option<Time>| time.map(|time| time.samples(self.rate));
            let trim = Trim {
                skip: samples(self.skip).unwrap_or(0),
                padding: samples(padding).unwrap_or(0),
                most: samples(length),
            };
            let kept = trim.kept(data.size() / (pcm.width() * self.channels) as u64);
            Ok(Arc::new(PcmStream { data, pcm, order, channels: self.channels, kept }))
        }))
    }

    fn open_packets(
        &self,
        coder: &Arc<dyn Coder>,
        source: &Source,
        packets: Packets,
        context: &Context,
    ) -> Result<Arc<dyn Stream>> {
        let samples = |time: Option<Time>| time.map(|time| time.samples(coder.spec().rate));
        let data = packets.spans.join(source)?;
        let (data, index) = match self.codec {
            #[cfg(feature = "mp3")]
            // Muxers cut these streams at any byte, so part of a frame at the end is no damage.
            Codec::Mpeg => {
                let frames = crate::mp3::Frames::scan(&data, coder.spec(), context)?;
                (frames.data, frames.index)
            }
            codec => {
                let is_regular =
                    codec == Codec::Aac || (codec == Codec::Alac && packets.is_regular);
                let index = count(&**coder, &data, &packets.lens, is_regular, context)?;
                (data, index)
            }
        };
        let inspected_delay = coder.inspect(&data, &index)?;
        let last = index.packets().checked_sub(1).map_or(0..0, |last| index.samples_of(last));
        let unused =
            samples(packets.last_duration).map(|used| (last.end - last.start).saturating_sub(used));
        let trim = Trim {
            skip: match samples(self.skip).unwrap_or(coder.delay()) {
                0 => inspected_delay,
                skip => skip.saturating_sub(coder.counted_ahead()),
            },
            padding: samples(packets.padding).or(unused).unwrap_or(0),
            most: samples(packets.length),
        };
        let stream = Indexed::new(coder.clone(), data, index, trim);
        Ok(Arc::new(if self.codec == Codec::Flac { stream.checksummed() } else { stream }))
    }
}

/// Indexes the packets of `lens` bytes in `data`. Of regular ones only the first and last are read.
fn count(
    coder: &dyn Coder,
    data: &Source,
    lens: &[u32],
    is_regular: bool,
    context: &Context,
) -> Result<Index> {
    let mut ahead = ReadAhead::new(data);
    let mut index = Index::new();
    let (mut offset, mut samples, mut carried) = (0, 0, 0);
    for (packet, len) in lens.iter().copied().map(u64::from).enumerate() {
        if !is_regular || packet == 0 || packet + 1 == lens.len() {
            samples = coder.packet_len(ahead.up_to(offset, len)?, &mut carried)?;
        }
        index.push(len, samples, context)?;
        offset += len;
    }
    Ok(index)
}
