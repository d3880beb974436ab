//! Entries of frames that are each drawn over the one before.

use zt_core::codec::{Buffer, Decoder, Output, Verification};
use zt_core::{Context, Entry, Error, Integrity, Result};

use crate::convert::Conversion;
use crate::frames::{Stack, frames_entry};
use crate::picture::Picture;
use crate::transform::Transform;

/// Composites an animation's frames in order.
pub trait Player: Send + 'static {
    /// Draws the next frame and lends the whole canvas, aligned for its samples.
    ///
    /// # Errors
    /// If the frame cannot be decoded.
    fn advance(&mut self, context: &Context) -> Result<&[u8]>;

    /// Decodes the next frame to see that it is whole, and need not draw it. Once this is called,
    /// [`advance`](Self::advance) is not.
    ///
    /// # Errors
    /// If the frame cannot be decoded.
    fn check(&mut self, context: &Context) -> Result<()> {
        self.advance(context).map(drop)
    }

    /// After [`advance`](Self::advance) has failed, moves to the next frame that owes nothing to
    /// those before it, and returns its index. By default there is none.
    fn recover(&mut self) -> Option<usize> {
        None
    }
}

/// What is known of the frames that an animation has lost at its end.
#[derive(Clone, Debug)]
pub struct Missing {
    /// How many frames it should have, counting those that it has.
    pub stated: usize,
    /// Why it has not.
    pub error: Error,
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
        let animation = Animation::new(stack.clone(), stack.count > 1, None, start);
        Ok(with_delays(stack.entry(animation)?, delays))
    }

    /// As [`animation`](Self::animation), for one that stops short, with the delays of its whole
    /// frames. It has an axis of frames however few they are.
    ///
    /// If frames are known to be `missing`, it ends early only under salvage. Otherwise it keeps
    /// its stated length, and a read fails if it wants one of them.
    ///
    /// # Errors
    /// As [`frames`](Self::frames).
    pub fn cut_animation<P: Player>(
        &self,
        transform: Transform,
        delays: Vec<f64>,
        missing: Option<Missing>,
        context: &Context,
        start: impl Fn(&Context) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let (mut count, mut end) = (delays.len(), None);
        if let Some(Missing { stated, error }) = missing {
            if count == 0 {
                return Err(error);
            }
            let outcome = format_args!("it ends after frame {}", count - 1);
            if let Err(refusal) = context.salvage(error.clone(), outcome) {
                context.remark(format_args!("only {count} frames are whole: {}", error.message()));
                (count, end) = (stated, Some((count, refusal)));
            }
        }
        let stack = Stack::new(self, transform, count)?;
        let animation = Animation::new(stack.clone(), true, end, start);
        let entry = frames_entry(&stack.conversion, count, animation)?;
        Ok(entry.with_row_attributes([("delays", delays)].into_iter().collect()))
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

type Start = dyn Fn(&Context) -> Result<Box<dyn Player>> + Send + Sync;

struct Animation {
    conversion: Conversion,
    count: usize,
    has_frame_axis: bool,
    /// The first frame that is not there, and what a read of it or a later one fails with.
    end: Option<(usize, Error)>,
    start: Box<Start>,
}

impl Animation {
    fn new<P: Player>(
        Stack { conversion, count }: Stack,
        has_frame_axis: bool,
        end: Option<(usize, Error)>,
        start: impl Fn(&Context) -> Result<P> + Send + Sync + 'static,
    ) -> Self {
        let start = move |context: &Context| Ok(Box::new(start(context)?) as Box<dyn Player>);
        Self { conversion, count, has_frame_axis, end, start: Box::new(start) }
    }
}

struct Playback {
    player: Box<dyn Player>,
    /// The earliest frame that can still be shown.
    earliest: usize,
    /// The frame that the player draws next: a later one while it is passing over damage.
    next: usize,
    /// Under salvage, a copy of the last canvas that was drawn whole.
    last_good: Option<Buffer>,
}

impl Playback {
    fn show(
        &mut self,
        index: usize,
        conversion: &Conversion,
        slot: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        self.earliest = index + 1;
        while self.next <= index {
            context.check_interrupt()?;
            let frame = self.next;
            self.next += 1;
            match self.player.advance(context) {
                Ok(canvas) => {
                    if context.salvages() {
                        let copy = self.last_good.take();
                        let copy = copy.map_or_else(|| context.allocate(canvas.len()), Ok)?;
                        self.last_good.insert(copy).copy_from_slice(canvas);
                    }
                    if frame == index {
                        return conversion.apply_sparingly(canvas, slot, context);
                    }
                }
                Err(error) => self.pass_over(frame, error, context)?,
            }
        }
        match &self.last_good {
            Some(canvas) => conversion.apply_sparingly(canvas, slot, context),
            None => conversion.fill_partly(slot, context, |_| Ok(Some(0..0))),
        }
    }

    fn pass_over(&mut self, frame: usize, error: Error, context: &Context) -> Result<()> {
        let resumed = self.player.recover();
        self.next = resumed.unwrap_or(usize::MAX);
        let frames = match resumed {
            Some(next) => format!("frames {frame} to {}", next - 1),
            None => format!("the frames from {frame} on"),
        };
        let stand_in =
            if self.last_good.is_some() { "repeat the last good one" } else { "are zeros" };
        context.salvage(error, format_args!("{frames} {stand_in}"))
    }
}

impl Decoder for Animation {
    fn selectable_axes(&self) -> usize {
        usize::from(self.has_frame_axis)
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        self.conversion.check_pixels(context)?;
        context.check_decoded_bytes(self.conversion.stored().byte_len()? as u64)?;
        let bounds = if self.has_frame_axis { output.rows().bounds() } else { 0..1 };
        if let Some((_, error)) = self.end.as_ref().filter(|(end, _)| bounds.end > *end) {
            return Err(error.clone());
        }
        let wanted = if self.has_frame_axis { output.rows().iter().collect() } else { vec![0] };
        let mut playback = match output.resume::<Playback>() {
            Some(playback) if playback.earliest <= bounds.start => playback,
            _ => Playback { player: (self.start)(context)?, earliest: 0, next: 0, last_good: None },
        };
        let bytes = output.bytes()?;
        for (slot, &index) in bytes.chunks_exact_mut(bytes.len() / wanted.len()).zip(&wanted) {
            playback.show(index, &self.conversion, slot, context)?;
        }
        output.suspend(playback);
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        if !self.conversion.is_huge() {
            verification.decode_all()?;
        } else if let Some((_, error)) = &self.end {
            return Err(error.clone());
        } else {
            self.conversion.check_pixels(context)?;
            let frame_len = self.conversion.stored().byte_len()? as u64;
            context.check_streamed_bytes(frame_len.saturating_mul(self.count as u64))?;
            let mut player = (self.start)(context)?;
            for _ in 0..self.count {
                context.check_interrupt()?;
                player.check(context)?;
            }
        }
        Ok(self.conversion.stored().integrity())
    }
}
