//! WAVEFORMATEX and WAVEFORMATEXTENSIBLE, which describe the sound of WAV, W64 and AVI files.

use zt_core::{ByteOrder, Error, Result};

use super::description::Track;
use crate::codec::pcm::Pcm;
use crate::codec::setup::Codec;
use crate::number::number;

pub(crate) const PCM: u16 = 1;
pub(crate) const FLOAT: u16 = 3;
pub(crate) const EXTENSIBLE: u16 = 0xfffe;

/// Where the codec's own bytes start, in the plain structure and in the extensible one.
const PLAIN_LEN: usize = 18;
const EXTENSIBLE_LEN: usize = 40;

/// libavcodec's name for each format tag.
const CODECS: &[(&[u16], &str)] = &[
    (&[0x02], "adpcm_ms"),
    (&[0x06], "pcm_alaw"),
    (&[0x07], "pcm_mulaw"),
    (&[0x0a], "wmavoice"),
    (&[0x10, 0x17], "adpcm_ima_oki"),
    (&[0x11], "adpcm_ima_wav"),
    (&[0x14, 0x45, 0x64], "adpcm_g726"),
    (&[0x20], "adpcm_yamaha"),
    (&[0x31, 0x32], "gsm_ms"),
    // libsndfile, which writes G.721, puts the earlier code in a byte's low bits.
    (&[0x40], "adpcm_g726le"),
    (&[0x50, 0x55], "mp3"),
    (&[0x57], "amr_nb"),
    (&[0x58], "amr_wb"),
    (&[0x61], "adpcm_ima_dk4"),
    (&[0x62], "adpcm_ima_dk3"),
    (&[0x75], "metasound"),
    (&[0xff, 0x1600, 0x4143, 0x706d, 0xa106], "aac"),
    (&[0x160], "wmav1"),
    (&[0x161], "wmav2"),
    (&[0x162], "wmapro"),
    (&[0x163], "wmalossless"),
    (&[0x200], "adpcm_ct"),
    (&[0x28f], "adpcm_g722"),
    (&[0x2000], "ac3"),
    (&[0x2001], "dts"),
    (&[0xa109], "speex"),
    (&[0xf1ac], "flac"),
];

impl Track {
    /// The track that a `WAVEFORMATEX` structure describes.
    ///
    /// # Errors
    /// If it is too short, or names a codec that is not known.
    pub fn from_wave_format(bytes: &[u8]) -> Result<Self> {
        parse(bytes, ByteOrder::Little)
    }
}

/// How many of a sample's bits, from the top, an extensible format uses.
pub(crate) fn valid_bits(bytes: &[u8], order: ByteOrder) -> Option<u64> {
    let is_extensible = number(bytes.get(..2)?, order) == EXTENSIBLE.into();
    bytes.get(18..20).filter(|_| is_extensible).map(|bits| number(bits, order))
}

pub(crate) fn parse(bytes: &[u8], order: ByteOrder) -> Result<Track> {
    let field = |offset: usize, len: usize| {
        let field = bytes.get(offset..offset + len).map(|bytes| number(bytes, order));
        field.ok_or_else(|| Error::damaged("the description of the audio is too short"))
    };
    let (tag, config_start) = match field(0, 2)? as u16 {
        // The real tag is the first field of a GUID. RIFX writers disagree on that field's width.
        EXTENSIBLE => (field(24, 2)?.max(field(26, 2)?) as u16, EXTENSIBLE_LEN),
        tag => (tag, PLAIN_LEN),
    };
    // The oldest form of the structure ends before these two fields.
    let (bits, extra_len) = (field(14, 2).unwrap_or(8), field(16, 2).unwrap_or(0) as usize);
    let config = bytes.get(config_start..bytes.len().min(PLAIN_LEN + extra_len));
    let pcm = |pcm: Option<Pcm>| {
        pcm.map(|pcm| Codec::Pcm(pcm, order))
            .ok_or_else(|| Error::unsupported(format!("samples of {bits} bits are not supported")))
    };
    let codec = match (tag, bits.div_ceil(8) as usize) {
        (PCM, 1) => pcm(Some(Pcm::U8))?,
        (PCM, width) => pcm(Pcm::signed(width))?,
        (FLOAT, width) => pcm(Pcm::float(width))?,
        _ => match CODECS.iter().find(|(tags, _)| tags.contains(&tag)) {
            Some((_, name)) => Codec::named(name),
            None => {
                return Err(Error::unsupported(format!(
                    "the audio codec with the WAVE tag {tag:#06x} is not supported; convert the audio to PCM first"
                )));
            }
        },
    };
    let track = Track::new(codec, field(4, 4)? as u32, field(2, 2)? as usize);
    let track = track.blocks(field(12, 2)? as u32, bits as u32, field(8, 4)? * 8);
    Ok(track.config(config.unwrap_or_default()))
}
