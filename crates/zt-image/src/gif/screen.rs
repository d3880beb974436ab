//! The walk through a file that finds its frames.

use std::sync::Arc;

use zt_core::{Context, Error, ErrorKind, Result, Source};
use zt_picture::PutRows;

use super::blocks::{
    Control, EXTENSION, Frame, IMAGE, TRAILER, has_signature, read_frame, read_length,
    read_palette, skip_sub_blocks,
};
use super::lzw::Decompressor;
use crate::scanline::{BLACK, gray_ramp, is_gray_ramp};
use crate::stream::Stream;
use crate::trailing::remark_trailing;

/// The logical screen, grown to hold every frame, of which there is at least one.
pub(super) struct Screen {
    pub(super) source: Source,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) background: u8,
    pub(super) frames: Vec<Frame>,
    /// Whether another frame was begun after these, and is lost.
    pub(super) has_lost_frame: bool,
}

impl Screen {
    /// `wants_first` is whether a first frame that is cut is of use although more were to follow.
    pub(super) fn read(source: &Source, wants_first: bool, context: &Context) -> Result<Self> {
        let mut stream = Stream::at(source, 0)?;
        if !has_signature(&stream.array::<6>()?) {
            return Err(Error::damaged("the GIF signature is missing"));
        }
        let (width, height) = (read_length(&mut stream)?, read_length(&mut stream)?);
        let [flags, background, _aspect] = stream.array()?;
        let grays = gray_ramp().collect();
        let global = read_palette(&mut stream, flags, &grays)?;
        let background = if global.is_some() { background } else { 0 };
        let global = global.unwrap_or_else(|| grays.clone());
        let (source, frames) = (source.clone(), Vec::new());
        let mut screen = Self { source, width, height, background, frames, has_lost_frame: false };
        let mut control = Control::default();
        match screen.read_blocks(&mut stream, &mut control, [&global, &grays], context) {
            Ok(()) if screen.frames.is_empty() => {
                return Err(Error::damaged("there are no frames"));
            }
            Ok(()) => remark_trailing(&screen.source, stream.position(), context),
            Err(error) if error.kind() != ErrorKind::Damaged || screen.frames.is_empty() => {
                return Err(error);
            }
            Err(error) => screen.stop_short(error, &control, wants_first, context)?,
        }
        for Frame { columns, rows, .. } in &screen.frames {
            screen.width = screen.width.max(columns.end);
            screen.height = screen.height.max(rows.end);
        }
        Ok(screen)
    }

    /// Reads up to the trailer. A frame is listed as soon as its data begins.
    fn read_blocks(
        &mut self,
        stream: &mut Stream,
        control: &mut Control,
        [global, grays]: [&Arc<[[u8; 4]]>; 2],
        context: &Context,
    ) -> Result<()> {
        loop {
            match stream.byte()? {
                EXTENSION => control.read_extension(stream)?,
                IMAGE => {
                    context.check_interrupt()?;
                    context.limits().check_header_bytes(size_of_val(&self.frames[..]) as u64)?;
                    control.has_begun = true;
                    let frame = read_frame(&self.source, stream, control, global, grays)?;
                    let frame = self.frames.push_mut(frame);
                    control.end_frame();
                    let _code_size = stream.byte()?;
                    skip_sub_blocks(stream)?;
                    frame.data.end = stream.position();
                }
                TRAILER => return Ok(()),
                // Some writers end a block twice.
                0 => {}
                byte => return Err(Error::damaged(format!("no block starts with {byte:#04x}"))),
            }
        }
    }

    /// Keeps the whole frames of a file whose blocks end in `error`. GIF states no number of
    /// frames, so that is only a warning. A still with rows missing is left for a read to report.
    fn stop_short(
        &mut self,
        error: Error,
        control: &Control,
        wants_first: bool,
        context: &Context,
    ) -> Result<()> {
        self.has_lost_frame = control.has_begun;
        if let [earlier @ .., last] = &self.frames[..]
            && last.data.end == self.source.size()
            && !self.has_every_pixel(last, context)?
        {
            // An animation with no whole frame has nothing to give.
            let is_animation = control.loops || last.centiseconds > 0;
            match earlier {
                [] if is_animation && !wants_first => return Err(error),
                [] => return Ok(()),
                _ => self.has_lost_frame = self.frames.pop().is_some(),
            }
        }
        let (cause, last) = (error.message(), self.frames.len() - 1);
        context.warn(format_args!("{cause}; there is no trailer, and it ends after frame {last}"))
    }

    /// Gives the indices of each row of `frame`, in the order that they are stored.
    pub(super) fn each_row(
        &self,
        frame: &Frame,
        put: &mut PutRows<'_>,
        context: &Context,
    ) -> Result<()> {
        if frame.columns.is_empty() || frame.rows.is_empty() {
            return Ok(());
        }
        let mut decompressor = Decompressor::new(&self.data(frame)?)?;
        let mut row = vec![0; frame.columns.len()];
        frame.rows.clone().try_for_each(|_| {
            context.check_interrupt()?;
            decompressor.fill(&mut &mut row[..])?;
            put(&row)
        })
    }

    fn has_every_pixel(&self, frame: &Frame, context: &Context) -> Result<bool> {
        match self.each_row(frame, &mut |_| Ok(()), context) {
            Err(error) if error.kind() == ErrorKind::Damaged => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// The LZW code size and the sub-blocks of `frame`.
    pub(super) fn data(&self, frame: &Frame) -> Result<Source> {
        self.source.slice(frame.data.start, frame.data.end - frame.data.start)
    }

    /// Later frames cannot open holes in a canvas that began without any.
    pub(super) fn has_alpha(&self) -> bool {
        self.frames[0].transparent.is_some()
    }

    pub(super) fn is_gray(&self) -> bool {
        !self.has_alpha() && self.frames.iter().all(|frame| is_gray_ramp(&frame.palette))
    }

    /// The colours of the canvas, if an index means the same in every frame.
    pub(super) fn shared_palette(&self) -> Option<Vec<[u8; 4]>> {
        let Frame { palette, transparent, .. } = &self.frames[0];
        let agrees = |frame: &Frame| {
            frame.palette == *palette && (!self.has_alpha() || frame.transparent == *transparent)
        };
        let mut colors = self.frames.iter().all(agrees).then(|| palette.to_vec())?;
        if let Some(index) = transparent.map(usize::from) {
            colors.resize(colors.len().max(index + 1), BLACK);
            colors[index][3] = 0;
        }
        Some(colors)
    }
}
