//! The frame headers of VP8 (RFC 6386, section 9.1) and VP9 (its specification, section 6.2).

use zt_core::codec::Fields;
use zt_core::{Error, Result};

use super::bits::Bits;
use super::header::{Access, Header, no_picture};

fn header(shows: bool, is_key: bool) -> Header {
    Header { shows, access: if is_key { Access::Closed } else { Access::No }, ..Header::HIDDEN }
}

pub(super) fn vp8(packet: &[u8]) -> Result<Header> {
    match packet {
        [tag, _, _, rest @ ..] if tag & 1 == 1 || rest.starts_with(&[0x9d, 0x01, 0x2a]) => {
            Ok(header(tag & 0x10 != 0, tag & 1 == 0))
        }
        _ => Err(no_picture()),
    }
}

pub(super) fn vp9(packet: &[u8]) -> Result<Header> {
    let first = vp9_frame(packet)?;
    let shows = first.shows || vp9_frame(last_of_superframe(packet).unwrap_or(packet))?.shows;
    Ok(Header { shows, ..first })
}

fn vp9_frame(frame: &[u8]) -> Result<Header> {
    let bits = &mut Bits::new(frame);
    if bits.take(2)? != 2 {
        return Err(Error::damaged("a VP9 frame lacks its marker"));
    }
    let is_profile_3 = bits.take(2)? == 3;
    let repeats_earlier = bits.skip(is_profile_3.into())?.flag()?;
    if repeats_earlier {
        return Ok(header(true, false));
    }
    let is_key = !bits.flag()?;
    Ok(header(bits.flag()?, is_key))
}

/// The bits of a sample, from a keyframe (section 6.2.2).
pub(crate) fn vp9_depth(keyframe: &[u8]) -> Option<u32> {
    vp9_frame(keyframe).ok().filter(|header| header.access == Access::Closed)?;
    let bits = &mut Bits::new(keyframe);
    let (low, high) = (bits.skip(2).ok()?.flag().ok()?, bits.flag().ok()?);
    // Four flags and a code of three bytes come first.
    let is_twelve = bits.skip(u32::from(low && high) + 4 + 24).ok()?.flag().ok()?;
    Some(if high { 10 + 2 * u32::from(is_twelve) } else { 8 })
}

/// A superframe joins hidden frames to a shown one, and ends with their lengths (annex B).
fn last_of_superframe(packet: &[u8]) -> Option<&[u8]> {
    let marker = *packet.last().filter(|&marker| marker >> 5 == 6)?;
    let (count, width) = (usize::from(marker & 7) + 1, usize::from(marker >> 3 & 3) + 1);
    let mut index = Fields(&packet[packet.len().checked_sub(2 + count * width)?..]);
    index.u8().ok().filter(|&first| first == marker)?;
    (1..count).try_fold(packet, |rest, _| {
        let len =
            index.take(width).ok()?.iter().rfold(0, |len, &byte| len << 8 | usize::from(byte));
        rest.get(len..)
    })
}
