//! The frames of AC-3 and E-AC-3 (ATSC A/52).

use zt_core::codec::Bits;
use zt_core::{Error, Result};

use crate::frames::{Frame, Framing};

pub(crate) const FRAMING: Framing = Framing {
    name: "AC-3",
    parse,
    sync: Some(0x0b),
    header_len: HEADER_LEN as u64,
    max_len: 4096,
    mixes: false,
    upsampling: 1,
};

const HEADER_LEN: usize = 8;
const RATES: [u32; 3] = [48_000, 44_100, 32_000];

/// In kbit/s, table 5.18.
const BIT_RATES: [u32; 19] =
    [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640];

/// The full channels of each coding mode, table 5.8.
const CHANNELS: [usize; 8] = [2, 1, 2, 3, 3, 4, 4, 5];

const BLOCK_SAMPLES: u64 = 256;

/// For the polynomial x^16 + x^15 + x^2 + 1.
const CRC_TABLE: [u16; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 256 * 8 {
        let crc = if step % 8 == 0 { (step as u16 / 8) << 8 } else { table[step / 8] };
        table[step / 8] = crc << 1 ^ if crc >> 15 == 1 { 0x8005 } else { 0 };
        step += 1;
    }
    table
};

/// Whether the frame that `bytes` start with is E-AC-3. Both keep `bsid` in the same place.
pub(crate) fn is_enhanced(bytes: &[u8]) -> bool {
    bytes.get(5).is_some_and(|byte| byte >> 3 > 10)
}

/// Checks the CRC of each frame in `packet` (section 7.10.1), which libavcodec by default does
/// not. It covers all but the sync word, and leaves no remainder.
pub(super) fn check(mut packet: &[u8]) -> Result<()> {
    let add = |crc: u16, &byte: &u8| crc << 8 ^ CRC_TABLE[usize::from((crc >> 8) as u8 ^ byte)];
    while let Some((frame, rest)) =
        parse(packet).and_then(|frame| packet.split_at_checked(frame.len as usize))
    {
        if frame[2..].iter().fold(0, add) != 0 {
            return Err(Error::damaged("a frame fails its checksum"));
        }
        packet = rest;
    }
    Ok(())
}

fn parse(bytes: &[u8]) -> Option<Frame> {
    let header = bytes.first_chunk::<HEADER_LEN>().filter(|header| header[5] >> 3 <= 16)?;
    let bits = Bits::new(header.strip_prefix(b"\x0b\x77")?);
    if is_enhanced(header) { enhanced(bits) } else { original(bits) }.ok()?
}

/// Sections 5.3.1 and 5.3.2.
fn original(mut bits: Bits<'_>) -> Result<Option<Frame>> {
    let (rate_code, size_code) = (bits.skip(16)?.take(2)? as usize, bits.take(6)?);
    let (Some(rate), Some(bit_rate)) =
        (RATES.get(rate_code), BIT_RATES.get(size_code as usize / 2))
    else {
        return Ok(None);
    };
    let (version, mode) = (bits.take(5)?, bits.skip(3)?.take(3)?);
    // Mix levels for a centre, for surrounds, and the Dolby Surround flag of plain stereo.
    let levels = [mode & 1 == 1 && mode != 1, mode & 4 != 0, mode == 2].map(u32::from);
    let has_lfe = bits.skip(2 * levels.iter().sum::<u32>())?.flag()?;
    let words = bit_rate * 96_000 / rate + if *rate == 44_100 { size_code & 1 } else { 0 };
    Ok(Some(Frame {
        len: u64::from(words) * 2,
        samples: 6 * BLOCK_SAMPLES,
        rate: rate >> version.saturating_sub(8),
        channels: CHANNELS[mode as usize] + usize::from(has_lfe),
        variant: 0,
    }))
}

/// Section E.1.2.
fn enhanced(mut bits: Bits<'_>) -> Result<Option<Frame>> {
    const DEPENDENT: u32 = 1;
    let (kind, substream, words) = (bits.take(2)?, bits.take(3)?, bits.take(11)? + 1);
    let (rate, blocks) = match (bits.take(2)? as usize, bits.take(2)? as usize) {
        (3, 3) => return Ok(None),
        (3, code) => (RATES[code] / 2, 6),
        (code, blocks) => (RATES[code], [1, 2, 3, 6][blocks]),
    };
    let frame = Frame {
        len: u64::from(words) * 2,
        samples: if kind == DEPENDENT || substream > 0 { 0 } else { blocks * BLOCK_SAMPLES },
        rate,
        channels: CHANNELS[bits.take(3)? as usize] + usize::from(bits.flag()?),
        variant: 0,
    };
    Ok((kind < 3 && frame.len >= HEADER_LEN as u64).then_some(frame))
}
