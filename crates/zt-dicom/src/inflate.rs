//! Positioned reads from a deflated data set (PS3.5 A.5).

use std::io::{ErrorKind, Read};
use std::sync::{Mutex, PoisonError};

use zt_core::codec::Reader;
use zt_core::{Error, Result, Source};
use zt_deflate::{Stream, Wrapper};

use crate::elements::discard;

struct Cursor {
    stream: Stream<Reader>,
    position: u64,
}

/// Keeps the streams that earlier reads left, so that frames in order are inflated once a thread.
pub(crate) struct Inflater {
    deflated: Source,
    idle: Mutex<Vec<Cursor>>,
}

impl Inflater {
    pub(crate) fn new(deflated: Source) -> Self {
        Self { deflated, idle: Mutex::default() }
    }

    /// Fills `buffer` unless the stream is cut, and returns the bytes written.
    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let mut cursor = self.take_cursor(offset);
        discard(&mut cursor.stream, offset - cursor.position)?;
        let len = read_up_to_cut(&mut cursor.stream, buffer)?;
        cursor.position = offset + len as u64;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(cursor);
        Ok(len)
    }

    /// The nearest cursor that is not past `offset`, or a new one in place of one that is.
    fn take_cursor(&self, offset: u64) -> Cursor {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let usable = (0..idle.len()).filter(|&i| idle[i].position <= offset);
        if let Some(nearest) = usable.max_by_key(|&i| idle[i].position) {
            return idle.swap_remove(nearest);
        }
        idle.pop();
        Cursor { stream: Stream::new(Wrapper::Raw, self.deflated.reader()), position: 0 }
    }
}

/// Fills `buffer` unless `stream` ends or is cut, and returns the bytes written.
pub(crate) fn read_up_to_cut(mut stream: impl Read, buffer: &mut [u8]) -> Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match stream.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(read) => len += read,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(Error::from_codec(error)),
        }
    }
    Ok(len)
}
