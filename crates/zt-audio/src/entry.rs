//! Turns a stream into an entry: sampling, attributes, selections and threads.

use std::sync::{Arc, OnceLock};

use zt_core::codec::{Decoder, Indices, Output, Verification};
use zt_core::{Axis, Context, DType, Entry, Error, Integrity, Result};

use crate::chain::Chain;
use crate::mono::Mono;
use crate::plan::Plan;
use crate::resample::Resampled;
use crate::sampling::Sampling;
use crate::stream::{Cut, Opened, Reader, Spec, Stream};

/// How many values are decoded between interrupt checks.
const STEP_VALUES: usize = 1 << 16;

/// Unwanted positions that cost less to decode than to seek over.
const CHEAP_GAP: usize = 1 << 10;

/// Stands in for a lost end of unknown length: more than any filter reaches.
const UNKNOWN_LOSS: u64 = 1 << 24;

pub(crate) const AXES: &[Axis] = &[Axis::Sample, Axis::Channel];

type Open = Box<dyn Fn(&Context) -> Result<Opened> + Send + Sync>;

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
        open: impl Fn(&Context) -> Result<Opened> + Send + Sync + 'static,
    ) -> Self {
        Self { spec, len, stated_len: len, open: Box::new(open) }
    }

    pub(crate) fn ready(spec: Spec, opened: Opened, context: &Context) -> Self {
        let len = match &opened.cut {
            None => Some(opened.stream.len()),
            // Counting is what warns of the cut, even if the window then holds nothing.
            Some(_) if context.salvages() => None,
            Some(cut) => cut.declared,
        };
        Self::lazy(spec, len, move |_| Ok(opened.clone()))
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Opens the stream at once, so that the length is known.
    pub(crate) fn opened(self, context: &Context) -> Result<Self> {
        Ok(Self::ready(self.spec, (self.open)(context)?, context))
    }

    pub(crate) fn with_stated_len(self, stated_len: Option<u64>) -> Self {
        Self { stated_len, ..self }
    }

    pub(crate) fn into_entry(self, name: &str, sampling: Sampling) -> Result<Entry> {
        let plan = Plan::new(&self.spec, sampling)?;
        let attributes = plan.attributes(&self.spec, self.stated_len);
        let (len, channels) = (self.len.map(|len| plan.len(len)), plan.channels);
        let decoder = AudioDecoder { audio: self, plan, streams: OnceLock::new() };
        let entry = match len {
            Some(len) => Entry::decoded(name, DType::F32, &[to_usize(len)?, channels], decoder),
            None => Entry::counted(name, DType::F32, &[channels], decoder),
        };
        Ok(entry?.with_attributes(attributes).with_axes(AXES))
    }
}

fn to_usize(len: u64) -> Result<usize> {
    usize::try_from(len).map_err(|_| Error::unsupported(format!("{len} samples are too many")))
}

#[derive(Clone)]
struct Streams {
    stored: Arc<dyn Stream>,
    sampled: Arc<dyn Stream>,
    /// How many stored samples are there, and why any others are not.
    present: u64,
    cut: Option<Cut>,
}

struct AudioDecoder {
    audio: Audio,
    plan: Plan,
    /// Set only after the scan, so that there is no lock for a child that is forked meanwhile.
    streams: OnceLock<Streams>,
}

impl AudioDecoder {
    fn streams(&self, context: &Context) -> Result<Streams> {
        if let Some(streams) = self.streams.get() {
            return Ok(streams.clone());
        }
        let Opened { stream: mut stored, cut } = (self.audio.open)(context)?;
        let present = stored.len();
        if let Some(cut) = &cut {
            if present == 0 {
                return Err(cut.error.clone());
            }
            if !context.salvages()
                && let Err(error) = cut.salvage(present, context)
            {
                let declared = self.audio.len.or(cut.declared);
                let lost = declared.map_or(UNKNOWN_LOSS, |len| len.saturating_sub(present));
                let mut chain = Chain::new(stored, self.audio.spec.channels);
                chain.push_lost(lost, error);
                stored = Arc::new(chain);
            }
        }
        if let Some(declared) = self.audio.len.filter(|&len| len != stored.len()) {
            let fault = format!("the header says {declared} samples, but {present} are there");
            // Under salvage no length is taken from a header, so this only adds the advice.
            context.salvage(Error::damaged(fault), "all of them are read")?;
        }
        let mut sampled = stored.clone();
        if self.plan.channels != self.audio.spec.channels {
            sampled = Arc::new(Mono::new(sampled, self.audio.spec.channels));
        }
        if let Some(ratio) = self.plan.ratio {
            sampled = Arc::new(Resampled::new(sampled, self.plan.channels, ratio, context)?);
        }
        Ok(self.streams.get_or_init(|| Streams { stored, sampled, present, cut }).clone())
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
        let worthwhile = rows.bounds().len() as u64 / stream.min_segment().max(1);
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
        let Streams { stored, present, cut, .. } = self.streams(context)?;
        if let Some(cut) = cut
            && !self.plan.ends_within(present)
            && (context.salvages() || cut.declared.is_none())
        {
            cut.salvage(present, context)?;
        }
        to_usize(self.plan.len(stored.len()))
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let Streams { stored, present, cut, .. } = self.streams(verification.context())?;
        if let Some(cut) = cut {
            cut.salvage(present, verification.context())?;
        }
        stored.verify(verification)
    }
}
