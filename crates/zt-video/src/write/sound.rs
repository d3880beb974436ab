//! Turns sound into the samples of an AAC track.

use zt_avcodec::AacEncoder;
use zt_core::{Batches, Context, DType, Entry, Error, Result, Value};

use super::boxes::{self, Media, Samples, Track};
use super::muxer::Muxer;

/// The frames that are read at once.
const BATCH_LEN: usize = 16 * AacEncoder::FRAME_LEN;

/// For each channel: 192 kbit/s for stereo at 48 kHz.
const BITS_PER_SAMPLE: u64 = 2;

pub(super) struct Sound {
    batches: Batches,
    /// The value of silence, and the distance from it to full scale.
    scale: (f32, f32),
    rate: u32,
    channels: usize,
    len: usize,
    start: Option<f64>,
    encoder: AacEncoder,
    is_finished: bool,
    samples: Samples,
}

impl Sound {
    pub(super) fn new(entry: &Entry, stated_rate: Option<u32>) -> Result<Self> {
        let (len, channels) = match entry.exact_shape()?[..] {
            [len @ (1..)] => (len, 1),
            [len @ (1..), channels] => (len, channels),
            ref shape => {
                return Err(Error::unsupported(format!(
                    "audio is (samples,) or (samples, channels), with at least one sample, not {shape:?}"
                )));
            }
        };
        let (scale, rate) = (scale_of(entry.dtype()?)?, rate_of(entry, stated_rate)?);
        let bit_rate = (BITS_PER_SAMPLE * u64::from(rate)).saturating_mul(channels as u64);
        Ok(Self {
            encoder: AacEncoder::new(rate, channels, bit_rate)?,
            batches: entry.cast(DType::F32)?.batches(BATCH_LEN)?,
            scale,
            rate,
            channels,
            len,
            start: entry
                .attributes()
                .get("start")
                .and_then(Value::as_float)
                .filter(|start| start.is_finite()),
            is_finished: false,
            samples: Samples::default(),
        })
    }

    pub(super) fn start(&self) -> Option<f64> {
        self.start
    }

    fn packets(&self) -> usize {
        (AacEncoder::DELAY + self.len).div_ceil(AacEncoder::FRAME_LEN)
    }

    /// What its table of sizes takes.
    pub(super) fn table_len(&self) -> usize {
        4 * self.packets()
    }

    pub(super) fn write_until(
        &mut self,
        seconds: f64,
        muxer: &mut Muxer<'_, '_>,
        context: &Context,
    ) -> Result<()> {
        let wanted = seconds * f64::from(self.rate) / AacEncoder::FRAME_LEN as f64;
        while !self.is_finished && (self.samples.sizes.len() as f64) < wanted {
            context.check_interrupt()?;
            let packets = match self.batches.next().transpose()? {
                Some(batch) => {
                    let (silence, full) = self.scale;
                    let values = batch.as_slice::<f32>()?.iter();
                    self.encoder
                        .encode(&values.map(|value| (value - silence) / full).collect::<Vec<_>>())?
                }
                None => {
                    self.is_finished = true;
                    self.encoder.finish()?
                }
            };
            // Any packet past these would hold only padding.
            for packet in packets.iter().take(self.packets() - self.samples.sizes.len()) {
                muxer.push(&mut self.samples, packet, true)?;
            }
        }
        if self.is_finished && self.samples.sizes.len() < self.packets() {
            return Err(Error::damaged("the sound ends early"));
        }
        Ok(())
    }

    /// The edit list skips the encoder's delay, and the last packet lasts only to the true end.
    pub(super) fn finish(self, delay: f64) -> Track {
        let mut durations = vec![AacEncoder::FRAME_LEN as u32; self.packets() - 1];
        durations
            .push((AacEncoder::DELAY + self.len - durations.len() * AacEncoder::FRAME_LEN) as u32);
        let bit_rate = BITS_PER_SAMPLE as u32 * self.rate * self.channels as u32;
        Track {
            media: Media::Audio,
            entry: boxes::aac_entry(
                self.rate,
                self.channels as u16,
                bit_rate,
                self.encoder.config(),
            ),
            timescale: self.rate,
            delay,
            skipped: AacEncoder::DELAY as u64,
            durations,
            samples: self.samples,
        }
    }
}

fn scale_of(dtype: &DType) -> Result<(f32, f32)> {
    let integers = [
        (DType::U8, (128.0, 128.0)),
        (DType::I8, (0.0, 128.0)),
        (DType::I16, (0.0, 32768.0)),
        (DType::I32, (0.0, 2_147_483_648.0)),
    ];
    match integers.into_iter().find(|known| known.0 == *dtype) {
        Some((_, scale)) => Ok(scale),
        None if [DType::F16, DType::BF16, DType::F32, DType::F64].contains(dtype) => Ok((0.0, 1.0)),
        None => Err(Error::unsupported(format!(
            "{dtype} has no agreed full scale as audio; convert it to floats, uint8, int8, int16 or int32"
        ))),
    }
}

fn rate_of(entry: &Entry, stated: Option<u32>) -> Result<u32> {
    match (entry.attributes().get("sample_rate").and_then(Value::as_float), stated) {
        (Some(own), Some(stated)) if own != f64::from(stated) => Err(Error::invalid(format!(
            "the audio is at {own} Hz, not {stated}; to resample it, give `rate` when reading"
        ))),
        (_, Some(stated)) => Ok(stated),
        (Some(own), None) if f64::from(own as u32) == own => Ok(own as u32),
        (Some(_), None) => Err(Error::invalid("a sample rate must be a whole number above 0")),
        (None, None) => {
            Err(Error::invalid("the audio has no sample rate; give one with `rate` (--rate)"))
        }
    }
}
