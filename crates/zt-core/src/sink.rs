//! Where encoders write.

use std::fmt;
use std::io::{self, BufWriter, Cursor, Seek, SeekFrom, Write};

use crate::buffer::no_memory;
use crate::error::contain_panic;
use crate::{Context, Error, Result};

pub(crate) const BUFFER_LEN: usize = 128 << 10;

/// The most that is written between two interrupt checks.
const MAX_WRITE_LEN: usize = 16 << 20;

/// A longer file that cannot be passed on yet waits on the disk.
const MAX_HELD_LEN: usize = 16 << 20;

trait WriteSeek: Write + Seek + Send {}

impl<T: Write + Seek + Send> WriteSeek for T {}

/// Where an encoder writes: buffered, seekable, and empty at first.
pub struct Sink<'a> {
    writer: &'a mut dyn WriteSeek,
    context: Option<&'a Context>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(writer: &'a mut (impl Write + Seek + Send)) -> Self {
        Self { writer, context: None }
    }

    /// The same sink, making the interrupt check of `context` at every write.
    pub fn watched<'b>(&'b mut self, context: &'b Context) -> Sink<'b> {
        Sink { writer: self.writer, context: Some(context) }
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(context) = self.context {
            context.check_interrupt().map_err(io::Error::other)?;
        }
        self.writer.write(&bytes[..bytes.len().min(MAX_WRITE_LEN)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for Sink<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.writer.seek(target)
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").finish_non_exhaustive()
    }
}

/// Has `write` fill a `stream` that cannot seek, such as a pipe, in bounded memory.
///
/// If `write` never `seeks`, its bytes are passed on as they come. Otherwise they are passed on
/// once it is done, and all but a small file wait in an unnamed temporary one. It is for zt's own
/// crates, and may change in any release.
///
/// # Errors
/// If `write` or the stream fails. The stream may then have had a part of the file.
pub fn stream_with<T>(
    mut stream: impl Write + Send,
    seeks: bool,
    write: impl FnOnce(&mut Sink<'_>) -> Result<T>,
) -> Result<T> {
    let stream: &mut (dyn Write + Send) = &mut stream;
    contain_panic(|| {
        if !seeks {
            let mut onward =
                Onward { stream: BufWriter::with_capacity(BUFFER_LEN, stream), len: 0 };
            let result = write(&mut Sink::new(&mut onward))?;
            onward.flush()?;
            return Ok(result);
        }
        let mut held =
            BufWriter::with_capacity(BUFFER_LEN, tempfile::spooled_tempfile(MAX_HELD_LEN));
        let result = write(&mut Sink::new(&mut held))?;
        held.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(BUFFER_LEN, held.get_mut()), stream)?;
        stream.flush()?;
        Ok(result)
    })
}

/// A stream that knows its position, and can go to no other.
struct Onward<'a> {
    stream: BufWriter<&'a mut (dyn Write + Send)>,
    len: u64,
}

impl Write for Onward<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes).inspect(|&len| self.len += len as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl Seek for Onward<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match target {
            SeekFrom::Current(0) | SeekFrom::End(0) => Ok(self.len),
            SeekFrom::Start(position) if position == self.len => Ok(self.len),
            _ => Err(Error::unsupported("a stream cannot seek; write to a file").into()),
        }
    }
}

/// A file in memory, for which running out of it is an error and not an abort.
#[derive(Default)]
pub(crate) struct Memory(Cursor<Vec<u8>>);

impl Memory {
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.0.into_inner()
    }
}

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end =
            usize::try_from(self.0.position()).unwrap_or(usize::MAX).saturating_add(bytes.len());
        let held = self.0.get_mut();
        let more = end.saturating_sub(held.len());
        // Doubling may ask for more than there is although the file would fit.
        held.try_reserve(more)
            .or_else(|_| held.try_reserve_exact(more))
            .map_err(|_| no_memory(end))?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Memory {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.0.seek(target)
    }
}
