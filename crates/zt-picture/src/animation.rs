//! Entries of frames that are each drawn over the one before.

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Entry, Integrity, Result};

use crate::frames::Stack;
use crate::picture::Picture;
use crate::transform::Transform;

/// Composites an animation's frames in order.
pub trait Player: Send + 'static {
    /// Draws the next frame and lends the whole canvas, aligned for its samples.
    ///
    /// # Errors
    /// If the frame cannot be decoded.
    fn advance(&mut self, context: &Context) -> Result<&[u8]>;
}

impl Picture {
    /// The entry `image` of an animation with one delay, in seconds, for each frame; one frame is
    /// a still. `start` gives a player that stands before the first frame.
    ///
    /// # Errors
    /// As [`frames`](Self::frames).
    pub fn animation<P: Player>(
        &self,
        transform: Transform,
        delays: Vec<f64>,
        start: impl Fn(&Context) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let stack = Stack::new(self, transform, delays.len())?;
        let entry = stack.entry(Animation { stack: stack.clone(), start })?;
        Ok(with_delays(entry, delays))
    }
}

/// Adds the attribute `delays`. A single frame is a still, which has no delay.
pub fn with_delays(entry: Entry, delays: Vec<f64>) -> Entry {
    if delays.len() > 1 {
        entry.with_row_attributes([("delays", delays)].into_iter().collect())
    } else {
        entry
    }
}

struct Animation<F> {
    stack: Stack,
    start: F,
}

impl<P: Player, F: Fn(&Context) -> Result<P> + Send + Sync> Decoder for Animation<F> {
    fn selectable_axes(&self) -> usize {
        self.stack.selectable_axes()
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let conversion = &self.stack.conversion;
        context.check_decoded_bytes(conversion.stored().byte_len()? as u64)?;
        let first = if self.stack.count > 1 { output.rows().get(0) } else { 0 };
        let (mut player, mut next) = match output.resume::<(P, usize)>() {
            Some((player, next)) if next <= first => (player, next),
            _ => ((self.start)(context)?, 0),
        };
        for (index, slot) in self.stack.slots(output)? {
            for frame in next..=index {
                context.check_interrupt()?;
                let canvas = player.advance(context)?;
                if frame == index {
                    conversion.apply(canvas, slot, context)?;
                }
            }
            next = index + 1;
        }
        output.suspend((player, next));
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.stack.verify(verification)
    }
}
