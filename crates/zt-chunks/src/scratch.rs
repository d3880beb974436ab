//! Memory that one thread reuses from chunk to chunk.

use zt_core::codec::Buffer;
use zt_core::{Context, Result};

use crate::codec::Codecs;

/// What decoding a chunk needs besides its output.
#[derive(Debug, Default)]
pub struct Scratch {
    /// What a filter reads.
    pub input: Reused,
    /// What it writes, unless it is the last.
    pub spare: Reused,
    /// The decompressors.
    pub codecs: Codecs,
}

/// A buffer that grows when it has to.
#[derive(Debug, Default)]
pub struct Reused(Option<Buffer>);

impl Reused {
    /// The first `len` bytes, which are kept unless the buffer has to grow.
    ///
    /// # Errors
    /// If that is over the limit on decoded bytes.
    pub fn get(&mut self, len: usize, context: &Context) -> Result<&mut [u8]> {
        let kept = self.0.take().filter(|buffer| buffer.len() >= len);
        Ok(&mut self.0.insert(kept.map_or_else(|| context.allocate(len), Ok)?)[..len])
    }
}
