//! Averages the channels.

use std::sync::Arc;

use zt_core::Result;

use crate::stream::{Reader, Stream};

/// How many values are mixed at a time.
const STEP_VALUES: usize = 1 << 14;

pub(crate) struct Mono {
    input: Arc<dyn Stream>,
    channels: usize,
}

impl Mono {
    pub(crate) fn new(input: Arc<dyn Stream>, channels: usize) -> Self {
        Self { input, channels }
    }
}

impl Stream for Mono {
    fn len(&self) -> u64 {
        self.input.len()
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let input = self.input.clone().reader();
        Box::new(Mixer { input, channels: self.channels, unmixed: Vec::new() })
    }

    fn min_segment(&self) -> u64 {
        self.input.min_segment()
    }
}

struct Mixer {
    input: Box<dyn Reader>,
    channels: usize,
    unmixed: Vec<f32>,
}

impl Reader for Mixer {
    fn read(&mut self, start: u64, output: &mut [f32]) -> Result<()> {
        let step = (STEP_VALUES / self.channels).max(1);
        for (start, part) in (start..).step_by(step).zip(output.chunks_mut(step)) {
            self.unmixed.resize(part.len() * self.channels, 0.0);
            self.input.read(start, &mut self.unmixed)?;
            // With a constant count the loop is vectorised.
            match self.channels {
                2 => average(&self.unmixed, 2, part),
                channels => average(&self.unmixed, channels, part),
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn average(input: &[f32], channels: usize, output: &mut [f32]) {
    for (mean, row) in output.iter_mut().zip(input.chunks_exact(channels)) {
        *mean = row.iter().sum::<f32>() / channels as f32;
    }
}
