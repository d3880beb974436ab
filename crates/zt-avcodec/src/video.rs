//! Decodes video and still pictures.

use std::ptr;

use zt_core::{Error, ErrorKind, Result};

use crate::codec::Codec;
use crate::{Frame, Parameters, ffi};

/// How a [`VideoDecoder`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VideoOptions {
    /// The threads that share a frame; by default 1. They live as long as the decoder, which a
    /// forked child therefore cannot use or drop.
    pub threads: usize,
    /// Whether the threads also decode several frames at once. Frames and errors then come up to
    /// `threads` packets late.
    pub frame_threads: bool,
    /// The most pixels that a frame may have; by default those of 8K.
    pub max_pixels: u64,
    /// False if H.264 frames are known to be shown in the order of their packets.
    pub may_reorder: bool,
}

impl Default for VideoOptions {
    fn default() -> Self {
        Self { threads: 1, frame_threads: false, max_pixels: 8192 * 4352, may_reorder: true }
    }
}

/// Turns packets into frames, which come in the order of showing.
#[derive(Debug)]
pub struct VideoDecoder(Codec);

impl VideoDecoder {
    /// Opens a decoder.
    ///
    /// # Errors
    /// If this build lacks it, or the parameters are invalid or over the limit.
    pub fn new(parameters: &Parameters, options: VideoOptions) -> Result<Self> {
        let Parameters { width, height, .. } = *parameters;
        if u64::from(width) * u64::from(height) > options.max_pixels {
            let message = format!("a frame of {width} by {height} pixels is larger than allowed");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let options = ffi::Options {
            max_pixels: options.max_pixels,
            threads: options.threads.try_into().unwrap_or(u32::MAX),
            frame_threads: options.frame_threads.into(),
            may_reorder: options.may_reorder.into(),
        };
        Codec::decoder(parameters, Some(&options)).map(Self)
    }

    /// Decodes a packet, whose frame will carry `id`. Every frame must have been received first,
    /// and ids must differ until the next [`flush`](Self::flush).
    ///
    /// # Errors
    /// If the packet is damaged, or its frame is over the limit.
    pub fn send(&mut self, bytes: &[u8], id: i64, is_key: bool) -> Result<()> {
        self.0.send(bytes, id, is_key)
    }

    /// The next frame, if one is ready.
    ///
    /// # Errors
    /// As [`send`](Self::send).
    pub fn receive(&mut self) -> Result<Option<Frame>> {
        let Codec { shim, handle, ref subject } = self.0;
        let (mut frame, mut picture) = (ptr::null_mut(), ffi::Picture::default());
        // SAFETY: the codec is open. On success the frame is ours, and `picture` describes it.
        unsafe {
            let status = (shim.zt_decoder_receive_picture)(handle, &mut frame, &mut picture);
            Ok(status.check(subject)?.then(|| Frame::new(shim, frame, picture)))
        }
    }

    /// Releases the frames that are held back. Only a [`flush`](Self::flush) lets packets follow.
    ///
    /// # Errors
    /// As [`send`](Self::send).
    pub fn drain(&mut self) -> Result<()> {
        self.0.drain()
    }

    /// Forgets all packets and frames, so that any keyframe can follow.
    pub fn flush(&mut self) {
        // SAFETY: the codec is open.
        unsafe { (self.0.shim.zt_decoder_flush)(self.0.handle) };
    }

    /// Sets whether the packets that follow give nothing if no other frame refers to theirs.
    pub fn skip_unreferenced(&mut self, skip: bool) {
        // SAFETY: the codec is open.
        unsafe { (self.0.shim.zt_decoder_skip_unreferenced)(self.0.handle, skip.into()) };
    }
}
