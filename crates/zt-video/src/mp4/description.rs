//! Sample entries, which say how a track is coded (ISO 14496-12, section 8.5.2, and QuickTime).

use zt_audio::codec::{Codec as AudioCodec, Pcm};
use zt_core::{ByteOrder, Error, Result};

use super::boxes::{Boxes, FullBox};
use crate::audio::{AudioCoding, unsupported_codec};
use crate::codec::Codec;
use crate::color::ColorTags;
use crate::fields::{Fields, four_cc};
use crate::track::Coding;

/// The one sample entry that `used` names, or the first if there are no samples.
pub(super) fn choose<'a>(tables: &Boxes<'a>, used: &[u32]) -> Result<([u8; 4], &'a [u8])> {
    let body = Fields(tables.require(b"stsd")?).skip(8)?.0;
    let entries: Vec<_> = Boxes::parse(body)?.iter().collect();
    let entry = |number: u32| {
        let entry = entries.get(number.saturating_sub(1) as usize).copied();
        entry.ok_or_else(|| Error::damaged("samples refer to a sample entry that is not there"))
    };
    let first = entry(used.first().copied().unwrap_or(1))?;
    for &number in used {
        if entry(number)? != first {
            return Err(Error::unsupported("the track changes its sample entry; re-encode it"));
        }
    }
    if matches!(&first.0, b"encv" | b"enca" | b"drmi" | b"drms") {
        return Err(Error::unsupported("the track is encrypted"));
    }
    Ok(first)
}

/// The coding of a visual sample entry, and its pixels' aspect ratio.
pub(super) fn video(tag: [u8; 4], body: &[u8]) -> Result<(Coding, Option<f64>)> {
    let mut fields = Fields(body);
    let (width, height) = (fields.skip(24)?.u16()?.into(), fields.u16()?.into());
    let variant = (tag, fields.skip(46)?.u16()?);
    let codec = Codec::from_tag(tag);
    let mut coding = Coding { codec, width, height, variant, ..Coding::default() };
    let mut pixel_aspect = None;
    for (kind, body) in Boxes::parse_until_junk(fields.skip(2)?.0).iter() {
        let mut fields = Fields(body);
        match &kind {
            b"avcC" | b"hvcC" | b"av1C" | b"glbl" => coding.config = body.to_vec(),
            b"esds" => {
                let (object_type, config) = elementary_stream(body)?;
                (coding.codec, coding.config) = (Codec::from_object_type(object_type), config);
            }
            b"colr" if body.starts_with(b"ncl") => {
                let matrix = fields.skip(8)?.u16()?;
                let range = fields.u8().ok().filter(|_| body.starts_with(b"nclx"));
                coding.color = ColorTags::new(matrix.into(), range.map(|byte| byte & 0x80 != 0));
            }
            b"pasp" => pixel_aspect = Some(f64::from(fields.u32()?) / f64::from(fields.u32()?)),
            _ => {}
        }
    }
    Ok((coding, pixel_aspect))
}

/// The coding of an audio sample entry.
pub(super) fn audio(tag: [u8; 4], body: &[u8], timescale: u32) -> Result<AudioCoding> {
    let mut fields = Fields(body);
    let version = fields.skip(8)?.u16()?;
    let (mut channels, mut bits) = (fields.skip(6)?.u16()?.into(), fields.u16()?.into());
    // A rate above 65,535 does not fit the field.
    let mut rate = Some(fields.skip(4)?.u32()? >> 16).filter(|&rate| rate > 0).unwrap_or(timescale);
    let mut flags = 0;
    // QuickTime's version 1 has 16 more bytes. ISO's has none, so a box's type follows.
    if version == 1 && !fields.0.get(4..8).is_some_and(|kind| kind.is_ascii() && kind[0] > b' ') {
        fields.skip(16)?;
    } else if version == 2 {
        rate = f64::from_bits(fields.skip(4)?.uint(8)?) as u32;
        (channels, bits, flags) = (fields.u32()?, fields.skip(4)?.u32()?, fields.u32()?);
        fields.skip(8)?;
    }
    let outer = Boxes::parse_until_junk(fields.0);
    let inner = Boxes::parse_until_junk(outer.find(b"wave").unwrap_or_default());
    let find = |kind| outer.require(kind).or_else(|_| inner.require(kind));
    let order = |is_little| if is_little { ByteOrder::Little } else { ByteOrder::Big };
    let stated_order = order(find(b"enda").is_ok_and(|body| body.ends_with(&[1])));
    let pcm = |pcm, order| (AudioCodec::Pcm(pcm, order), Vec::new());
    let sized = |bits, is_float| match (bits, is_float) {
        (8, false) => Ok(Pcm::I8),
        _ => crate::audio::pcm(bits, is_float),
    };
    let (codec, config) = match &tag {
        b"mp4a" => match elementary_stream(find(b"esds")?)? {
            (0x40 | 0x66..=0x68, config) => (AudioCodec::Aac, config),
            (0x69 | 0x6b, _) => (AudioCodec::Mpeg, Vec::new()),
            (0xdd, config) => (AudioCodec::Vorbis, config),
            (other, _) => return Err(unsupported_codec(&format!("object type {other:#04x}"))),
        },
        b".mp3" | b".mp2" | b"ms\0U" => (AudioCodec::Mpeg, Vec::new()),
        b"Opus" => (AudioCodec::Opus, find(b"dOps")?.to_vec()),
        b"fLaC" => (AudioCodec::Flac, FullBox::parse(find(b"dfLa")?)?.fields.0.to_vec()),
        b"alac" => (AudioCodec::Alac, FullBox::parse(find(b"alac")?)?.fields.0.to_vec()),
        b"raw " => pcm(Pcm::U8, stated_order),
        b"alaw" => pcm(Pcm::ALaw, stated_order),
        b"ulaw" => pcm(Pcm::MuLaw, stated_order),
        b"twos" | b"sowt" => pcm(sized(bits, false)?, order(&tag == b"sowt")),
        b"in24" => pcm(Pcm::I24, stated_order),
        b"in32" => pcm(Pcm::I32, stated_order),
        b"fl32" => pcm(Pcm::F32, stated_order),
        b"fl64" => pcm(Pcm::F64, stated_order),
        b"lpcm" if bits == 8 && flags & 4 == 0 => pcm(Pcm::U8, stated_order),
        b"lpcm" => pcm(sized(bits, flags & 1 != 0)?, order(flags & 2 == 0)),
        b"ipcm" | b"fpcm" => {
            let [flags, bits] = FullBox::parse(find(b"pcmC")?)?.fields.array()?;
            pcm(sized(bits.into(), &tag == b"fpcm")?, order(flags & 1 != 0))
        }
        _ => return Err(unsupported_codec(&four_cc(tag))),
    };
    Ok(AudioCoding { codec, config, rate, channels })
}

/// The object type and the decoder's configuration in an `esds` box (ISO 14496-1, section 7.2.6).
fn elementary_stream(body: &[u8]) -> Result<(u8, Vec<u8>)> {
    let mut fields = FullBox::parse(body)?.fields;
    descriptor(&mut fields)?;
    let flags = fields.skip(2)?.u8()?;
    fields.skip(if flags & 0x80 != 0 { 2 } else { 0 })?;
    let url_len = if flags & 0x40 != 0 { fields.u8()? } else { 0 };
    fields.skip(url_len.into())?.skip(if flags & 0x20 != 0 { 2 } else { 0 })?;
    descriptor(&mut fields)?;
    let object_type = fields.u8()?;
    match descriptor(fields.skip(12)?) {
        Ok((5, len)) => Ok((object_type, fields.take(len)?.to_vec())),
        _ => Ok((object_type, Vec::new())),
    }
}

/// Reads the tag and the length of a descriptor.
fn descriptor(fields: &mut Fields<'_>) -> Result<(u8, usize)> {
    let (tag, mut len) = (fields.u8()?, 0);
    for _ in 0..4 {
        let byte = fields.u8()?;
        len = len << 7 | usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            break;
        }
    }
    Ok((tag, len))
}
