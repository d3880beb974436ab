//! A stream whose length a header states, and whose own checksum is the only one.

use std::io::{self, Read};

use zt_core::codec::{Compressed, Layout};
use zt_core::{Context, Error, Result, Source};

use crate::Wrapper;
use crate::inflate::{End, Inflater};
use crate::stream::{Deflated, Stream};

/// The layout of the first `size` bytes that `source` inflates to. A read that reaches the last of
/// them goes on to the stream's checksum, and remarks on any bytes that it passes.
///
/// # Errors
/// If `source` is too short to hold so many.
pub fn measured_layout(
    wrapper: Wrapper,
    source: Source,
    size: u64,
    context: &Context,
) -> Result<Layout> {
    if size > source.size().saturating_mul(Deflated::MAX_EXPANSION) {
        let held = source.size();
        return Err(Error::damaged(format!("cut short: {held} bytes cannot inflate to {size}")));
    }
    Ok(Layout::compressed(Measured { wrapper, source, size, context: context.clone() }, size))
}

struct Measured {
    wrapper: Wrapper,
    source: Source,
    size: u64,
    context: Context,
}

impl Compressed for Measured {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        let stream = Stream::new(self.wrapper, self.source.reader());
        Ok(Box::new(Finishing { stream: stream.take(self.size), context: self.context.clone() }))
    }

    fn decompress(&self, output: &mut [u8]) -> Result<()> {
        let input = self.source.bytes(0, self.source.size())?;
        let inflated = Inflater::new().inflate(self.wrapper, &input, output);
        if inflated.end == End::Longer {
            return self.open()?.read_exact(output).map_err(Error::from_codec);
        }
        if inflated.whole()? < output.len() {
            return Err(Error::damaged("the compressed data ends early"));
        }
        Ok(())
    }
}

struct Finishing<R> {
    stream: io::Take<R>,
    context: Context,
}

impl<R: Read> Read for Finishing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        if len > 0 && self.stream.limit() == 0 {
            let spare = io::copy(self.stream.get_mut(), &mut io::sink())?;
            if spare > 0 {
                self.context
                    .remark(format_args!("{spare} bytes follow the array and are not read"));
            }
        }
        Ok(len)
    }
}
