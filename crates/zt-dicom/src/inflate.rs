//! Positioned reads from a deflated data set (PS3.5 A.5).

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use flate2::bufread::DeflateDecoder;
use zt_core::codec::Reader;
use zt_core::{Error, Result, Source};

use crate::elements::discard;

struct Cursor {
    stream: DeflateDecoder<Reader>,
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

    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let mut cursor = self.take_cursor(offset);
        discard(&mut cursor.stream, offset - cursor.position)?;
        cursor.stream.read_exact(buffer).map_err(Error::from_codec)?;
        cursor.position = offset + buffer.len() as u64;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(cursor);
        Ok(())
    }

    /// The nearest cursor that is not past `offset`, or a new one in place of one that is.
    fn take_cursor(&self, offset: u64) -> Cursor {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let usable = (0..idle.len()).filter(|&i| idle[i].position <= offset);
        if let Some(nearest) = usable.max_by_key(|&i| idle[i].position) {
            return idle.swap_remove(nearest);
        }
        idle.pop();
        Cursor { stream: DeflateDecoder::new(self.deflated.reader()), position: 0 }
    }
}
