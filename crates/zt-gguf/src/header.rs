//! The numbers and strings of a header, in the file's byte order.

use std::io::Read;

use zt_core::codec::Reader;
use zt_core::{ByteOrder, Error, Limits, Result, Source};

pub(crate) const MAGIC: [u8; 4] = *b"GGUF";

pub(crate) struct Header<'a> {
    reader: Reader,
    pub(crate) order: ByteOrder,
    pub(crate) limits: &'a Limits,
    /// The memory that the parsed header takes so far.
    reserved: u64,
}

impl<'a> Header<'a> {
    /// Reads the magic number and the version.
    pub(crate) fn start(source: &Source, limits: &'a Limits) -> Result<Self> {
        let mut header =
            Self { reader: source.reader(), order: ByteOrder::Little, limits, reserved: 0 };
        if header.little_endian()? != MAGIC {
            return Err(Error::damaged("it does not start with \"GGUF\""));
        }
        let mut version = header.u32()?;
        // Nothing states the byte order, but a version number is small.
        if version.swap_bytes() < version {
            (version, header.order) = (version.swap_bytes(), ByteOrder::Big);
        }
        match version {
            2 | 3 => Ok(header),
            0 => Err(Error::damaged("the version is 0")),
            _ => Err(Error::unsupported(format!(
                "GGUF version {version} is not supported, only versions 2 and 3"
            ))),
        }
    }

    pub(crate) fn position(&self) -> u64 {
        self.reader.position()
    }

    /// Admits `count` items, each of at least `stored` bytes in the file and `held` in memory.
    pub(crate) fn reserve(&mut self, count: u64, stored: u64, held: usize) -> Result<()> {
        if count.saturating_mul(stored) > self.reader.remaining() {
            return Err(Error::damaged(format!(
                "cut short: a length of {count} before offset {} reaches past the end",
                self.position()
            )));
        }
        self.reserved = self.reserved.saturating_add(count.saturating_mul(held as u64));
        self.limits.check_header_bytes(self.reserved)
    }

    /// The next number, least significant byte first whatever the file's order.
    pub(crate) fn little_endian<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes)?;
        if self.order == ByteOrder::Big {
            bytes.reverse();
        }
        Ok(bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.little_endian().map(u32::from_le_bytes)
    }

    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.little_endian().map(u64::from_le_bytes)
    }

    pub(crate) fn string(&mut self) -> Result<Vec<u8>> {
        let len = self.u64()?;
        self.reserve(len, 1, 1)?;
        let mut bytes = vec![0; len as usize];
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn name(&mut self) -> Result<String> {
        let start = self.position();
        String::from_utf8(self.string()?)
            .map_err(|_| Error::damaged(format!("the name at offset {start} is not UTF-8")))
    }
}
