//! The frame control chunk (PNG, 11.3.6.2).

use png::chunk::{IDAT, fcTL};
use png::{BlendOp, DisposeOp, FrameControl};
use zt_core::{Context, Error, Result, Source};

use crate::png::chunks::Chunks;
use crate::png::header::Header;

const LEN: usize = 26;

/// The frames of a file, and whether an image that is none of them comes first.
pub(super) fn read_all(
    source: &Source,
    header: &Header,
    context: &Context,
) -> Result<(Vec<FrameControl>, bool)> {
    let Some(declared) = header.frame_count else {
        return Ok((vec![whole_frame(header.height, header.width)], false));
    };
    let mut chunks = Chunks::new(source.reader())?;
    let (mut frames, mut hides_default) = (Vec::new(), false);
    while let Some(kind) = chunks.advance()? {
        context.check_interrupt()?;
        hides_default |= kind == IDAT && frames.is_empty();
        if kind == fcTL {
            let frame = parse(&chunks.data(LEN)?).filter(|frame| lies_within(frame, header));
            frames.push(frame.ok_or_else(|| Error::damaged("an fcTL chunk is malformed"))?);
        }
    }
    if frames.len() != declared {
        let found = frames.len();
        return Err(Error::damaged(format!("it declares {declared} frames but has {found}")));
    }
    Ok((frames, hides_default))
}

/// A frame that replaces the whole canvas.
pub(super) fn whole_frame(height: usize, width: usize) -> FrameControl {
    FrameControl {
        height: height as u32,
        width: width as u32,
        dispose_op: DisposeOp::None,
        blend_op: BlendOp::Source,
        ..FrameControl::default()
    }
}

/// In seconds. A denominator of zero stands for 100.
pub(super) fn delay(frame: &FrameControl) -> f64 {
    f64::from(frame.delay_num) / f64::from(if frame.delay_den == 0 { 100 } else { frame.delay_den })
}

/// Sets the delay to the millisecond, or as finely as 16 bits allow.
pub(super) fn set_delay(frame: &mut FrameControl, seconds: f64) {
    frame.delay_den = (f64::from(u16::MAX) / seconds).clamp(1.0, 1000.0) as u16;
    frame.delay_num = (seconds * f64::from(frame.delay_den)).round() as u16;
}

fn parse(data: &[u8]) -> Option<FrameControl> {
    let (words, rest) = data.split_at_checked(20)?;
    let word = |index: usize| u32::from_be_bytes(words.as_chunks().0[index]);
    let &[num_high, num_low, den_high, den_low, dispose, blend] = rest else { return None };
    Some(FrameControl {
        sequence_number: word(0),
        width: word(1),
        height: word(2),
        x_offset: word(3),
        y_offset: word(4),
        delay_num: u16::from_be_bytes([num_high, num_low]),
        delay_den: u16::from_be_bytes([den_high, den_low]),
        dispose_op: DisposeOp::from_u8(dispose)?,
        blend_op: BlendOp::from_u8(blend)?,
    })
}

pub(super) fn to_bytes(frame: &FrameControl) -> Vec<u8> {
    let words = [frame.sequence_number, frame.width, frame.height, frame.x_offset, frame.y_offset];
    let delay = [frame.delay_num, frame.delay_den].map(u16::to_be_bytes);
    let operations = [frame.dispose_op as u8, frame.blend_op as u8];
    [words.map(u32::to_be_bytes).as_flattened(), delay.as_flattened(), &operations].concat()
}

fn lies_within(frame: &FrameControl, header: &Header) -> bool {
    let fits = |offset: u32, len: u32, side: usize| {
        len > 0 && u64::from(offset) + u64::from(len) <= side as u64
    };
    fits(frame.x_offset, frame.width, header.width)
        && fits(frame.y_offset, frame.height, header.height)
}
