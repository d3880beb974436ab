//! The frame control chunk (PNG, 11.3.6.2).

use png::chunk::{IDAT, fcTL, fdAT};
use png::{BlendOp, DisposeOp, FrameControl};
use zt_core::{Context, Error, ErrorKind, Result, Source};
use zt_picture::Missing;

use crate::png::chunks::Chunks;
use crate::png::data::Place;
use crate::png::decoder::has_whole_stream;
use crate::png::header::Header;

const LEN: usize = 26;

pub(super) struct Frame {
    pub(super) control: FrameControl,
    pub(super) place: Place,
}

/// The whole frames of a file, and what is known of those that it has lost after them.
pub(super) fn read_all(
    source: &Source,
    header: &Header,
    context: &Context,
) -> Result<(Vec<Frame>, Option<Missing>)> {
    let Some(stated) = header.frame_count else {
        let place = Place { offset: header.pixels_at, is_frame: false };
        return Ok((
            vec![Frame { control: whole_frame(header.height, header.width), place }],
            None,
        ));
    };
    let mut frames = Vec::new();
    let damage = match walk(source, header, &mut frames, context) {
        Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
        outcome => outcome.err(),
    };
    // Only its stream tells whether the last frame had all its chunks before the damage. If it is
    // the only one, the file is a still, whose first rows are worth having.
    if let Some(last) = frames.last().filter(|_| damage.is_some() && stated > 1)
        && !has_whole_stream(source, last.place, context)?
    {
        frames.pop();
    }
    let found = frames.len();
    if found > stated {
        context.remark(format_args!("it has {found} frames; the {stated} that it states are read"));
        frames.truncate(stated);
    }
    let too_few = || Error::damaged(format!("it states {stated} frames but has {found}"));
    Ok((
        frames,
        (found < stated).then(|| Missing { stated, error: damage.unwrap_or_else(too_few) }),
    ))
}

fn walk(
    source: &Source,
    header: &Header,
    frames: &mut Vec<Frame>,
    context: &Context,
) -> Result<()> {
    let mut chunks = Chunks::new(source.reader())?;
    let mut sequence = 0_u32..;
    // Control and data chunks share one sequence, so that a lost or a moved one shows (4.9.2).
    let mut check_number = |data: &[u8]| {
        let found = data.first_chunk().copied().map(u32::from_be_bytes);
        if found == sequence.next() {
            return Ok(());
        }
        Err(Error::damaged("the chunks of the frames are out of sequence"))
    };
    while let Some(kind) = chunks.advance()? {
        context.check_interrupt()?;
        if kind == fcTL {
            context.limits().check_header_bytes(size_of_val(&frames[..]) as u64)?;
            let data = chunks.data(LEN)?;
            chunks.damage()?.map_or(Ok(()), Err)?;
            check_number(&data)?;
            let control = parse(&data).filter(|control| lies_within(control, header));
            let control = control.ok_or_else(|| Error::damaged("an fcTL chunk is malformed"))?;
            frames.push(Frame { control, place: Place { offset: chunks.end(), is_frame: true } });
        } else if kind == fdAT {
            if let Err(error) = check_number(&chunks.data(4)?) {
                // The data may then be another frame's, whole and with a right checksum.
                frames.pop();
                return Err(error);
            }
        } else if kind == IDAT && !is_default_image(frames, header) {
            return Err(Error::damaged("an IDAT chunk belongs to a frame that it cannot hold"));
        }
    }
    Ok(())
}

/// Whether `IDAT` may come now: as no frame at all, or as a first one that fills the canvas.
fn is_default_image(frames: &[Frame], header: &Header) -> bool {
    match frames {
        [first] => covers(&first.control, header),
        _ => frames.is_empty(),
    }
}

pub(super) fn covers(frame: &FrameControl, header: &Header) -> bool {
    (frame.height as usize, frame.width as usize) == (header.height, header.width)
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

/// Sets the delay exactly if it is whole milliseconds or that of a usual frame rate, and else to
/// the millisecond, or as finely as 16 bits allow.
pub(super) fn set_delay(frame: &mut FrameControl, seconds: f64) {
    let is_whole = |value: f64| (value - value.round()).abs() < 1e-6;
    // NTSC's rates are whole numbers over 1001.
    let exact =
        [1.0, 1001.0].map(|numerator| numerator / seconds).into_iter().find(|&denominator| {
            !is_whole(seconds * 1000.0)
                && is_whole(denominator)
                && denominator <= f64::from(u16::MAX)
        });
    let finest = (f64::from(u16::MAX) / seconds).clamp(1.0, 1000.0);
    frame.delay_den = exact.map_or(finest, f64::round) as u16;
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
