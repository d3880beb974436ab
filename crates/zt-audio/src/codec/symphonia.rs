//! Symphonia's decoders, fed one packet at a time.

use symphonia::core::audio::{Audio, GenericAudioBufferRef};
use symphonia::core::codecs::audio::{
    AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions,
};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::packet::PacketRef;
use symphonia::core::units::{Duration, Timestamp};
use zt_core::{Error, Result};

use crate::coder::PacketDecoder;

pub(super) struct Symphonia<D>(D);

impl<D> Symphonia<D> {
    pub(super) fn new(
        create: fn(&AudioCodecParameters, &AudioDecoderOptions) -> Result<D, SymphoniaError>,
        codec: AudioCodecId,
        config: &[u8],
    ) -> Result<Self> {
        let mut parameters = AudioCodecParameters::new();
        parameters.for_codec(codec).with_extra_data(config.into());
        create(&parameters, &AudioDecoderOptions::default()).map(Self).map_err(classify)
    }
}

impl<D: AudioDecoder> PacketDecoder for Symphonia<D> {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        let packet = PacketRef::new(0, Timestamp::ZERO, Duration::ZERO, packet);
        let decoded = self.0.decode_ref(&packet).map_err(classify)?;
        // Symphonia's own copy strides by a count that is not known when compiling.
        if let GenericAudioBufferRef::F32(planes) = decoded
            && planes.num_planes() == 2
            && let Some((left, right)) = planes.plane_pair(0, 1)
        {
            block.resize(2 * left.len(), 0.0);
            for ((pair, left), right) in block.as_chunks_mut().0.iter_mut().zip(left).zip(right) {
                *pair = [*left, *right];
            }
        } else {
            decoded.copy_to_vec_interleaved(block);
        }
        Ok(())
    }
}

fn classify(error: SymphoniaError) -> Error {
    match error {
        SymphoniaError::Unsupported(what) => Error::unsupported(format!("not supported: {what}")),
        SymphoniaError::DecodeError(what) => Error::damaged(what),
        SymphoniaError::IoError(_) => Error::damaged("a packet ends early"),
        other => Error::damaged(other),
    }
}
