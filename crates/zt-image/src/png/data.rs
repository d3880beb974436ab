//! The zlib stream of one image, which is spread over chunks (PNG, 10.2).

use std::io::{self, BufRead, Read};

use png::chunk::{IDAT, fcTL, fdAT};
use zt_core::codec::Reader;
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::chunks::Chunks;
use crate::trailing::remark_trailing;

/// Where an image's chunks start, and whether it ends at the next frame's control chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) offset: u64,
    pub(crate) is_frame: bool,
}

/// Reads on past a wrong CRC and ends quietly where the file breaks off, keeping note of both:
/// only the stream can tell whether that has cost any pixels.
pub(super) struct Data<'a> {
    source: &'a Source,
    context: &'a Context,
    chunks: Chunks<Reader>,
    is_frame: bool,
    state: State,
    /// How many bytes were given, in all and before this chunk.
    given: u64,
    given_before: u64,
    /// The first wrong CRC, and how many bytes of the stream precede its chunk.
    pub(super) fault: Option<(Error, u64)>,
    /// Why the chunks stop before the image's end was announced.
    pub(super) break_off: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Between,
    Within,
    Ended,
}

impl<'a> Data<'a> {
    pub(super) fn new(source: &'a Source, place: Place, context: &'a Context) -> Self {
        Self {
            source,
            context,
            chunks: Chunks::at(source.reader(), place.offset),
            is_frame: place.is_frame,
            state: State::Between,
            given: 0,
            given_before: 0,
            fault: None,
            break_off: None,
        }
    }

    pub(super) fn file_len(&self) -> u64 {
        self.source.size()
    }

    /// Checks the chunks that the stream did not reach.
    pub(super) fn finish(&mut self) -> Result<()> {
        loop {
            match self.fill_buf()?.len() {
                0 => return Ok(()),
                len => self.consume(len),
            }
        }
    }

    /// Moves on until there are bytes to give, or the image has ended.
    fn settle(&mut self) -> Result<()> {
        loop {
            let damage = match self.state {
                State::Ended => return Ok(()),
                State::Within if !self.chunks.fill_buf()?.is_empty() => return Ok(()),
                State::Within => {
                    self.state = State::Between;
                    self.chunks.damage()?
                }
                State::Between => self.enter_chunk()?,
            };
            if let (Some(error), None) = (damage, &self.fault) {
                self.fault = Some((error, self.given_before));
            }
        }
    }

    fn enter_chunk(&mut self) -> Result<Option<Error>> {
        self.context.check_interrupt()?;
        self.given_before = self.given;
        match self.chunks.advance()? {
            Some(IDAT) => self.state = State::Within,
            Some(kind) if kind == fdAT && self.is_frame => {
                let _sequence_number = self.chunks.data(4)?;
                self.state = State::Within;
            }
            Some(kind) if kind == fcTL && self.is_frame => self.state = State::Ended,
            Some(_) => return self.chunks.pass(self.context),
            None => {
                self.state = State::Ended;
                remark_trailing(self.source, self.chunks.end(), self.context);
                return self.chunks.pass(self.context);
            }
        }
        Ok(None)
    }
}

impl BufRead for Data<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match self.settle() {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                (self.state, self.break_off) = (State::Ended, Some(error));
            }
            outcome => outcome?,
        }
        if self.state == State::Ended { Ok(&[]) } else { self.chunks.fill_buf() }
    }

    fn consume(&mut self, len: usize) {
        self.chunks.consume(len);
        self.given += len as u64;
    }
}

impl Read for Data<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
