//! Safe handles on the reference Opus codec, in its translation to Rust. It decodes in floating
//! point, where the decoders written in safe Rust round and clip to 16 bits.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use unsafe_libopus::{
    OPUS_APPLICATION_AUDIO, OPUS_GET_LOOKAHEAD_REQUEST, OPUS_SET_BITRATE_REQUEST, OpusDecoder,
    OpusMSDecoder, OpusMSEncoder, opus_decode_float, opus_decoder_create, opus_decoder_destroy,
    opus_multistream_decode_float, opus_multistream_decoder_create,
    opus_multistream_decoder_destroy, opus_multistream_encode_float, opus_multistream_encoder_ctl,
    opus_multistream_encoder_destroy, opus_multistream_surround_encoder_create,
};
use zt_core::{Error, Result};

pub(crate) const RATE: u32 = 48_000;

/// How the streams in a packet make up the channels.
pub(crate) struct Layout {
    pub(crate) streams: u8,
    /// How many of the streams are stereo.
    pub(crate) coupled: u8,
    /// The decoded channel that each output channel takes.
    pub(crate) mapping: Vec<u8>,
}

pub(super) struct Decoder {
    state: State,
    channels: usize,
}

#[derive(Clone, Copy)]
enum State {
    /// Gives the same samples as the other, which copies each channel out of a buffer.
    OneStream(NonNull<OpusDecoder>),
    Multistream(NonNull<OpusMSDecoder>),
}

// SAFETY: the state is one heap block that only this value points to, and is tied to no thread.
unsafe impl Send for Decoder {}

impl Decoder {
    pub(super) fn new(layout: &Layout) -> Result<Self> {
        let invalid = || Error::damaged("the Opus channel mapping is invalid");
        let channels = u8::try_from(layout.mapping.len()).map_err(|_| invalid())?;
        let (rate, mut status) = (RATE.cast_signed(), 0);
        // SAFETY: the mapping has the `channels` bytes that are read, `status` is writable, and
        // the functions check the numbers themselves.
        let state = unsafe {
            match (layout.streams, layout.coupled, &layout.mapping[..]) {
                (1, 0, [0]) | (1, 1, [0, 1]) => {
                    NonNull::new(opus_decoder_create(rate, channels.into(), &raw mut status))
                        .map(State::OneStream)
                }
                (streams, coupled, mapping) => NonNull::new(opus_multistream_decoder_create(
                    rate,
                    channels.into(),
                    streams.into(),
                    coupled.into(),
                    mapping.as_ptr(),
                    &raw mut status,
                ))
                .map(State::Multistream),
            }
        };
        Ok(Self { state: state.ok_or_else(invalid)?, channels: channels.into() })
    }

    /// Decodes `packet` into `output`, and returns the number of samples in each channel.
    pub(super) fn decode(&mut self, packet: &[u8], output: &mut [f32]) -> Result<usize> {
        let invalid = |_| Error::damaged("an Opus packet is invalid");
        let len = i32::try_from(packet.len()).map_err(invalid)?;
        let room = i32::try_from(output.len() / self.channels).map_err(invalid)?;
        let (packet, output) = (packet.as_ptr(), output.as_mut_ptr());
        // SAFETY: the state is live and borrowed uniquely; `len` bytes are read from `packet`, and
        // at most `room` samples of each channel are written to `output`.
        let decoded = unsafe {
            match self.state {
                State::OneStream(state) => {
                    opus_decode_float(state.as_ptr(), packet, len, output, room, 0)
                }
                State::Multistream(state) => {
                    opus_multistream_decode_float(state.as_ptr(), packet, len, output, room, 0)
                }
            }
        };
        usize::try_from(decoded).map_err(invalid)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: the state came from the matching `create` and is not used again.
        unsafe {
            match self.state {
                State::OneStream(state) => opus_decoder_destroy(state.as_ptr()),
                State::Multistream(state) => opus_multistream_decoder_destroy(state.as_ptr()),
            }
        }
    }
}

/// The longest packet of one stream (RFC 6716, section 3.2.1), with room for its framing.
const MAX_STREAM_PACKET: usize = 1280;

pub(crate) struct MultistreamEncoder {
    state: NonNull<OpusMSEncoder>,
    channels: usize,
    packet: Vec<u8>,
}

impl MultistreamEncoder {
    /// An encoder for one to eight `channels` in Vorbis's order, and the layout that it chose.
    pub(crate) fn new(channels: usize, bit_rate: Option<u32>) -> Result<(Self, Layout)> {
        let (mut streams, mut coupled, mut status, mut mapping) = (0, 0, 0, vec![0; channels]);
        // SAFETY: the numbers are writable, the mapping has the byte for each channel that is
        // written, and the function checks the count itself.
        let state = unsafe {
            opus_multistream_surround_encoder_create(
                RATE.cast_signed(),
                i32::try_from(channels).unwrap_or(0),
                (channels > 2).into(),
                &raw mut streams,
                &raw mut coupled,
                mapping.as_mut_ptr(),
                OPUS_APPLICATION_AUDIO,
                &raw mut status,
            )
        };
        let state = NonNull::new(state).ok_or_else(|| encoder_failed(status))?;
        let encoder = Self { state, channels, packet: vec![0; MAX_STREAM_PACKET * channels] };
        if let Some(bit_rate) = bit_rate {
            let allowed = 4000 * channels as u32..=256_000 * channels as u32;
            if !allowed.contains(&bit_rate) {
                let (min, max) = allowed.into_inner();
                return Err(Error::invalid(format!(
                    "Opus of {channels} channels takes {min} to {max} bits a second, not {bit_rate}"
                )));
            }
            // SAFETY: the state is live, and this request takes one integer.
            check(unsafe {
                opus_multistream_encoder_ctl!(
                    state.as_ptr(),
                    OPUS_SET_BITRATE_REQUEST,
                    bit_rate.cast_signed()
                )
            })?;
        }
        Ok((encoder, Layout { streams: streams as u8, coupled: coupled as u8, mapping }))
    }

    /// The samples by which the output lags.
    pub(crate) fn lookahead(&mut self) -> Result<u16> {
        let mut samples = 0_i32;
        // SAFETY: the state is live and borrowed uniquely, and this request writes one integer.
        check(unsafe {
            opus_multistream_encoder_ctl!(
                self.state.as_ptr(),
                OPUS_GET_LOOKAHEAD_REQUEST,
                &mut samples
            )
        })?;
        Ok(samples as u16)
    }

    /// The packet for one interleaved `frame`.
    pub(crate) fn encode(&mut self, frame: &[f32]) -> Result<&[u8]> {
        let frame_size = i32::try_from(frame.len() / self.channels).unwrap_or(0);
        // SAFETY: the state is live and borrowed uniquely; `frame_size` samples of each channel are
        // read from `frame`, and no more than its length is written to the packet.
        let len = check(unsafe {
            opus_multistream_encode_float(
                self.state.as_ptr(),
                frame.as_ptr(),
                frame_size,
                self.packet.as_mut_ptr(),
                self.packet.len() as i32,
            )
        })?;
        Ok(&self.packet[..len])
    }
}

impl Drop for MultistreamEncoder {
    fn drop(&mut self) {
        // SAFETY: the state came from `opus_multistream_surround_encoder_create` and is not used again.
        unsafe { opus_multistream_encoder_destroy(self.state.as_ptr()) }
    }
}

/// A negative result is an error code.
fn check(result: i32) -> Result<usize> {
    usize::try_from(result).map_err(|_| encoder_failed(result))
}

fn encoder_failed(code: i32) -> Error {
    Error::unsupported(format!("the Opus encoder failed with code {code}"))
}
