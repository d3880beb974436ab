//! Finds frames that state their own length among tags and junk: MPEG audio, ADTS, AC-3 and AMR.

use std::ops::Range;

use zt_core::{Context, Error, Result, Source};

use crate::ahead::ReadAhead;
use crate::id3;
use crate::index::Index;
use crate::spans::Spans;
use crate::stream::silent;

/// How many headers in a row tell frames from junk.
const RUN: u64 = 3;

/// How far the first frame is looked for.
const MAX_LEADING_JUNK: u64 = 1 << 20;

/// What a frame's header says.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// In bytes, with the header.
    pub(crate) len: u64,
    /// None for a frame that only adds channels to the one before.
    pub(crate) samples: u64,
    pub(crate) rate: u32,
    pub(crate) channels: usize,
    /// The layer or profile, which a stream keeps.
    pub(crate) variant: u8,
}

impl Frame {
    fn is_like(&self, other: &Self) -> bool {
        (self.variant, self.rate) == (other.variant, other.rate)
    }
}

/// How one codec's frames are recognised.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    pub(crate) name: &'static str,
    pub(crate) parse: fn(&[u8]) -> Option<Frame>,
    /// The first byte of every header, if there is a fixed one.
    pub(crate) sync: Option<u8>,
    pub(crate) header_len: u64,
    pub(crate) max_len: u64,
    /// Whether the decoder averages the channels, so that their number may change.
    pub(crate) mixes: bool,
    /// The samples that the decoder gives for each that a header counts: 2 for HE-AAC.
    pub(crate) upsampling: u64,
}

impl Framing {
    /// The first of the run of frames that `bytes` start with. A shorter run counts if it ends
    /// where they do, or has a second header.
    pub(crate) fn run_at(&self, bytes: &[u8]) -> Option<Frame> {
        let first = (self.parse)(bytes)?;
        let mut offset = first.len as usize;
        for found in 1..RUN {
            match bytes.get(offset..) {
                Some([]) => break,
                Some(rest) if rest.len() as u64 >= self.header_len => {
                    offset += (self.parse)(rest).filter(|next| next.is_like(&first))?.len as usize;
                }
                _ if found > 1 => break,
                _ => return None,
            }
        }
        Some(first)
    }

    fn find(&self, ahead: &mut ReadAhead, offsets: Range<u64>) -> Result<Option<(u64, Frame)>> {
        for offset in offsets {
            if let Some(frame) = self.run_at(ahead.at_least(offset, RUN * self.max_len)?) {
                return Ok(Some((offset, frame)));
            }
        }
        Ok(None)
    }

    pub(crate) fn find_first(&self, ahead: &mut ReadAhead) -> Result<Option<(u64, Frame)>> {
        // At the very start, two headers are proof enough.
        let head = ahead.at_least(0, RUN * self.max_len)?;
        let leading = (self.parse)(head);
        if let Some(first) = leading
            && let Some(second) = head.get(first.len as usize..).and_then(self.parse)
            && second.is_like(&first)
        {
            return Ok(Some((0, first)));
        }
        // So is one whole frame that agrees with the run after the junk that follows it.
        Ok(match (leading, self.find(ahead, 0..ahead.size().min(MAX_LEADING_JUNK))?) {
            (Some(first), Some((offset, next)))
                if offset >= first.len && self.continues(&first, &next) =>
            {
                Some((0, first))
            }
            (_, run) => run,
        })
    }

    fn continues(&self, first: &Frame, frame: &Frame) -> bool {
        frame.is_like(first)
            && (self.mixes || frame.samples == 0 || frame.channels == first.channels)
    }

    /// Walks from header to header. `stated` is the number of frames, if a header gives it.
    pub(crate) fn scan(
        &self,
        source: &Source,
        stated: Option<u64>,
        context: &Context,
    ) -> Result<Frames> {
        let mut ahead = ReadAhead::new(source);
        let mut walk = Walk::default();
        let size = source.size();
        let first = match self.find_first(&mut ahead)? {
            None => (self.parse)(ahead.up_to(0, self.header_len)?).map(|frame| (0, frame)),
            first => first,
        };
        let Some((mut offset, first)) = first else {
            if size < self.header_len {
                return walk.finish(Index::new(), None, context);
            }
            return Err(Error::damaged(format!("there are no {} frames", self.name)));
        };
        if offset > 0 {
            context.remark(format_args!("{offset} bytes before the first frame are not audio"));
        }
        let (mut index, mut last_offset) = (Index::new(), offset);
        while offset < size {
            let bytes = ahead.at_least(offset, self.header_len.max(id3::MAX_HEADER_LEN))?;
            if let Some(frame) = (self.parse)(bytes).filter(|frame| self.continues(&first, frame)) {
                walk.stops_short = frame.len > size - offset;
                if walk.stops_short {
                    break;
                }
                walk.spans.push(offset, frame.len);
                if frame.samples == 0 && index.packets() > 0 {
                    index.extend_last(frame.len);
                } else {
                    index.push(frame.len, frame.samples * self.upsampling, context)?;
                }
                (last_offset, offset) = (offset, offset + frame.len);
            } else if let Some(len) = id3::tag_len(bytes) {
                offset += len;
            } else if (bytes.len() as u64) < self.header_len && bytes.first() == self.sync.as_ref()
            {
                walk.stops_short = true;
                break;
            } else {
                context.check_interrupt()?;
                let Some((found, frame)) = self.find(&mut ahead, offset..size)? else {
                    let left = size - offset;
                    context.remark(format_args!("{left} bytes after the last frame are not audio"));
                    break;
                };
                let mut resumed = found;
                if !self.continues(&first, &frame) {
                    // One header that differs from those on both sides has been damaged.
                    let next = (self.parse)(ahead.up_to(found + frame.len, self.header_len)?);
                    if next.is_none_or(|next| !self.continues(&first, &next)) {
                        return Err(changes(&first, &frame, index.samples()));
                    }
                    resumed += frame.len;
                }
                let is_torn = self.hides_header(&mut ahead, last_offset + 1..offset, resumed)?;
                walk.junk.push(Junk { before: index.packets(), len: resumed - offset, is_torn });
                offset = resumed;
            }
        }
        walk.finish(index, stated, context)
    }

    /// Whether a frame that ends at `end` starts among `offsets`. The frame that seemed to hold
    /// them has then lost bytes.
    fn hides_header(&self, ahead: &mut ReadAhead, offsets: Range<u64>, end: u64) -> Result<bool> {
        for offset in offsets.start.max(end.saturating_sub(self.max_len))..offsets.end {
            let frame = (self.parse)(ahead.up_to(offset, self.header_len)?);
            if frame.is_some_and(|frame| offset + frame.len == end) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The whole frames of a stream.
pub(crate) struct Frames {
    /// Where they lie in the source.
    pub(crate) spans: Spans,
    pub(crate) index: Index,
    /// Whether part of a frame follows them.
    pub(crate) stops_short: bool,
    /// The damage at which they end, since without salvage no later position is known.
    pub(crate) cut: Option<Error>,
}

/// Bytes between two frames.
struct Junk {
    before: usize,
    len: u64,
    /// Whether they are the rest of a frame.
    is_torn: bool,
}

#[derive(Default)]
struct Walk {
    spans: Spans,
    junk: Vec<Junk>,
    stops_short: bool,
}

impl Walk {
    /// Tells junk that was put in from frames that were destroyed, and stands in for those.
    fn finish(self, mut index: Index, stated: Option<u64>, context: &Context) -> Result<Frames> {
        let Self { spans, junk, stops_short } = self;
        if junk.is_empty() || index.packets() == 0 {
            return Ok(Frames { spans, index, stops_short, cut: None });
        }
        let lens = (0..index.packets()).map(|packet| index.bytes_of(packet).count() as u64);
        let sizes = Sizes::of(lens);
        let missing = stated.and_then(|stated| stated.checked_sub(index.packets() as u64));
        let samples_each = index.samples_of(0).end;
        let (mut mended, mut copied) = (Index::new(), 0);
        for stretch in &junk {
            copy_packets(&index, copied..stretch.before, &mut mended, context)?;
            copied = stretch.before;
            let (len, at) = (stretch.len, mended.samples());
            let is_harmless = match missing {
                Some(0) => true,
                Some(_) if junk.len() == 1 && !stops_short => false,
                _ => !stretch.is_torn && !sizes.could_be_frames(len),
            };
            if is_harmless {
                context.remark(format_args!("{len} bytes between two frames are not audio"));
                continue;
            }
            let frames = match missing {
                // The count is believed as far as the smallest frames would fill the stretch.
                Some(missing) if junk.len() == 1 && missing <= len / sizes.min + 1 => missing,
                _ => ((len as f64 / sizes.mean).round() as u64).max(1),
            };
            let error = Error::damaged(format!("{len} bytes after frame {copied} are not frames"));
            if !context.salvages() {
                index.truncate(stretch.before);
                return Ok(Frames { spans, index, stops_short: false, cut: Some(error) });
            }
            let lost = silent(at..at + frames * samples_each);
            context.salvage(
                error,
                format_args!("about {lost}, and those around them may be distorted"),
            )?;
            (0..frames).try_for_each(|_| mended.push(0, samples_each, context))?;
        }
        copy_packets(&index, copied..index.packets(), &mut mended, context)?;
        Ok(Frames { spans, index: mended, stops_short, cut: None })
    }
}

fn copy_packets(
    from: &Index,
    packets: Range<usize>,
    to: &mut Index,
    context: &Context,
) -> Result<()> {
    for packet in packets {
        let (bytes, samples) = (from.bytes_of(packet), from.samples_of(packet));
        to.push(bytes.end - bytes.start, samples.end - samples.start, context)?;
    }
    Ok(())
}

/// The lengths of a stream's frames, in bytes.
struct Sizes {
    min: u64,
    max: u64,
    mean: f64,
}

impl Sizes {
    fn of(lens: impl ExactSizeIterator<Item = u64>) -> Self {
        let count = lens.len() as f64;
        let (mut min, mut max, mut total) = (u64::MAX, 0, 0);
        for len in lens {
            (min, max, total) = (min.min(len), max.max(len), total + len);
        }
        Self { min, max, mean: total as f64 / count }
    }

    /// Whether some whole number of such frames could take `len` bytes.
    fn could_be_frames(&self, len: u64) -> bool {
        len.div_ceil(self.max) <= len / self.min
    }
}

fn changes(first: &Frame, frame: &Frame, position: u64) -> Error {
    let advice = if frame.is_like(first) { "" } else { "; split the file there" };
    Error::unsupported(format!(
        "one array cannot hold audio that changes from {} channels at {} Hz to {} at {} Hz, at sample {position}{advice}",
        first.channels, first.rate, frame.channels, frame.rate
    ))
}
