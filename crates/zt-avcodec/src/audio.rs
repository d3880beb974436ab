//! Decodes audio.

use std::slice;

use zt_core::Result;

use crate::codec::Codec;
use crate::{Parameters, ffi};

/// Interleaved samples, of the type that the decoder works in. Integers span their whole type.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Samples {
    U8(Vec<u8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl Samples {
    /// As floats whose full scale is 1.
    pub fn into_f32(self) -> Vec<f32> {
        match self {
            Self::U8(all) => all.iter().map(|&one| (f32::from(one) - 128.0) / 128.0).collect(),
            Self::I16(all) => all.iter().map(|&one| f32::from(one) / 32768.0).collect(),
            Self::I32(all) => all.iter().map(|&one| one as f32 / 2_147_483_648.0).collect(),
            Self::F32(all) => all,
            Self::F64(all) => all.iter().map(|&one| one as f32).collect(),
        }
    }
}

/// A stretch of decoded audio.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    /// Frames a second.
    pub rate: u32,
    /// The samples in a frame: at least one.
    pub channels: usize,
    /// The speakers, as WAVE's bits, in whose order the channels are; 0 if unknown.
    pub channel_mask: u64,
    /// The frames, one after another.
    pub samples: Samples,
    /// Whether the decoder concealed an error.
    pub is_damaged: bool,
}

impl Sound {
    /// The number of frames.
    pub fn frames(&self) -> usize {
        let len = match &self.samples {
            Samples::U8(all) => all.len(),
            Samples::I16(all) => all.len(),
            Samples::I32(all) => all.len(),
            Samples::F32(all) => all.len(),
            Samples::F64(all) => all.len(),
        };
        len / self.channels.max(1)
    }
}

/// Turns packets into sound. It drops a delay that the codec itself defines, as WMA does, and
/// leaves to the caller the priming and padding that a container states.
#[derive(Debug)]
pub struct AudioDecoder {
    parameters: Parameters,
    /// Opened again after a flush, when it is next needed.
    codec: Option<Codec>,
}

impl AudioDecoder {
    /// Opens a decoder.
    ///
    /// # Errors
    /// If this build lacks it, or the parameters are invalid.
    pub fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self { codec: Some(Codec::decoder(parameters, None)?), parameters: parameters.clone() })
    }

    /// Decodes a packet. All sound must have been received first.
    ///
    /// # Errors
    /// If the packet is damaged.
    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let codec = match &mut self.codec {
            Some(codec) => codec,
            closed => closed.insert(Codec::decoder(&self.parameters, None)?),
        };
        codec.send(bytes, ffi::NO_TIME, true)
    }

    /// The next stretch, if one is ready. A packet may give several.
    ///
    /// # Errors
    /// As [`send`](Self::send).
    pub fn receive(&mut self) -> Result<Option<Sound>> {
        let Some(codec) = &self.codec else { return Ok(None) };
        let mut sound = ffi::Sound::default();
        // SAFETY: the codec is open.
        let status = unsafe { (codec.shim.zt_decoder_receive_sound)(codec.handle, &mut sound) };
        if !status.check(&codec.subject)? {
            return Ok(None);
        }
        // SAFETY: the shim has just described the sound, and these are its numbers for the types.
        let samples = unsafe {
            match sound.sample_type {
                0 => Samples::U8(interleave(&sound)),
                1 => Samples::I16(interleave(&sound)),
                2 => Samples::I32(interleave(&sound)),
                3 => Samples::F32(interleave(&sound)),
                _ => Samples::F64(interleave(&sound)),
            }
        };
        Ok(Some(Sound {
            rate: sound.rate,
            channels: sound.channels as usize,
            channel_mask: sound.channel_mask,
            samples,
            is_damaged: sound.is_damaged != 0,
        }))
    }

    /// Releases the sound that is held back. Only a [`flush`](Self::flush) lets packets follow.
    ///
    /// # Errors
    /// As [`send`](Self::send).
    pub fn drain(&mut self) -> Result<()> {
        self.codec.as_mut().map_or(Ok(()), Codec::drain)
    }

    /// Becomes as new. libavcodec's own flush would keep the state of noise generators.
    pub fn flush(&mut self) {
        self.codec = None;
    }
}

/// # Safety
/// `sound` describes a live frame whose samples are `T`.
unsafe fn interleave<T: Copy + Default>(sound: &ffi::Sound) -> Vec<T> {
    let (channels, frames) = (sound.channels as usize, sound.frames as usize);
    // SAFETY: there is an aligned plane for each channel, or one for all.
    let plane =
        |at, len| unsafe { slice::from_raw_parts((*sound.planes.add(at)).cast::<T>(), len) };
    if sound.is_planar == 0 || channels == 1 {
        return plane(0, channels * frames).to_vec();
    }
    let mut samples = vec![T::default(); channels * frames];
    for channel in 0..channels {
        for (frame, &sample) in samples.chunks_exact_mut(channels).zip(plane(channel, frames)) {
            frame[channel] = sample;
        }
    }
    samples
}
