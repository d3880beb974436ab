//! A safe handle on the reference Opus decoder, in its translation to Rust. It decodes in floating
//! point, where the decoders written in safe Rust round and clip to 16 bits.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use unsafe_libopus::{
    OpusMSDecoder, opus_multistream_decode_float, opus_multistream_decoder_create,
    opus_multistream_decoder_destroy,
};
use zt_core::{Error, Result};

pub(super) const RATE: u32 = 48_000;

/// How the streams in a packet make up the channels.
pub(super) struct Layout {
    pub(super) streams: u8,
    /// How many of the streams are stereo.
    pub(super) coupled: u8,
    /// The decoded channel that each output channel takes.
    pub(super) mapping: Vec<u8>,
}

pub(super) struct MultistreamDecoder {
    state: NonNull<OpusMSDecoder>,
    channels: usize,
}

// SAFETY: the state is one heap block that only this value points to, and is tied to no thread.
unsafe impl Send for MultistreamDecoder {}

impl MultistreamDecoder {
    pub(super) fn new(layout: &Layout) -> Result<Self> {
        let invalid = || Error::damaged("the Opus channel mapping is invalid");
        let channels = u8::try_from(layout.mapping.len()).map_err(|_| invalid())?;
        let mut status = 0;
        // SAFETY: the mapping has the `channels` bytes that are read, `status` is writable, and
        // the function checks the numbers itself.
        let state = unsafe {
            opus_multistream_decoder_create(
                RATE.cast_signed(),
                channels.into(),
                layout.streams.into(),
                layout.coupled.into(),
                layout.mapping.as_ptr(),
                &raw mut status,
            )
        };
        Ok(Self { state: NonNull::new(state).ok_or_else(invalid)?, channels: channels.into() })
    }

    /// Decodes `packet` into `output`, and returns the number of samples in each channel.
    pub(super) fn decode(&mut self, packet: &[u8], output: &mut [f32]) -> Result<usize> {
        let invalid = |_| Error::damaged("an Opus packet is invalid");
        let len = i32::try_from(packet.len()).map_err(invalid)?;
        let room = i32::try_from(output.len() / self.channels).map_err(invalid)?;
        // SAFETY: the state is live and borrowed uniquely; `len` bytes are read from `packet`, and
        // at most `room` samples of each channel are written to `output`.
        let decoded = unsafe {
            opus_multistream_decode_float(
                self.state.as_ptr(),
                packet.as_ptr(),
                len,
                output.as_mut_ptr(),
                room,
                0,
            )
        };
        usize::try_from(decoded).map_err(invalid)
    }
}

impl Drop for MultistreamDecoder {
    fn drop(&mut self) {
        // SAFETY: the state came from `opus_multistream_decoder_create` and is not used again.
        unsafe { opus_multistream_decoder_destroy(self.state.as_ptr()) }
    }
}
