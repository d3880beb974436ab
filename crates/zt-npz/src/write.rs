//! Streams entries into an archive.

use std::io::{self, Seek, SeekFrom, Write};

use zt_core::codec::Sink;
use zt_core::{Archive, Context, Entry, Result};
use zt_npy::codec::encode_header;

use crate::deflate::compress_segment;
use crate::directory::{Record, write_directory};

/// The unit of hashing and deflating. It is fixed, so that the file is the same on any number of
/// threads.
const SEGMENT: usize = 2 << 20;

/// Stored bytes are hashed in blocks that are still in the cache when they are written.
const BLOCK: usize = 256 << 10;

pub(crate) fn write(
    archive: &Archive,
    deflate: bool,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let describe = |entry: &Entry| {
        let (dtype, shape) = (entry.dtype()?, entry.exact_shape()?);
        let header =
            encode_header(dtype, &shape).map_err(|error| error.with_entry(entry.name()))?;
        Ok((header.len() as u64 + dtype.byte_len(&shape)? as u64, header))
    };
    // Whatever NumPy cannot hold is found before anything is written.
    let headers = archive.entries().iter().map(describe).collect::<Result<Vec<_>>>()?;
    let mut records = Vec::new();
    let mut position = 0;
    for (entry, (size, header)) in archive.entries().iter().zip(headers) {
        let mut record = Record::new(format!("{}.npy", entry.name()), deflate, position, size)?;
        let is_small = size <= BLOCK as u64;
        let mut small = Vec::new();
        let fill = |record: &mut Record, output: &mut dyn Write| {
            let mut body = Body {
                output,
                record,
                hasher: crc32fast::Hasher::new(),
                pending: Vec::new(),
                deflate,
                context,
            };
            body.write_all(&header)?;
            entry.write_to(&mut body)?;
            body.finish()
        };
        // Seeking back flushes the sink, which would cost small members more than their bytes do.
        if is_small {
            fill(&mut record, &mut small)?;
            sink.write_all(&record.local_header())?;
            sink.write_all(&small)?;
        } else {
            sink.write_all(&record.local_header())?;
            fill(&mut record, sink)?;
            sink.seek(SeekFrom::Start(record.start))?;
            sink.write_all(&record.local_header())?;
            sink.seek(SeekFrom::End(0))?;
        }
        position += record.local_header().len() as u64 + record.stored_size;
        records.push(record);
    }
    write_directory(sink, &records, position)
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
        let deflated = self.context.map(segments, |(index, input)| {
            compress_segment(input, is_end && index + 1 == count)
        })?;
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
