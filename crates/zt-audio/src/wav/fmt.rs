//! The `fmt` chunk: WAVEFORMATEX and WAVEFORMATEXTENSIBLE.

use zt_core::{ByteOrder, Error, Result, Source};

use super::number;
use crate::codec::{Codec, Pcm};

pub(super) const EXTENSIBLE_LEN: u64 = 40;

pub(super) const PCM: u16 = 1;
pub(super) const FLOAT: u16 = 3;
pub(super) const EXTENSIBLE: u16 = 0xfffe;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const MPEG: u16 = 0x50;
const MPEG_LAYER_3: u16 = 0x55;

pub(super) struct Fmt {
    tag: u16,
    pub(super) channels: usize,
    pub(super) rate: u32,
    pub(super) block_len: usize,
    bits: usize,
    /// How many of the bits, from the top, an extensible format uses.
    valid_bits: Option<usize>,
}

impl Fmt {
    pub(super) fn parse(chunk: &[u8], order: ByteOrder) -> Result<Self> {
        let field = |offset: usize, len: usize| {
            let bytes = chunk.get(offset..offset + len);
            bytes
                .map(|bytes| number(bytes, order))
                .ok_or_else(|| Error::damaged("the fmt chunk is too short"))
        };
        let (tag, valid_bits) = match field(0, 2)? as u16 {
            // The real tag is the first field of a GUID. RIFX writers disagree on that field's width.
            EXTENSIBLE => (field(24, 2)?.max(field(26, 2)?) as u16, Some(field(18, 2)? as usize)),
            tag => (tag, None),
        };
        Ok(Self {
            tag,
            channels: field(2, 2)? as usize,
            rate: field(4, 4)? as u32,
            block_len: field(12, 2)? as usize,
            bits: field(14, 2)? as usize,
            valid_bits,
        })
    }

    pub(super) fn codec(&self, order: ByteOrder, data: &Source) -> Result<Codec> {
        let width = self.bits.div_ceil(8);
        let pcm = match self.tag {
            PCM if self.is_padded_at_top(order, data)? => {
                return Err(Error::unsupported(
                    "the samples do not fill their bytes from the top, as the format demands, so their scale is unknown",
                ));
            }
            PCM if width == 1 => Some(Pcm::U8),
            PCM => Pcm::signed(width),
            FLOAT => Pcm::float(width),
            A_LAW => Some(Pcm::ALaw),
            MU_LAW => Some(Pcm::MuLaw),
            MPEG | MPEG_LAYER_3 => return Ok(Codec::Mpeg),
            tag => {
                let name = match tag {
                    0x02 => " (Microsoft ADPCM)",
                    0x11 => " (IMA ADPCM)",
                    0x31 => " (GSM 6.10)",
                    _ => "",
                };
                return Err(Error::unsupported(format!(
                    "codec {tag:#06x}{name} is not supported; convert the file to PCM first"
                )));
            }
        };
        pcm.map(|pcm| Codec::Pcm(pcm, order)).ok_or_else(|| {
            Error::unsupported(format!("samples of {} bits are not supported", self.bits))
        })
    }

    /// Whether samples lie in the low bytes of wider words, as ALSA records 24 bits.
    fn is_padded_at_top(&self, order: ByteOrder, data: &Source) -> Result<bool> {
        if self.bits == 32 && self.valid_bits == Some(24) {
            let head = data.bytes(0, data.size().min(4 << 10))?;
            return Ok(head.as_chunks::<4>().0.iter().any(|word| number(word, order) & 0xff != 0));
        }
        Ok(self.bits == 24 && self.block_len == 4 * self.channels)
    }
}
