//! Entries of stills whose rows before any damage can still be read.

use std::ops::Range;

use zt_core::codec::{Buffer, Decoder, Output, Verification};
use zt_core::{Context, Entry, Error, ErrorKind, Integrity, Result};

use crate::convert::{Bands, Conversion};
use crate::frames::Stack;
use crate::huge::PutRows;
use crate::picture::Picture;
use crate::region::covers;
use crate::transform::Transform;

/// The most bytes that salvage makes up for a picture of which under a hundredth is there. Beyond,
/// it is more likely the stated size that is garbled.
const MAX_IDLE_ZEROS: usize = 64 << 20;

impl Picture {
    /// As [`still`](Self::still), for a decoder that keeps its second argument at the rows that
    /// are right so far. If it then meets damage, a selection or a crop within those rows reads
    /// all the same, and under salvage the other rows are zeros.
    ///
    /// # Errors
    /// As [`still`](Self::still).
    pub fn still_by_rows(
        &self,
        transform: Transform,
        decode: impl Fn(&mut [u8], &mut Range<usize>, &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        Conversion::new(self, transform)?.still_by_rows(decode)
    }
}

impl Conversion {
    /// As [`Picture::still_by_rows`]. The buffer and its rows are those of the
    /// [input](Self::with_input).
    ///
    /// # Errors
    /// If a frame other than the first is asked for, or the result is impossibly large.
    pub fn still_by_rows(
        self,
        decode: impl Fn(&mut [u8], &mut Range<usize>, &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let stack = Stack { conversion: self, count: 1 };
        stack.entry(Still { stack: stack.clone(), decode: Box::new(decode), stream: None })
    }

    /// As [`still_by_rows`](Self::still_by_rows), for a decoder that can also `stream` the rows
    /// without holding them, so that a huge picture is shrunk and verified in little memory. Unless
    /// they come `in_order`, from the top down, they serve only to verify.
    ///
    /// # Errors
    /// As [`still_by_rows`](Self::still_by_rows).
    pub fn streamed_still(
        self,
        decode: impl Fn(&mut [u8], &mut Range<usize>, &Context) -> Result<()> + Send + Sync + 'static,
        in_order: bool,
        stream: impl Fn(&mut PutRows<'_>, &Context) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Entry> {
        let stream = self.is_huge().then(|| Stream { in_order, rows: Box::new(stream) });
        let stack = Stack { conversion: self, count: 1 };
        stack.entry(Still { stack: stack.clone(), decode: Box::new(decode), stream })
    }
}

type Decode = dyn Fn(&mut [u8], &mut Range<usize>, &Context) -> Result<()> + Send + Sync;

struct Still {
    stack: Stack,
    decode: Box<Decode>,
    /// Only for a huge picture.
    stream: Option<Stream>,
}

type StreamRows = dyn Fn(&mut PutRows<'_>, &Context) -> Result<()> + Send + Sync;

struct Stream {
    in_order: bool,
    rows: Box<StreamRows>,
}

/// Damage, and the rows of the decoder's input that it has left alone.
struct Loss {
    error: Error,
    intact: Range<usize>,
}

impl Still {
    /// Fills the whole frame, of which `rows` are wanted now.
    fn fill(
        &self,
        output: &mut [u8],
        rows: Range<usize>,
        context: &Context,
    ) -> Result<Option<Loss>> {
        let conversion = &self.stack.conversion;
        conversion.check_pixels(context)?;
        if self.fill_in_bands(output, context)? {
            return Ok(None);
        }
        let mut loss = None;
        conversion.fill_partly(output, context, |pixels| {
            let mut intact = 0..0;
            match (self.decode)(pixels, &mut intact, context) {
                Err(error) if error.kind() == ErrorKind::Damaged && !error.is_panic() => {
                    self.judge(loss.insert(Loss { error, intact: intact.clone() }), rows, context)?;
                    Ok(Some(intact))
                }
                outcome => outcome.map(|()| None),
            }
        })?;
        Ok(loss)
    }

    /// Returns whether it did: only a huge picture is worth it, and damage needs all the rows.
    fn fill_in_bands(&self, output: &mut [u8], context: &Context) -> Result<bool> {
        let conversion = &self.stack.conversion;
        let stream = self.stream.as_ref().filter(|stream| stream.in_order);
        let bands = match stream {
            Some(_) => Bands::new(conversion, context)?,
            None => conversion.bands_after_decoding(context)?,
        };
        let Some(mut bands) = bands else { return Ok(false) };
        match self.put_rows(stream, &mut |rows| bands.push(rows, context), context) {
            Ok(()) => bands.finish(output, context).map(|()| true),
            Err(error) if error.kind() != ErrorKind::Damaged => Err(error),
            // A crop may lie within the rows that are whole.
            Err(_)
                if context.salvages()
                    || conversion.needed().height < conversion.stored().height =>
            {
                Ok(false)
            }
            Err(error) => context.salvage(error, "").map(|()| false),
        }
    }

    fn put_rows(
        &self,
        stream: Option<&Stream>,
        put: &mut PutRows<'_>,
        context: &Context,
    ) -> Result<()> {
        let len = self.stack.conversion.input().byte_len()?;
        if let Some(stream) = stream {
            context.check_streamed_bytes(len as u64)?;
            return (stream.rows)(put, context);
        }
        let mut pixels = context.allocate(len)?;
        (self.decode)(&mut pixels, &mut (0..0), context)?;
        put(&pixels)
    }

    /// Passes over a loss that `rows` of the result do not depend on, and else asks for salvage.
    fn judge(&self, loss: &Loss, rows: Range<usize>, context: &Context) -> Result<()> {
        let Loss { error, intact } = loss;
        let conversion = &self.stack.conversion;
        let (top, height) = (conversion.input_region().top, conversion.input().height);
        let lost: Vec<String> = [0..intact.start, intact.end..height]
            .into_iter()
            .filter(|rows| !rows.is_empty())
            .map(|rows| format!("{} to {}", top + rows.start, top + rows.end - 1))
            .collect();
        // Damage that is in no row in particular, such as a wrong checksum, may be in any.
        if lost.is_empty() {
            return context.salvage(error.clone(), "every row was decoded, but any may be wrong");
        }
        if covers(intact, &conversion.input_rows(rows)) {
            return Ok(());
        }
        let lost_len = conversion.input().byte_len()? / height * (height - intact.len());
        if lost_len > MAX_IDLE_ZEROS && intact.len() < height / 100 {
            return Err(error.clone());
        }
        context.salvage(error.clone(), format_args!("rows {} are zeros", lost.join(" and ")))
    }
}

impl Decoder for Still {
    fn selectable_axes(&self) -> usize {
        usize::from(!self.stack.conversion.is_planar())
    }

    /// The picture is decoded whole, whichever rows are wanted.
    fn granule(&self) -> usize {
        self.stack.conversion.shape()[0]
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let conversion = &self.stack.conversion;
        let height = conversion.shape()[0];
        if conversion.is_planar() || output.rows().len() == height {
            return self.fill(output.bytes()?, 0..height, context).map(drop);
        }
        let rows = output.rows().bounds();
        let (frame, loss) = match output.resume::<(Buffer, Option<Loss>)>() {
            Some((frame, Some(loss))) => {
                self.judge(&loss, rows, context)?;
                (frame, Some(loss))
            }
            Some(decoded) => decoded,
            None => {
                let mut frame =
                    context.allocate(conversion.dtype().byte_len(&conversion.shape())?)?;
                let loss = self.fill(&mut frame, rows, context)?;
                (frame, loss)
            }
        };
        output.put_rows(0, &frame)?;
        output.suspend((frame, loss));
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let (conversion, context) = (&self.stack.conversion, verification.context());
        if !conversion.is_huge() {
            return self.stack.verify(verification);
        }
        conversion.check_pixels(context)?;
        self.put_rows(self.stream.as_ref(), &mut |_| Ok(()), context)?;
        Ok(conversion.stored().integrity())
    }
}
