//! Turns a stream into an entry: sampling, attributes, selections and threads.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use zt_core::codec::{Decoder, Indices, Output, Verification};
use zt_core::{Attributes, Context, DType, Entry, Error, Integrity, Result};

use crate::Sampling;
use crate::mono::Mono;
use crate::resample::{Ratio, Resampled};
use crate::stream::{Reader, Spec, Stream};

/// How many values are decoded between interrupt checks.
const STEP_VALUES: usize = 1 << 16;

/// Unwanted positions that cost less to decode than to seek over.
const CHEAP_GAP: usize = 1 << 10;

type Open = Box<dyn Fn(&Context) -> Result<Arc<dyn Stream>> + Send + Sync>;

/// Audio as its headers describe it, and the way to its samples.
pub(crate) struct Audio {
    spec: Spec,
    len: Option<u64>,
    /// The length by timestamps, which serves for the duration but not for the shape.
    stated_len: Option<u64>,
    open: Open,
}

impl Audio {
    /// Audio whose stream takes a scan to open. `len` is its length, if headers fix it.
    pub(crate) fn lazy(
        spec: Spec,
        len: Option<u64>,
        open: impl Fn(&Context) -> Result<Arc<dyn Stream>> + Send + Sync + 'static,
    ) -> Self {
        Self { spec, len, stated_len: len, open: Box::new(open) }
    }

    pub(crate) fn ready(spec: Spec, stream: Arc<dyn Stream>) -> Self {
        Self::lazy(spec, Some(stream.len()), move |_| Ok(stream.clone()))
    }

    /// Opens the stream at once, so that the length is known.
    pub(crate) fn opened(self, context: &Context) -> Result<Self> {
        Ok(Self::ready(self.spec, (self.open)(context)?))
    }

    pub(crate) fn with_stated_len(self, stated_len: Option<u64>) -> Self {
        Self { stated_len, ..self }
    }

    pub(crate) fn into_entry(self, name: &str, sampling: Sampling) -> Result<Entry> {
        let plan = Plan::new(&self.spec, sampling)?;
        let attributes = plan.attributes(&self.spec, self.stated_len);
        let (len, channels) = (self.len.map(|len| plan.len(len)), plan.channels);
        let decoder = AudioDecoder { audio: self, plan, streams: Mutex::new(None) };
        let entry = match len {
            Some(len) => Entry::decoded(name, DType::F32, &[to_usize(len)?, channels], decoder),
            None => Entry::counted(name, DType::F32, &[channels], decoder),
        };
        Ok(entry?.with_attributes(attributes))
    }
}

fn to_usize(len: u64) -> Result<usize> {
    usize::try_from(len).map_err(|_| Error::unsupported(format!("{len} samples are too many")))
}

/// A [`Sampling`], resolved against the stored rate and channels.
pub(crate) struct Plan {
    rate: u32,
    channels: usize,
    ratio: Option<Ratio>,
    window: Range<u64>,
}

impl Plan {
    pub(crate) fn new(spec: &Spec, sampling: Sampling) -> Result<Self> {
        let rate = sampling.rate.unwrap_or(spec.rate);
        Ok(Self {
            rate,
            channels: if sampling.mono { 1 } else { spec.channels },
            ratio: (rate != spec.rate).then(|| Ratio::new(spec.rate, rate)).transpose()?,
            window: sampling.positions(rate)?,
        })
    }

    /// Whether the values are those that are stored.
    pub(crate) fn keeps_values(&self, spec: &Spec) -> bool {
        self.ratio.is_none() && self.channels == spec.channels
    }

    /// The positions of the result that are kept, out of `stored` samples.
    pub(crate) fn window(&self, stored: u64) -> Range<u64> {
        let len = self.ratio.map_or(stored, |ratio| ratio.len(stored));
        self.window.start.min(len)..self.window.end.min(len)
    }

    fn len(&self, stored: u64) -> u64 {
        let window = self.window(stored);
        window.end - window.start
    }

    pub(crate) fn attributes(&self, spec: &Spec, stored: Option<u64>) -> Attributes {
        let mut attributes = Attributes::new();
        attributes.insert("sample_rate", self.rate);
        attributes.insert("channels", self.channels);
        attributes.insert("codec", spec.codec);
        attributes.insert("time_base", format!("1/{}", self.rate));
        if let Some(stored) = stored {
            attributes.insert("duration", self.len(stored) as f64 / f64::from(self.rate));
        }
        if let Some(format) = &spec.sample_format {
            attributes.insert("sample_format", format.as_str());
        }
        if let Some(frame_size) = spec.frame_size {
            attributes.insert("frame_size", frame_size);
        }
        attributes
    }
}

#[derive(Clone)]
struct Streams {
    stored: Arc<dyn Stream>,
    sampled: Arc<dyn Stream>,
}

struct AudioDecoder {
    audio: Audio,
    plan: Plan,
    streams: Mutex<Option<Streams>>,
}

impl AudioDecoder {
    fn streams(&self, context: &Context) -> Result<Streams> {
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(streams) = &*streams {
            return Ok(streams.clone());
        }
        let stored = (self.audio.open)(context)?;
        if let Some(declared) = self.audio.len.filter(|&len| len != stored.len()) {
            return Err(Error::damaged(format!(
                "the header says {declared} samples, but {} are there",
                stored.len()
            )));
        }
        let mut sampled = stored.clone();
        if self.plan.channels != self.audio.spec.channels {
            sampled = Arc::new(Mono::new(sampled, self.audio.spec.channels));
        }
        if let Some(ratio) = self.plan.ratio {
            sampled = Arc::new(Resampled::new(sampled, self.plan.channels, ratio, context)?);
        }
        Ok(streams.insert(Streams { stored, sampled }).clone())
    }

    /// Fills `output` with `rows`, from slot `slot` on.
    fn fill(
        &self,
        reader: &mut dyn Reader,
        rows: &Indices,
        mut slot: usize,
        mut output: &mut [f32],
        context: &Context,
    ) -> Result<()> {
        let channels = self.plan.channels;
        let step = (STEP_VALUES / channels).max(1);
        let end = slot + output.len() / channels;
        let mut spread = Vec::new();
        while slot < end {
            context.check_interrupt()?;
            let first = rows.get(slot);
            let mut next = rows.slots(first..first.saturating_add(step)).end.min(end);
            if rows.get(next - 1) - first > (next - slot) * CHEAP_GAP {
                next = slot + 1;
            }
            let (part, rest) = output.split_at_mut((next - slot) * channels);
            let span = rows.get(next - 1) + 1 - first;
            let start = self.plan.window.start + first as u64;
            if span == next - slot {
                reader.read(start, part)?;
            } else {
                spread.resize(span * channels, 0.0);
                reader.read(start, &mut spread)?;
                for (row, slot) in part.chunks_exact_mut(channels).zip(slot..) {
                    row.copy_from_slice(&spread[(rows.get(slot) - first) * channels..][..channels]);
                }
            }
            (slot, output) = (next, rest);
        }
        Ok(())
    }
}

impl Decoder for AudioDecoder {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let stream = self.streams(context)?.sampled;
        let rows = output.rows();
        let worthwhile = rows.bounds().len() as u64 / stream.least_segment().max(1);
        let segments = worthwhile.clamp(1, context.threads() as u64) as usize;
        let segment_rows = rows.len().div_ceil(segments);

        let mut resumed = output.resume::<Box<dyn Reader>>();
        let parts = output.values::<f32>()?.chunks_mut(segment_rows * self.plan.channels);
        let parts = parts.enumerate().map(|(segment, part)| (segment, part, resumed.take()));
        let mut readers = context.map(parts, |(segment, part, resumed)| {
            let mut reader = resumed.unwrap_or_else(|| stream.clone().reader());
            self.fill(&mut *reader, rows, segment * segment_rows, part, context)?;
            Ok(reader)
        })?;
        if let Some(last) = readers.pop() {
            output.suspend(last);
        }
        Ok(())
    }

    fn count(&self, context: &Context) -> Result<usize> {
        to_usize(self.plan.len(self.streams(context)?.stored.len()))
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.streams(verification.context())?.stored.verify(verification)
    }
}
