//! Encodes AAC-LC.

use std::{mem, ptr};

use zt_core::{Error, Result};

use crate::codec::Codec;
use crate::ffi;
use crate::library::shim;

/// ISO 14496-3, table 1.18.
const RATES: [u32; 13] =
    [7350, 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000];

/// Turns interleaved samples into raw AAC packets.
#[derive(Debug)]
pub struct AacEncoder {
    codec: Codec,
    config: Vec<u8>,
    channels: usize,
    /// Samples that do not fill a packet yet.
    pending: Vec<f32>,
    position: i64,
}

impl AacEncoder {
    /// The frames in a packet.
    pub const FRAME_LEN: usize = 1024;

    /// The frames that a decoder gives before the first real one.
    pub const DELAY: usize = 1024;

    /// Opens an encoder for channels in WAVE's order.
    ///
    /// # Errors
    /// If this build lacks it, or AAC has no such rate or number of channels.
    pub fn new(rate: u32, channels: usize, bit_rate: u64) -> Result<Self> {
        let shim = shim("writing AAC")?;
        if !RATES.contains(&rate) {
            return Err(Error::invalid(format!(
                "AAC has no rate of {rate} Hz; resample to one such as 16000, 44100 or 48000"
            )));
        }
        // The speakers of the channel configurations in ISO 14496-3, table 1.19.
        let mask = match channels {
            1 => 0x4,
            2 => 0x3,
            3 => 0x7,
            4 => 0x107,
            5 => 0x37,
            6 => 0x3f,
            8 => 0x63f,
            _ => {
                let message = format!("AAC holds 1 to 6 or 8 channels, not {channels}");
                return Err(Error::invalid(message));
            }
        };
        let parameters = ffi::Parameters {
            rate,
            channels: channels as u32,
            bit_rate: bit_rate.min(i32::MAX as u64),
            ..ffi::Parameters::default()
        };
        let subject = "the sound to be written".to_owned();
        let mut codec = Codec { shim, handle: ptr::null_mut(), subject };
        let mut header = ffi::Packet::default();
        // SAFETY: the call reads only the numbers, and on success `header` points into the codec.
        let config = unsafe {
            let status = (shim.zt_aac_open)(&parameters, mask, &mut codec.handle, &mut header);
            status.check(&codec.subject)?;
            ffi::copy(header.extradata, header.extradata_len)
        };
        Ok(Self { codec, config, channels, pending: Vec::new(), position: 0 })
    }

    /// The `AudioSpecificConfig` that a decoder needs.
    pub fn config(&self) -> &[u8] {
        &self.config
    }

    /// Takes any number of samples, and gives the packets that are ready.
    ///
    /// # Errors
    /// If a sample is not finite.
    pub fn encode(&mut self, samples: &[f32]) -> Result<Vec<Vec<u8>>> {
        if !samples.iter().all(|sample| sample.is_finite()) {
            return Err(Error::invalid("AAC cannot hold a sample that is NaN or infinite"));
        }
        let mut pending = mem::take(&mut self.pending);
        pending.extend_from_slice(samples);
        let mut packets = Vec::new();
        let mut whole = pending.chunks_exact(Self::FRAME_LEN * self.channels);
        whole.try_for_each(|samples| self.send(samples, &mut packets))?;
        self.pending = whole.remainder().to_vec();
        Ok(packets)
    }

    /// Gives the last packets. Nothing can be encoded afterwards.
    ///
    /// # Errors
    /// If the encoder fails.
    pub fn finish(&mut self) -> Result<Vec<Vec<u8>>> {
        let (pending, mut packets) = (mem::take(&mut self.pending), Vec::new());
        if pending.len() >= self.channels {
            self.send(&pending, &mut packets)?;
        }
        self.send(&[], &mut packets)?;
        Ok(packets)
    }

    fn send(&mut self, samples: &[f32], packets: &mut Vec<Vec<u8>>) -> Result<()> {
        let Codec { shim, handle, ref subject } = self.codec;
        let frames = (samples.len() / self.channels) as u32;
        let mut packet = ffi::Packet::default();
        // SAFETY: the codec is open, `samples` holds that many frames, and each packet is copied
        // before the next call.
        unsafe {
            (shim.zt_aac_send)(handle, samples.as_ptr(), frames, self.position).check(subject)?;
            while (shim.zt_aac_receive)(handle, &mut packet).check(subject)? {
                packets.push(ffi::copy(packet.data, packet.len));
            }
        }
        self.position += i64::from(frames);
        Ok(())
    }
}
