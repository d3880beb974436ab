//! Compresses a blob as independent zstd frames of equal content, on several threads.

use std::io::{self, Write};

use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, compress_bound};
use zt_core::{Context, Error, Result};

/// The window of the default level, so that splitting costs little. At most 16 MiB are allowed.
const FRAME_LEN: usize = 2 << 20;

/// How many frames each thread is given at a time.
const FRAMES_PER_THREAD: usize = 2;

/// From zstd's seekable format.
const SEEK_TABLE_MAGIC: u32 = 0x184d_2a5e;
const SEEKABLE_MAGIC: u32 = 0x8f92_eab1;

pub(super) struct Frames<'a, W> {
    writer: W,
    context: &'a Context,
    pending: Vec<u8>,
    /// The compressed and decompressed size of every frame written.
    sizes: Vec<[u32; 2]>,
}

impl<'a, W: Write> Frames<'a, W> {
    pub(super) fn new(writer: W, context: &'a Context) -> Self {
        Self { writer, context, pending: Vec::new(), sizes: Vec::new() }
    }

    fn write_pending(&mut self) -> Result<()> {
        let frames = self.context.map(self.pending.chunks(FRAME_LEN), |content| {
            let mut frame = Vec::new();
            frame.try_reserve_exact(compress_bound(content.len())).map_err(io::Error::from)?;
            let mut compressor = Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            compressor.set_parameter(CParameter::ChecksumFlag(true))?;
            compressor.compress_to_buffer(content, &mut frame)?;
            Ok((frame, content.len()))
        })?;
        for (frame, content_len) in frames {
            self.writer.write_all(&frame)?;
            self.sizes.push([frame.len() as u32, content_len as u32]);
        }
        self.pending.clear();
        Ok(())
    }

    /// Writes the last frames, and the seek table that `zt.zstd-seekable/1` adds to them.
    pub(super) fn finish(mut self, with_seek_table: bool) -> Result<()> {
        self.write_pending()?;
        if !with_seek_table {
            return Ok(());
        }
        let mut table: Vec<u8> =
            self.sizes.iter().flatten().flat_map(|n| n.to_le_bytes()).collect();
        table.extend((self.sizes.len() as u32).to_le_bytes());
        // No flags: the frames carry their own checksums.
        table.push(0);
        table.extend(SEEKABLE_MAGIC.to_le_bytes());
        let len = u32::try_from(table.len())
            .map_err(|_| Error::unsupported("the entry is too large to compress"))?;
        self.writer.write_all([SEEK_TABLE_MAGIC, len].map(u32::to_le_bytes).as_flattened())?;
        Ok(self.writer.write_all(&table)?)
    }
}

impl<W: Write> Write for Frames<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let batch = self.context.threads().saturating_mul(FRAMES_PER_THREAD * FRAME_LEN);
        if self.pending.len() >= batch {
            self.write_pending()?;
        }
        let len = bytes.len().min(batch - self.pending.len());
        self.pending.try_reserve(len)?;
        self.pending.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    /// Pending bytes stay, as only the last frame may be short.
    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
