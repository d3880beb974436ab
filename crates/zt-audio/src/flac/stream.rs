//! The frames of a FLAC file as a stream: where they end, and what stands in for damaged ones.

use std::ops::Range;
use std::sync::Arc;

use symphonia::core::checksum::Md5;
use zt_core::codec::Verification;
use zt_core::{Context, Error, Integrity, Result, Source};

use super::cursor::{Cursor, Numbering, Place, Step};
use super::header::{self, Header};
use super::metadata::{SIGNATURE, StreamInfo};
use crate::ahead::ReadAhead;
use crate::id3;
use crate::stream::{
    BlockReader, Blocks, Cut, Opened, Reader, Stream, cut_short, silent, warn_of_cut_frame,
};
use crate::tags::Tags;

/// Samples that are quicker to decode through than to bisect.
const NEAR_SAMPLES: u64 = 1 << 15;

/// How much silence is made at a time.
const SILENT_BLOCK: u64 = 1 << 12;

/// The signature and the header of STREAMINFO, as the last block and as one of several.
const FILE_STARTS: [&[u8; 8]; 2] = [b"fLaC\x80\0\0\x22", b"fLaC\0\0\0\x22"];

const JOINED: &str = "another FLAC file is joined on, and is not read";

struct FlacStream {
    info: StreamInfo,
    frames: Source,
    numbering: Numbering,
    len: u64,
    context: Context,
}

pub(super) fn open(info: StreamInfo, frames: &Source, context: &Context) -> Result<Opened> {
    let frames = id3::read_trailing(frames, &mut Tags::default())?;
    let numbering = Numbering::read(info, &frames)?;
    let len = info.len.unwrap_or(0);
    let mut stream = FlacStream { info, frames, numbering, len, context: context.clone() };
    let ends_as_stated = stream
        .last_header_end()?
        .is_some_and(|end| info.len == Some(end) && stream.frames.size() <= info.max_len(end));
    if !ends_as_stated {
        stream.leave_out_second_file()?;
    }
    // Salvage must know whether the last frame is whole, since a cut one ends the audio early.
    let cut = if ends_as_stated && !context.salvages() { None } else { stream.find_end()? };
    Ok(Opened { stream: Arc::new(stream), cut })
}

impl FlacStream {
    fn cursor(&self) -> Result<Cursor> {
        Cursor::new(self.info, self.numbering, &self.frames)
    }

    /// The position at which the last frame ends, by its header alone.
    fn last_header_end(&self) -> Result<Option<u64>> {
        let size = self.frames.size();
        let tail_len = size.min(self.info.verbatim_len(self.info.block_sizes[1].into()));
        let tail = self.frames.bytes(size - tail_len, tail_len)?;
        let header = |start| Header::parse(&tail[start..]).filter(|h| h.agrees_with(&self.info));
        let last = (0..tail.len()).rev().filter(|&start| tail[start] == 0xff).find_map(header);
        Ok(last
            .and_then(|last| self.numbering.position(&last)?.checked_add(last.block_size as u64)))
    }

    /// The frames of a file that was joined on are numbered as ours are, and would mislead a seek.
    fn leave_out_second_file(&mut self) -> Result<()> {
        let (mut ahead, mut offset) = (ReadAhead::new(&self.frames), 0);
        while let bytes = ahead.at_least(offset, 8)?
            && bytes.len() >= 8
        {
            self.context.check_interrupt()?;
            if let Some(found) = bytes.array_windows().position(|at| FILE_STARTS.contains(&at)) {
                self.frames = self.frames.slice(0, offset + found as u64)?;
                return self.context.warn(JOINED);
            }
            offset += bytes.len() as u64 - 7;
        }
        Ok(())
    }

    /// Sets the length to that of the frames that are there.
    fn find_end(&mut self) -> Result<Option<Cut>> {
        let (mut cursor, mut block) = (self.cursor()?, Vec::<i32>::new());
        cursor.approach(u64::MAX, &mut block)?;
        let damage = loop {
            self.context.check_interrupt()?;
            match cursor.advance(&mut block, &self.context)? {
                Step::Frame => {}
                Step::Damage(_, Some(resumption)) => cursor.next = resumption,
                Step::Damage(error, None) => break Some(error),
                Step::End => break None,
            }
        };
        let Place { offset, position: present } = cursor.next;
        let (declared, left) = (self.info.len, self.frames.size() - offset);
        self.len = present;
        match (declared, damage) {
            (Some(declared), _) if present > declared => {
                let fault = format!("the header says {declared} samples, but there are more");
                let error = Error::damaged(fault);
                if self.context.salvages() {
                    self.context.salvage(error, format_args!("all {present} are read"))?;
                    return Ok(None);
                }
                // The last stated sample is held back, so that a read of all of them fails.
                self.len = declared - 1;
                Ok(Some(Cut { error, declared: Some(declared) }))
            }
            (Some(declared), _) if present == declared => Ok(None),
            (_, Some(error)) => Ok(Some(Cut { error, declared })),
            (Some(declared), None) => Ok(Cut::short(declared, present)),
            (None, None) if left > 0 => warn_of_cut_frame(present, &self.context).map(|()| None),
            (None, None) => Ok(None),
        }
    }

    /// Reports what follows `place`, if that is the end of the last frame.
    fn check_end(&self, place: Place) -> Result<()> {
        let left = self.frames.size() - place.offset;
        if place.position != self.len || left == 0 || self.info.len != Some(self.len) {
            return Ok(());
        }
        let rest = self.frames.bytes(place.offset, left.min(header::LONGEST))?;
        if rest.starts_with(SIGNATURE) || Header::parse(&rest).is_some() {
            return self.context.warn(JOINED);
        }
        self.context.remark(format_args!("{left} bytes after the last frame are not audio"));
        Ok(())
    }

    /// Moves `cursor` past a step that gave no frame, and returns the samples that are lost.
    fn pass(&self, step: Step, cursor: &mut Cursor) -> (Error, Range<u64>) {
        let start = cursor.next.position;
        let (error, resumption) = match step {
            Step::Damage(error, resumption) => (error, resumption),
            _ => (cut_short(self.len, start), None),
        };
        let end = Place { offset: self.frames.size(), position: self.len };
        cursor.next = resumption.filter(|place| place.position < self.len).unwrap_or(end);
        (error, start..cursor.next.position)
    }
}

impl Stream for FlacStream {
    fn len(&self) -> u64 {
        self.len
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        let channels = self.info.channels;
        BlockReader::boxed(FlacBlocks { stream: self, cursor: None, lost: 0..0 }, channels)
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let (mut cursor, context) = (self.cursor()?, verification.context());
        let (mut block, mut md5) = (Vec::new(), Md5::default());
        while cursor.next.position < self.len {
            context.check_interrupt()?;
            match cursor.advance(&mut block, context)? {
                Step::Frame => self.info.digest(&block, &mut md5),
                step => return Err(self.pass(step, &mut cursor).0),
            }
        }
        if self.info.md5.is_some_and(|expected| expected != md5.md5()) {
            return Err(Error::damaged("the samples do not match the MD5 in STREAMINFO"));
        }
        self.check_end(cursor.next)?;
        Ok(Integrity::Checksummed)
    }
}

struct FlacBlocks {
    stream: Arc<FlacStream>,
    cursor: Option<Cursor>,
    /// The damaged stretch that salvage last made silent.
    lost: Range<u64>,
}

impl Blocks for FlacBlocks {
    fn decode(&mut self, position: u64, block: &mut Vec<f32>) -> Result<u64> {
        let stream = &*self.stream;
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            none => none.insert(stream.cursor()?),
        };
        if !self.lost.contains(&position)
            && position.checked_sub(cursor.next.position).is_none_or(|gap| gap > NEAR_SAMPLES)
        {
            cursor.approach(position, block)?;
        }
        while !self.lost.contains(&position) {
            let start = cursor.next.position;
            match cursor.advance(block, &stream.context)? {
                Step::Frame if position < cursor.next.position => {
                    return stream.check_end(cursor.next).map(|()| start);
                }
                Step::Frame => {}
                step => {
                    let (error, lost) = stream.pass(step, cursor);
                    if lost.contains(&position) {
                        stream.context.salvage(error, silent(lost.clone()))?;
                        self.lost = lost;
                    }
                }
            }
        }
        block.clear();
        let len = (self.lost.end - position).min(SILENT_BLOCK);
        block.resize(len as usize * stream.info.channels, 0.0);
        Ok(position)
    }
}
