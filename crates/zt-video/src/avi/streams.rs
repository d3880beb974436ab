//! Stream formats: `BITMAPINFOHEADER` and `WAVEFORMATEX`. Matroska borrows both.

use zt_audio::codec::{Codec as AudioCodec, Pcm, Track as AudioCoding};
use zt_core::codec::Fields;
use zt_core::{ByteOrder, Result};

use crate::audio::{pcm, unsupported_codec};
use crate::codec::Codec;
use crate::track::Coding;

const EXTENSIBLE: u16 = 0xfffe;

pub(crate) fn video_coding(format: &[u8]) -> Result<Coding> {
    let mut fields = Fields(format);
    let header_len = fields.u32_le()? as usize;
    let (width, height) = (fields.u32_le()?, fields.u32_le()?.cast_signed());
    let (depth, tag) = (fields.skip(2)?.u16_le()?, fields.array()?);
    let mut config = fields.skip(20)?.0.to_vec();
    // The chunk's padding is sometimes counted in its length.
    if header_len > 40 && header_len + 1 == format.len() {
        config.pop();
    }
    if tag == [0; 4] && height > 0 {
        // This is how libavcodec is told that the rows of a bitmap run upwards.
        config = b"BottomUp\0".to_vec();
    }
    let (codec, height) = (Codec::from_tag(tag), height.unsigned_abs());
    Ok(Coding { codec, config, width, height, variant: (tag, depth), ..Coding::default() })
}

pub(crate) fn audio_coding(format: &[u8]) -> Result<AudioCoding> {
    let mut fields = Fields(format);
    let (mut tag, channels, rate) = (fields.u16_le()?, fields.u16_le()?.into(), fields.u32_le()?);
    let bits = fields.skip(6)?.u16_le().unwrap_or(8).into();
    let extra_len = usize::from(fields.u16_le().unwrap_or(0)).min(fields.0.len());
    let mut extra = Fields(fields.take(extra_len)?);
    if tag == EXTENSIBLE {
        tag = extra.skip(6)?.u16_le()?;
        extra.skip(14)?;
    }
    let little = |pcm| AudioCodec::Pcm(pcm, ByteOrder::Little);
    let codec = match tag {
        0x01 | 0x03 => little(pcm(bits, tag == 0x03)?),
        0x06 => little(Pcm::ALaw),
        0x07 => little(Pcm::MuLaw),
        0x50 | 0x55 => AudioCodec::Mpeg,
        0xff | 0x706d => AudioCodec::Aac,
        0xf1ac => AudioCodec::Flac,
        _ => return Err(unsupported_codec(&format!("WAVE format {tag:#06x}"))),
    };
    let config = if matches!(codec, AudioCodec::Aac | AudioCodec::Flac) { extra.0 } else { &[] };
    Ok(AudioCoding::new(codec, rate, channels).config(config))
}
