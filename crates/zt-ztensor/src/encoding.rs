//! Decodes the bytes of a blob: zstd, and the rule that a bool is 0 or 1.

use std::io::{self, Read};

use zstd::stream::read::Decoder;
use zt_core::codec::{Compressed, Reader};
use zt_core::{Context, Error, ReadAt, Result, Source};

use crate::object::Blob;

const STEP: u64 = 1 << 20;

pub(crate) fn unknown(name: &str) -> Error {
    Error::unsupported(format!("the encoding {name:?} is not one that zt knows"))
}

/// v2 Appendix A.
fn check_bools(bytes: &[u8]) -> Result<()> {
    match bytes.iter().fold(0, |bits, byte| bits | byte) {
        0 | 1 => Ok(()),
        _ => Err(Error::damaged("a bool is neither 0 nor 1")),
    }
}

/// Raw bools, checked as they are read.
pub(crate) struct Bools(pub(crate) Source);

impl ReadAt for Bools {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.0.read_at(offset, buffer)?;
        check_bools(buffer)
    }
}

/// zstd frames that must decode to exactly `size` bytes. A seek table is a frame that zstd skips.
pub(crate) struct Zstd {
    pub(crate) stored: Source,
    pub(crate) size: u64,
    pub(crate) holds_bools: bool,
}

impl Compressed for Zstd {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        let decoder = Decoder::with_buffer(self.stored.reader())?;
        Ok(Box::new(Stream { decoder, left: self.size, holds_bools: self.holds_bools }))
    }
}

struct Stream {
    decoder: Decoder<'static, Reader>,
    left: u64,
    holds_bools: bool,
}

impl Read for Stream {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(output.len() as u64) as usize;
        let output = &mut output[..wanted];
        self.decoder.read_exact(output).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::damaged("the zstd data ends early").into(),
            _ => error,
        })?;
        if self.holds_bools {
            check_bools(output)?;
        }
        self.left -= wanted as u64;
        // Reading past the end also makes zstd check the last frame's checksum.
        if self.left == 0 && self.decoder.read(&mut [0])? > 0 {
            return Err(Error::damaged("the zstd data is longer than the manifest says").into());
        }
        Ok(wanted)
    }
}

/// Finds the decoded sizes that old manifests leave out.
pub(crate) struct Gauge<'a> {
    file: &'a Source,
    context: &'a Context,
    /// The limit applies to the sum, as any number of parts may share one blob.
    total: u64,
}

impl<'a> Gauge<'a> {
    pub(crate) fn new(file: &'a Source, context: &'a Context) -> Self {
        Self { file, context, total: 0 }
    }

    /// The size that the zstd data in `blob` decompresses to.
    pub(crate) fn measure(&mut self, blob: &Blob) -> Result<u64> {
        let mut decoder = Decoder::with_buffer(self.file.slice(blob.offset, blob.len)?.reader())?;
        let before = self.total;
        loop {
            self.context.check_interrupt()?;
            let step = io::copy(&mut decoder.by_ref().take(STEP), &mut io::sink());
            match step.map_err(Error::from_codec)? {
                0 => return Ok(self.total - before),
                len => self.total += len,
            }
            self.context.check_decoded_bytes(self.total)?;
        }
    }
}
