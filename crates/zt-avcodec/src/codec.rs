//! An open codec of any kind.

use std::ffi::CString;
use std::ptr;

use zt_core::{Error, Result};

use crate::Parameters;
use crate::ffi::{self, Handle, Shim};
use crate::library::{lacking, shim};

/// Checks that this build can decode `codec`, which a message calls `title`.
///
/// # Errors
/// If it cannot, with the way out.
pub fn check_decoder(codec: &str, title: &str) -> Result<()> {
    find_decoder(codec, title).map(drop)
}

fn find_decoder(codec: &str, title: &str) -> Result<(&'static Shim, CString)> {
    let shim = shim(title)?;
    // SAFETY: the name ends with a zero.
    let exists = |name: &CString| unsafe { (shim.zt_has_decoder)(name.as_ptr()) } != 0;
    Ok((shim, CString::new(codec).ok().filter(exists).ok_or_else(|| lacking(title))?))
}

/// An owned `ZtCodec`.
#[derive(Debug)]
pub(crate) struct Codec {
    pub(crate) shim: &'static Shim,
    pub(crate) handle: Handle,
    /// What a message calls its input.
    pub(crate) subject: String,
}

// SAFETY: libavcodec lets a context move between threads if one uses it at a time.
unsafe impl Send for Codec {}

impl Codec {
    /// A video decoder if there are `options`, and else an audio decoder.
    pub(crate) fn decoder(parameters: &Parameters, options: Option<&ffi::Options>) -> Result<Self> {
        let title = parameters.codec.to_uppercase();
        let (shim, name) = find_decoder(&parameters.codec, &title)?;
        let raw = ffi::Parameters {
            codec: name.as_ptr(),
            extradata: parameters.extradata.as_ptr(),
            bit_rate: parameters.bit_rate.min(i64::MAX as u64),
            extradata_len: fit(parameters.extradata.len())?,
            tag: u32::from_le_bytes(parameters.tag),
            bits_per_sample: fit(parameters.bits_per_sample)?,
            width: fit(parameters.width)?,
            height: fit(parameters.height)?,
            rate: fit(parameters.rate)?,
            channels: fit(parameters.channels)?,
            block_align: fit(parameters.block_align)?,
        };
        let options = options.map_or(ptr::null(), ptr::from_ref);
        let mut this = Self { shim, handle: ptr::null_mut(), subject: format!("the {title} data") };
        // SAFETY: all that `raw` points to outlives the call, which copies it.
        unsafe { (shim.zt_decoder_open)(&raw, options, &mut this.handle) }.check(&this.subject)?;
        Ok(this)
    }

    pub(crate) fn send(&mut self, bytes: &[u8], id: i64, is_key: bool) -> Result<()> {
        // libavcodec would take an empty packet for the end of the stream, or refuse it.
        if bytes.is_empty() {
            return Ok(());
        }
        let (len, send) = (fit(bytes.len())?, self.shim.zt_decoder_send);
        // SAFETY: the codec is open, and the call copies `len` bytes.
        let status = unsafe { send(self.handle, bytes.as_ptr(), len, id, is_key.into()) };
        status.check(&self.subject).map(drop)
    }

    pub(crate) fn drain(&mut self) -> Result<()> {
        // SAFETY: the codec is open.
        unsafe { (self.shim.zt_decoder_drain)(self.handle) }.check(&self.subject).map(drop)
    }
}

impl Drop for Codec {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null, and is not used again.
        unsafe { (self.shim.zt_codec_close)(self.handle) };
    }
}

/// A number that C's `int` holds.
fn fit(number: impl TryInto<i32>) -> Result<u32> {
    let number = number.try_into().map_err(|_| Error::damaged("a size is too large to be real"));
    number.map(i32::cast_unsigned)
}
