//! An encoder's array as a stream, which the resampler can take.

use std::sync::Arc;

use zt_core::{Entry, Error, Pieces, Result};

use crate::input::{Input, Sample};
use crate::stream::{BlockReader, Blocks, Reader, Stream};

/// Its reader goes once from the start to the end.
pub(super) struct Samples {
    entry: Entry,
    sample: Sample,
    len: u64,
    channels: usize,
}

impl Samples {
    pub(super) fn new(input: &Input<'_>) -> Self {
        let Input { entry, sample, len, channels, .. } = *input;
        Self { entry: entry.clone(), sample, len, channels }
    }
}

impl Stream for Samples {
    fn len(&self) -> u64 {
        self.len
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let channels = self.channels;
        BlockReader::boxed(
            Widened { samples: self, pieces: None, values: Vec::new(), next: 0 },
            channels,
        )
    }
}

struct Widened {
    samples: Arc<Samples>,
    pieces: Option<Pieces>,
    /// Those that have not been handed out, since a piece may end within a row.
    values: Vec<f64>,
    next: u64,
}

impl Blocks for Widened {
    fn decode(&mut self, _position: u64, block: &mut Vec<f32>) -> Result<u64> {
        let Samples { ref entry, sample, channels, .. } = *self.samples;
        let pieces = match &mut self.pieces {
            Some(pieces) => pieces,
            none => none.insert(entry.pieces()?),
        };
        while self.values.len() < channels {
            let piece = pieces.next().ok_or_else(|| Error::damaged("the array ends early"))?;
            sample.widen(&piece?, &mut self.values);
        }
        let rows = self.values.len() / channels;
        block.clear();
        block.extend(self.values.drain(..rows * channels).map(|value| value as f32));
        // Decoders clip at full scale, and a little overshoot is usual in decoded audio.
        if let Some(value) = block.iter().find(|value| !(-2.0..=2.0).contains(*value)) {
            return Err(Error::unsupported(format!(
                "{value} is far outside the full scale of -1 to 1; scale the audio, or write WAV"
            )));
        }
        let start = self.next;
        self.next += rows as u64;
        Ok(start)
    }
}
