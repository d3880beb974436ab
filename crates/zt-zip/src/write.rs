//! Streams members into a zip file.

use std::io::{self, Seek, SeekFrom, Write};

use zt_core::codec::Sink;
use zt_core::{Context, Result};
use zt_deflate::deflate_segment;

use crate::record::{Record, write_directory};

/// The unit of hashing and deflating. It is fixed, so that the file is the same on any number of
/// threads.
const SEGMENT: usize = 2 << 20;

/// Stored bytes are hashed in blocks that are still in the cache when they are written.
const BLOCK: usize = 256 << 10;

/// Writes a zip file. Stored members are aligned to 64 bytes, and deflated ones are compressed on
/// all threads.
#[derive(Debug)]
pub struct Writer<'a, 's> {
    sink: &'a mut Sink<'s>,
    deflate: bool,
    context: &'a Context,
    records: Vec<Record>,
    position: u64,
}

impl<'a, 's> Writer<'a, 's> {
    /// Starts a file whose members are all deflated, or all stored.
    pub fn new(sink: &'a mut Sink<'s>, deflate: bool, context: &'a Context) -> Self {
        Self { sink, deflate, context, records: Vec::new(), position: 0 }
    }

    /// Adds a member, of which `fill` writes exactly `size` bytes.
    ///
    /// # Errors
    /// If a zip file cannot hold the name, or `fill` or writing fails.
    pub fn add(
        &mut self,
        name: String,
        size: u64,
        fill: &dyn Fn(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let (deflate, context) = (self.deflate, self.context);
        let mut record = Record::new(name, deflate, self.position, size)?;
        let write_body = |record: &mut Record, output: &mut dyn Write| {
            let (hasher, pending) = (crc32fast::Hasher::new(), Vec::new());
            let mut body = Body { output, record, hasher, pending, deflate, context };
            fill(&mut body)?;
            body.finish()
        };
        // Seeking back flushes the sink, which would cost small members more than their bytes do.
        if size <= BLOCK as u64 {
            let mut small = Vec::new();
            write_body(&mut record, &mut small)?;
            self.sink.write_all(&record.local_header())?;
            self.sink.write_all(&small)?;
        } else {
            self.sink.write_all(&record.local_header())?;
            write_body(&mut record, self.sink)?;
            self.sink.seek(SeekFrom::Start(record.start))?;
            self.sink.write_all(&record.local_header())?;
            self.sink.seek(SeekFrom::End(0))?;
        }
        self.position += record.local_header().len() as u64 + record.stored_size;
        self.records.push(record);
        Ok(())
    }

    /// Writes the directory.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> Result<()> {
        write_directory(self.sink, &self.records, self.position)
    }
}

/// The bytes of one member on their way out.
struct Body<'a> {
    output: &'a mut dyn Write,
    record: &'a mut Record,
    hasher: crc32fast::Hasher,
    /// Bytes that wait until every thread has segments to deflate.
    pending: Vec<u8>,
    deflate: bool,
    context: &'a Context,
}

impl Body<'_> {
    fn emit(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.record.stored_size += bytes.len() as u64;
        self.output.write_all(bytes)
    }

    fn deflate_pending(&mut self, is_end: bool) -> Result<()> {
        let count = self.pending.len().div_ceil(SEGMENT);
        let segments = self.pending.chunks(SEGMENT).enumerate();
        let deflated = self
            .context
            .map(segments, |(index, input)| deflate_segment(input, is_end && index + 1 == count))?;
        self.pending.clear();
        Ok(deflated.iter().try_for_each(|segment| self.emit(segment))?)
    }

    fn finish(mut self) -> Result<()> {
        self.deflate_pending(true)?;
        self.record.crc32 = self.hasher.finalize();
        Ok(())
    }
}

impl Write for Body<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut block = &bytes[..bytes.len().min(BLOCK)];
        if self.deflate {
            let capacity = 4 * SEGMENT * self.context.threads();
            if self.pending.len() == capacity && !block.is_empty() {
                self.deflate_pending(false)?;
            }
            block = &block[..block.len().min(capacity - self.pending.len())];
            self.pending.try_reserve(block.len())?;
            self.pending.extend_from_slice(block);
        } else {
            self.emit(block)?;
        }
        self.hasher.update(block);
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
