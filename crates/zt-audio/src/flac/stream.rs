//! The frames of a FLAC file. Each states its position, so a seek is a bisection and needs no index.

use std::sync::Arc;

use symphonia::core::checksum::Md5;
use zt_core::codec::Verification;
use zt_core::{Context, Error, ErrorKind, Integrity, Result, Source};

use super::frame::{FrameDecoder, Sample};
use super::header::{self, Header};
use super::metadata::StreamInfo;
use crate::ahead::ReadAhead;
use crate::id3;
use crate::stream::{BlockReader, Blocks, Reader, Stream, cut_short};
use crate::tags::Tags;

/// STREAMINFO states a frame's size in 24 bits.
const LONGEST_FRAME: u64 = 1 << 24;

/// Bytes and samples that are quicker to decode through than to bisect.
const NEAR_BYTES: u64 = 16 << 10;
const NEAR_SAMPLES: u64 = 1 << 15;

/// Chance makes one false header in many megabytes. Each costs a decode to rule out.
const MAX_FALSE_HEADERS: usize = 32;

/// The start of a frame, or the end of the last.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    position: u64,
}

/// How the numbers in frame headers become positions.
#[derive(Clone, Copy)]
struct Numbering {
    first: u64,
    samples_each: u64,
}

impl Numbering {
    fn position(self, header: &Header) -> Option<u64> {
        header.number.checked_sub(self.first)?.checked_mul(self.samples_each)
    }
}

#[derive(Clone)]
pub(super) struct FlacStream {
    info: StreamInfo,
    frames: Source,
    numbering: Numbering,
    len: u64,
}

impl FlacStream {
    pub(super) fn open(info: StreamInfo, frames: &Source, context: &Context) -> Result<Self> {
        // With no length to go by, the frames must reach the end, so tags there have to go.
        let frames = match info.len {
            Some(_) => frames.clone(),
            None => id3::read_trailing(frames, &mut Tags::default())?,
        };
        let numbering = Numbering { first: 0, samples_each: 1 };
        let mut stream = Self { info, frames, numbering, len: info.len.unwrap_or(0) };
        let mut cursor = Cursor::new(&stream)?;
        let mut block = Vec::<i32>::new();
        // Old encoders number samples without setting the bit that says so; the second frame tells.
        if let Some((first, len)) = cursor.decode_at(0, &mut block)? {
            let second = cursor.header_at(len)?;
            let counts_frames = second.is_none_or(|second| second.number == first.number + 1);
            let samples_each = if counts_frames { first.block_size as u64 } else { 1 };
            stream.numbering = Numbering { first: first.number, samples_each };
        }
        if info.len.is_none() {
            let mut cursor = Cursor::new(&stream)?;
            cursor.approach(u64::MAX, &mut block)?;
            while cursor.next.offset < stream.frames.size() {
                context.check_interrupt()?;
                cursor.advance(&mut block)?;
            }
            stream.len = cursor.next.position;
        }
        Ok(stream)
    }
}

impl Stream for FlacStream {
    fn len(&self) -> u64 {
        self.len
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let channels = self.info.channels;
        BlockReader::boxed(FlacBlocks { stream: self, cursor: None }, channels)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let mut cursor = Cursor::new(self)?;
        let (mut block, mut md5) = (Vec::new(), Md5::default());
        while cursor.next.position < self.len {
            verification.context().check_interrupt()?;
            cursor.advance(&mut block)?;
            self.info.digest(&block, &mut md5);
        }
        if self.info.md5.is_some_and(|expected| expected != md5.md5()) {
            return Err(Error::damaged("the samples do not match the MD5 in STREAMINFO"));
        }
        Ok(Integrity::Checksummed)
    }
}

struct FlacBlocks {
    stream: Arc<FlacStream>,
    cursor: Option<Cursor>,
}

impl Blocks for FlacBlocks {
    fn decode(&mut self, position: u64, block: &mut Vec<f32>) -> Result<u64> {
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            none => none.insert(Cursor::new(&self.stream)?),
        };
        if position.checked_sub(cursor.next.position).is_none_or(|gap| gap > NEAR_SAMPLES) {
            cursor.approach(position, block)?;
        }
        loop {
            let start = cursor.next.position;
            cursor.advance(block)?;
            if position < cursor.next.position {
                return Ok(start);
            }
        }
    }
}

struct Cursor {
    info: StreamInfo,
    numbering: Numbering,
    ahead: ReadAhead,
    decoder: FrameDecoder,
    next: Place,
}

impl Cursor {
    fn new(stream: &FlacStream) -> Result<Self> {
        Ok(Self {
            info: stream.info,
            numbering: stream.numbering,
            ahead: ReadAhead::new(&stream.frames),
            decoder: FrameDecoder::new(stream.info)?,
            next: Place::default(),
        })
    }

    fn header_at(&mut self, offset: u64) -> Result<Option<Header>> {
        Ok(Header::parse(self.ahead.up_to(offset, header::LONGEST)?))
    }

    /// Decodes the frame at `offset` and returns its header and length; `None` if the file ends first.
    fn decode_at<S: Sample>(
        &mut self,
        offset: u64,
        block: &mut Vec<S>,
    ) -> Result<Option<(Header, u64)>> {
        let left = self.ahead.size() - offset;
        let Some(header) = self.header_at(offset)? else {
            return if left < header::LONGEST {
                Ok(None)
            } else {
                Err(Error::damaged("a frame header is damaged"))
            };
        };
        // Only a perverse encoder makes a frame longer than its samples are uncompressed.
        let mut wanted =
            (header.block_size * self.info.channels) as u64 * u64::from(self.info.bits + 1) / 8
                + 64;
        loop {
            let bytes = self.ahead.at_least(offset, wanted)?;
            let held = bytes.len() as u64;
            match self.decoder.decode(&header, bytes, block)? {
                Some(len) => return Ok(Some((header, len as u64))),
                None if held == left => return Ok(None),
                None if held >= LONGEST_FRAME => return Err(Error::damaged("a frame has no end")),
                None => wanted = held * 2,
            }
        }
    }

    /// Decodes the next frame, which must follow on from the last and keep within the length.
    fn advance<S: Sample>(&mut self, block: &mut Vec<S>) -> Result<()> {
        let Place { offset, position } = self.next;
        let decoded = self.decode_at(offset, block).map_err(|error| match error.kind() {
            ErrorKind::Damaged => {
                Error::damaged(format!("{} at sample {position}", error.message()))
            }
            _ => error,
        })?;
        let Some((header, len)) = decoded else {
            return Err(match self.info.len {
                Some(declared) => cut_short(declared, position),
                None => Error::damaged(format!("cut short in a frame, after {position} samples")),
            });
        };
        if self.numbering.position(&header) != Some(position) {
            return Err(Error::damaged(format!(
                "frames are missing or repeated at sample {position}"
            )));
        }
        let next = Place { offset: offset + len, position: position + header.block_size as u64 };
        if let Some(declared) = self.info.len.filter(|&declared| next.position >= declared)
            && (next.position > declared || self.header_at(next.offset)?.is_some())
        {
            return Err(Error::damaged(format!(
                "the header says {declared} samples, but there are more"
            )));
        }
        self.next = next;
        Ok(())
    }

    /// Moves to a frame at or shortly before `position`.
    fn approach<S: Sample>(&mut self, position: u64, scratch: &mut Vec<S>) -> Result<()> {
        if position < self.next.position {
            self.next = Place::default();
        }
        let mut end = self.ahead.size();
        while end - self.next.offset > NEAR_BYTES {
            let middle = self.next.offset.midpoint(end);
            match self.first_frame_within(middle, end, scratch)? {
                Some(frame) if frame.position <= position => self.next = frame,
                _ => end = middle,
            }
        }
        Ok(())
    }

    /// The first frame that starts in the range and passes its checksum.
    fn first_frame_within<S: Sample>(
        &mut self,
        start: u64,
        end: u64,
        scratch: &mut Vec<S>,
    ) -> Result<Option<Place>> {
        let (mut offset, mut false_headers) = (start, 0);
        while offset < end {
            let bytes = self.ahead.at_least(offset, 1)?;
            let skipped = bytes.iter().position(|&byte| byte == 0xff).unwrap_or(bytes.len());
            offset += skipped as u64;
            if offset < end && self.header_at(offset)?.is_some() {
                match self.decode_at(offset, scratch) {
                    Ok(Some((header, _))) => {
                        return Ok(self
                            .numbering
                            .position(&header)
                            .map(|position| Place { offset, position }));
                    }
                    Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                    _ if false_headers == MAX_FALSE_HEADERS => break,
                    _ => false_headers += 1,
                }
            }
            offset += 1;
        }
        Ok(None)
    }
}
