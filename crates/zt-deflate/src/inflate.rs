//! Inflates a stream that is in memory into a buffer of the expected size.

use std::fmt;

use zlib_rs::{Inflate, InflateFlush, Status};
use zt_core::{Error, Result};

use crate::{GZIP_BITS, WINDOW_BITS, Wrapper};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// How far a stream went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inflated {
    /// How many bytes at the start of the output were written. Those after them are unspecified.
    pub len: usize,
    /// Why it went no further.
    pub end: End,
}

/// Why inflating stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The stream ended, and its checksum, if it has one, is right.
    Whole,
    /// The output is full and the stream holds more, so its checksum was not reached.
    Longer,
    /// The input ran out. What was written is a true prefix.
    Cut,
    /// The stream breaks a rule or fails its checksum. Any of what was written may be wrong.
    Corrupt,
}

impl Inflated {
    /// The length of a stream that was whole.
    ///
    /// # Errors
    /// If it ended in any other way.
    pub fn whole(self) -> Result<usize> {
        let problem = match self.end {
            End::Whole => return Ok(self.len),
            End::Longer => "holds more than is stated",
            End::Cut => "is cut short",
            End::Corrupt => "is corrupt",
        };
        Err(Error::damaged(format!("the deflate data {problem}")))
    }
}

/// Inflates whole buffers. Keep one from block to block: making it costs more than a short block.
#[derive(Default)]
pub struct Inflater {
    #[cfg(feature = "libdeflate")]
    fast: Option<libdeflater::Decompressor>,
    state: Option<Inflate>,
}

impl Inflater {
    /// An inflater that allocates on first use.
    pub fn new() -> Self {
        Self::default()
    }

    /// Inflates as far as the stream and `output` go. Input after the stream's end is ignored.
    pub fn inflate(&mut self, wrapper: Wrapper, input: &[u8], output: &mut [u8]) -> Inflated {
        #[cfg(feature = "libdeflate")]
        if let Some(len) = self.inflate_fast(wrapper, input, output) {
            return Inflated { len, end: End::Whole };
        }
        if wrapper == Wrapper::Gzip {
            return inflate_members(input, output);
        }
        let has_header = wrapper == Wrapper::Zlib;
        let state = self.state.get_or_insert_with(|| Inflate::new(has_header, WINDOW_BITS));
        state.reset(has_header);
        run(state, input, output)
    }

    /// Inflates a whole stream that fills `output` exactly.
    ///
    /// # Errors
    /// If it is damaged, or of another size.
    pub fn inflate_exact(
        &mut self,
        wrapper: Wrapper,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<()> {
        if self.inflate(wrapper, input, output).whole()? < output.len() {
            return Err(Error::damaged("the deflate data holds less than is stated"));
        }
        Ok(())
    }

    /// libdeflate tells neither where nor why it failed, so a failure is left to zlib-rs.
    #[cfg(feature = "libdeflate")]
    fn inflate_fast(&mut self, wrapper: Wrapper, input: &[u8], output: &mut [u8]) -> Option<usize> {
        let fast = self.fast.get_or_insert_with(libdeflater::Decompressor::new);
        match wrapper {
            Wrapper::Raw => fast.deflate_decompress(input, output).ok(),
            Wrapper::Zlib => fast.zlib_decompress(input, output).ok(),
            // It would stop after the first member, without saying whether another follows.
            Wrapper::Gzip => None,
        }
    }
}

fn inflate_members(mut input: &[u8], output: &mut [u8]) -> Inflated {
    let mut len = 0;
    loop {
        let mut state = Inflate::new(true, GZIP_BITS + WINDOW_BITS);
        let member = run(&mut state, input, &mut output[len..]);
        len += member.len;
        input = &input[state.total_in() as usize..];
        if member.end != End::Whole || !input.starts_with(GZIP_MAGIC) {
            return Inflated { len, end: member.end };
        }
    }
}

fn run(state: &mut Inflate, input: &[u8], output: &mut [u8]) -> Inflated {
    let capacity = output.len();
    // A spare byte tells a stream that holds more from one that lacks only its end.
    let mut spare = [0];
    // One call takes at most 4 GiB either way.
    let end = loop {
        let (read, written) = (state.total_in() as usize, state.total_out() as usize);
        let target = if written < capacity { &mut output[written..] } else { &mut spare };
        let status = state.decompress(&input[read..], target, InflateFlush::NoFlush);
        let now = (state.total_in() as usize, state.total_out() as usize);
        match status {
            _ if now.1 > capacity => break End::Longer,
            Ok(Status::StreamEnd) => break End::Whole,
            Ok(_) if now == (read, written) => break End::Cut,
            Ok(_) => {}
            Err(_) => break End::Corrupt,
        }
    };
    Inflated { len: capacity.min(state.total_out() as usize), end }
}

impl fmt::Debug for Inflater {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inflater").finish_non_exhaustive()
    }
}
