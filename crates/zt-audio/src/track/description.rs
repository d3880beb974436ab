//! An audio track that a container describes.

use zt_core::{Context, Entry, Result, Source};

use super::open::Listing;
use super::packets::Packets;
use super::time::Time;
use crate::codec::configure;
use crate::codec::setup::{Codec, Setup};
use crate::entry::Audio;
use crate::sampling::Sampling;

/// An audio track of a container.
#[derive(Clone, Debug)]
pub struct Track {
    pub(crate) setup: Setup,
    skip: Option<Time>,
}

impl Track {
    /// A track as its container describes it. The codec's own headers outrank `rate` and `channels`.
    pub fn new(codec: Codec, rate: u32, channels: usize) -> Self {
        Self { setup: Setup::new(codec, rate, channels), skip: None }
    }

    /// Sets the configuration that the [`Codec`] needs.
    #[must_use]
    pub fn config(mut self, config: &[u8]) -> Self {
        self.setup.config = config.to_vec();
        self
    }

    /// Sets the bytes in a block, the bits in a coded sample and the bits in a second, which
    /// ADPCM and WMA need. Any may be 0 for unknown.
    #[must_use]
    pub fn blocks(mut self, block_len: u32, bits: u32, bit_rate: u64) -> Self {
        self.setup = Setup { block_len, bits, bit_rate, ..self.setup };
        self
    }

    /// Shows the first packet, from which alone MPEG audio, HE-AAC and AC-3 tell their true rate
    /// and channels. Without it, a track that turns out to differ from its header is refused.
    #[must_use]
    pub fn first_packet(mut self, packet: &[u8]) -> Self {
        self.setup.head = packet.to_vec();
        self
    }

    /// Drops `skip` from the start of the decoded samples. By default that is Opus's own
    /// pre-skip, and nothing for other codecs.
    #[must_use]
    pub fn skip(self, skip: Time) -> Self {
        Self { skip: Some(skip), ..self }
    }

    /// How long after the first packet's time the decoder's first sample sounds, where
    /// containers do not say so.
    pub fn withheld_seconds(&self) -> f64 {
        let Setup { codec, rate, .. } = self.setup;
        // libavcodec drops the first two frames of WMA 1 and 2, whose length follows from the rate.
        let frame_len = match (codec, rate) {
            (Codec::Other("wmav1" | "wmav2"), 1..=16_000) => 512.0,
            (Codec::Other("wmav1"), 16_001..=32_000) | (Codec::Other("wmav2"), 16_001..=22_050) => {
                1024.0
            }
            (Codec::Other("wmav1" | "wmav2"), 1..) => 2048.0,
            _ => return 0.0,
        };
        2.0 * frame_len / f64::from(rate)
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
        let audio = self.into_audio(source, sampling, packets);
        let entry = audio.and_then(|audio| audio.into_entry(name, sampling));
        entry.unwrap_or_else(|error| Entry::unreadable(name, error))
    }

    pub(crate) fn into_audio(
        self,
        source: &Source,
        sampling: Sampling,
        packets: impl Fn(&Context) -> Result<Packets> + Send + Sync + 'static,
    ) -> Result<Audio> {
        let (Self { setup, skip }, source) = (self, source.clone());
        if let Codec::Pcm(pcm, order) = setup.codec {
            let spec = pcm.spec(setup.rate, setup.channels)?;
            return Ok(Audio::lazy(spec.clone(), None, move |context| {
                let listing = Listing::new(packets(context)?, &source, &spec, context)?;
                listing.open_pcm(pcm, order, spec.channels, skip)
            }));
        }
        let coder = configure(&Setup { mixes: sampling.mono, ..setup })?;
        Ok(Audio::lazy(coder.spec().clone(), None, move |context| {
            Listing::new(packets(context)?, &source, coder.spec(), context)?.open(&coder, skip)
        }))
    }
}
