//! A source as the decoder's input.

use std::io::{self, IoSliceMut, Read, Seek};

use jxl::api::JxlBitstreamInput;
use zt_core::codec::Reader;

/// The library's own adapter skips past the end, and so would count a cut frame as whole.
pub(crate) struct Input(pub(crate) Reader);

impl JxlBitstreamInput for Input {
    fn available_bytes(&mut self) -> io::Result<usize> {
        Ok(self.0.remaining().min(isize::MAX as u64) as usize)
    }

    fn read(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let mut total = 0;
        for buffer in buffers {
            let len = buffer.len().min(self.available_bytes()?);
            self.0.read_exact(&mut buffer[..len])?;
            total += len;
        }
        Ok(total)
    }

    fn skip(&mut self, len: usize) -> io::Result<usize> {
        let len = len.min(self.available_bytes()?);
        self.0.seek_relative(len as i64)?;
        Ok(len)
    }
}
