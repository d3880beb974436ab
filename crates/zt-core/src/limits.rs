//! Bounds on what a file can make zt do.

use crate::{Error, ErrorKind, Result};

const DECODED_BYTES: u64 = 4 << 30;

/// 8-bit samples read as `float32` are the most that an uncompressed file grows.
const HELD_EXPANSION: u64 = 4;

/// Above a still screen recording, the most compressible real data.
const STREAMED_EXPANSION: u64 = 1 << 20;

/// Bounds on what a file can make zt allocate or walk. The defaults are above what real files need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    decoded_bytes: Option<u64>,
    header_bytes: u64,
    entries: u64,
    depth: u64,
    pixels: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

impl Limits {
    /// The default limits.
    pub const fn new() -> Self {
        Self {
            decoded_bytes: None,
            header_bytes: 256 << 20,
            entries: 1 << 22,
            depth: 128,
            pixels: u64::MAX,
        }
    }

    /// The most that one read may allocate. By default 4 GiB, or four times the size of the file
    /// if that is more, so that whatever a file really holds can be read.
    #[must_use]
    pub const fn max_decoded_bytes(self, bytes: u64) -> Self {
        Self { decoded_bytes: Some(bytes), ..self }
    }

    /// The most that a file's header, index or metadata may take. By default 256 MiB.
    #[must_use]
    pub const fn max_header_bytes(self, bytes: u64) -> Self {
        Self { header_bytes: bytes, ..self }
    }

    /// The most entries that an archive may list. By default 4,194,304.
    #[must_use]
    pub const fn max_entries(self, entries: u64) -> Self {
        Self { entries, ..self }
    }

    /// How deep a file's structures may nest. By default 128.
    #[must_use]
    pub const fn max_depth(self, depth: u64) -> Self {
        Self { depth, ..self }
    }

    /// The most pixels in a picture or a frame that is read, as it is stored and as it is resized.
    /// A larger one still opens, and tells its shape. By default there is no such limit.
    #[must_use]
    pub const fn max_pixels(self, pixels: u64) -> Self {
        Self { pixels, ..self }
    }

    /// Checks the size of a picture before it is decoded.
    ///
    /// # Errors
    /// If it is over the limit.
    pub fn check_pixels(&self, height: usize, width: usize) -> Result<()> {
        let pixels = (height as u64).saturating_mul(width as u64);
        check("the number of pixels", pixels, self.pixels, "pixels", "")
    }

    /// Checks the size of a header before it is read or built.
    ///
    /// # Errors
    /// If it is over the limit.
    pub fn check_header_bytes(&self, bytes: u64) -> Result<()> {
        check("the header's size in bytes", bytes, self.header_bytes, "header_bytes", "")
    }

    /// Checks a number of entries before they are listed.
    ///
    /// # Errors
    /// If it is over the limit.
    pub fn check_entries(&self, entries: u64) -> Result<()> {
        check("the number of entries", entries, self.entries, "entries", "")
    }

    /// Checks a level of nesting before it is entered.
    ///
    /// # Errors
    /// If it is over the limit.
    pub fn check_depth(&self, depth: usize) -> Result<()> {
        check("the depth of nesting", depth as u64, self.depth, "depth", "")
    }

    pub(crate) fn max_decoded(&self, file_size: u64) -> u64 {
        self.decoded_bytes.unwrap_or(DECODED_BYTES.max(file_size.saturating_mul(HELD_EXPANSION)))
    }

    pub(crate) fn check_decoded(&self, bytes: u64, file_size: u64) -> Result<()> {
        check(
            "the decoded size in bytes",
            bytes,
            self.max_decoded(file_size),
            "decoded_bytes",
            "select a part, stream it in batches, or ",
        )
    }

    /// Streaming needs no memory, but a tiny file must not keep it busy for days.
    fn max_streamed(&self, file_size: u64) -> u64 {
        DECODED_BYTES
            .max(file_size.saturating_mul(STREAMED_EXPANSION))
            .max(self.decoded_bytes.unwrap_or(0))
    }

    pub(crate) fn check_total(&self, bytes: u64, file_size: u64) -> Result<()> {
        let (what, most) =
            ("the size in bytes of the entries together", self.max_streamed(file_size));
        check(what, bytes, most, "decoded_bytes", "take fewer of them, or ")
    }

    pub(crate) fn check_streamed(&self, bytes: u64, file_size: u64) -> Result<()> {
        let most = self.max_streamed(file_size);
        check("the decoded size in bytes", bytes, most, "decoded_bytes", "select a part, or ")
    }
}

fn check(what: &str, value: u64, most: u64, limit: &str, other_ways: &str) -> Result<()> {
    if value <= most {
        return Ok(());
    }
    let flag = limit.replace('_', "-");
    Err(Error::new(
        ErrorKind::LimitExceeded,
        format!(
            "{what} is {value}, over the limit of {most}; {other_ways}raise max_{limit} (--max-{flag})"
        ),
    ))
}
