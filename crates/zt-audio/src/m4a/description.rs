//! The sample description (sections 8.5.2 and 12.2.3), with QuickTime's versions of it.

use zt_core::{ByteOrder, Error, Result};

use super::boxes::{Fields, Kind, Mp4Box};
use crate::codec::{Codec, Pcm, Track};

/// The fixed fields of an audio sample entry.
struct Sound {
    rate: u32,
    channels: usize,
    width: usize,
    /// Core Audio's flags, in QuickTime's version 2.
    flags: u32,
    /// The boxes that follow the fields.
    extensions: Mp4Box,
}

impl Sound {
    fn read(entry: &Mp4Box, is_iso_version_1: bool) -> Result<Self> {
        let mut fields = entry.head()?;
        let version = fields.skip(8).u16()?;
        let (mut channels, mut bits) = (u32::from(fields.skip(6).u16()?), u32::from(fields.u16()?));
        let (mut rate, mut flags) = (fields.skip(4).u32()? >> 16, 0);
        if version == 2 {
            rate = f64::from_bits(fields.skip(4).u64()?).round() as u32;
            (channels, bits, flags) = (fields.u32()?, fields.skip(4).u32()?, fields.u32()?);
        }
        let len = match version {
            1 if !is_iso_version_1 => 44,
            2 => 64,
            _ => 28,
        };
        let channels = u16::try_from(channels).map_or(0, usize::from);
        Ok(Self { rate, channels, width: bits as usize / 8, flags, extensions: entry.after(len)? })
    }

    /// An extension, which QuickTime wraps in a `wave` box.
    fn find(&self, kind: &Kind) -> Result<Option<Fields>> {
        let found = match self.extensions.find(kind)? {
            None => self.extensions.find_path(&[b"wave", kind])?,
            found => found,
        };
        found.map(|extension| extension.head()).transpose()
    }

    fn require(&self, kind: &Kind) -> Result<Fields> {
        self.find(kind)?.map_or_else(|| self.extensions.require(kind)?.head(), Ok)
    }

    fn pcm(&self, kind: &Kind) -> Result<Option<Codec>> {
        let enda = self.find(b"enda")?.map(|mut enda| enda.u16()).transpose()?;
        let is_flipped = enda == Some(1);
        let (pcm, is_little) = match kind {
            b"raw " if self.width == 1 => (Some(Pcm::U8), false),
            b"twos" => (Pcm::signed(self.width), false),
            b"sowt" => (Pcm::signed(self.width), true),
            b"in24" => (Some(Pcm::I24), is_flipped),
            b"in32" => (Some(Pcm::I32), is_flipped),
            b"fl32" => (Some(Pcm::F32), is_flipped),
            b"fl64" => (Some(Pcm::F64), is_flipped),
            b"alaw" => (Some(Pcm::ALaw), false),
            b"ulaw" => (Some(Pcm::MuLaw), false),
            b"lpcm" => match self.flags & 5 {
                1 | 5 => (Pcm::float(self.width), self.flags & 2 == 0),
                4 => (Pcm::signed(self.width), self.flags & 2 == 0),
                _ => ((self.width == 1).then_some(Pcm::U8), false),
            },
            b"ipcm" | b"fpcm" => {
                let [flags, bits] = self.require(b"pcmC")?.skip(4).array()?;
                let of_width = if kind == b"ipcm" { Pcm::signed } else { Pcm::float };
                (of_width(usize::from(bits / 8)), flags & 1 == 1)
            }
            _ => (None, false),
        };
        Ok(pcm
            .map(|pcm| Codec::Pcm(pcm, if is_little { ByteOrder::Little } else { ByteOrder::Big })))
    }
}

pub(super) fn read(stsd: &Mp4Box, timescale: u64) -> Result<Track> {
    let (version, _) = stsd.head()?.version_and_flags()?;
    let entries = stsd.after(8)?;
    let entry = entries
        .children()
        .next()
        .ok_or_else(|| Error::damaged("the track has no sample description"))??;
    let sound = Sound::read(&entry, version == 1)?;
    let (codec, config) = match &entry.kind {
        b"mp4a" => elementary_stream(sound.require(b"esds")?)?,
        b"alac" => (Codec::Alac, sound.require(b"alac")?.skip(4).rest().to_vec()),
        b"fLaC" => (Codec::Flac, sound.require(b"dfLa")?.skip(4).rest().to_vec()),
        b"Opus" => (Codec::Opus, sound.require(b"dOps")?.rest().to_vec()),
        b".mp3" | b".mp2" | b"ms\0\x55" => (Codec::Mpeg, Vec::new()),
        b"enca" | b"drms" => return Err(Error::unsupported("the audio is encrypted")),
        kind => (sound.pcm(kind)?.ok_or_else(|| unknown_codec(kind.escape_ascii()))?, Vec::new()),
    };
    // The field has 16 bits, so a higher rate shows only in the timescale.
    let is_cut_off =
        sound.rate == 0 || (timescale > 0xffff && timescale & 0xffff == sound.rate.into());
    let rate = if is_cut_off { timescale as u32 } else { sound.rate };
    Ok(Track::new(codec, rate, sound.channels).config(&config))
}

fn unknown_codec(name: impl std::fmt::Display) -> Error {
    Error::unsupported(format!(
        "the audio codec {name} is not supported; convert the file to FLAC first"
    ))
}

/// The codec and configuration in an `esds` box (ISO/IEC 14496-1, sections 7.2.6.5 to 7.2.6.7).
fn elementary_stream(mut fields: Fields) -> Result<(Codec, Vec<u8>)> {
    descriptor(fields.skip(4))?;
    let flags = fields.skip(2).u8()?;
    fields.skip(if flags & 0x80 != 0 { 2 } else { 0 });
    let url_len = if flags & 0x40 != 0 { fields.u8()?.into() } else { 0 };
    descriptor(fields.skip(url_len + if flags & 0x20 != 0 { 2 } else { 0 }))?;
    let codec = match fields.u8()? {
        0x40 | 0x66..=0x68 => Codec::Aac,
        0x69 | 0x6b => Codec::Mpeg,
        0xdd => Codec::Vorbis,
        object_type => {
            return Err(unknown_codec(format_args!("of object type {object_type:#04x}")));
        }
    };
    let config = match descriptor(fields.skip(12)) {
        Ok((5, len)) => fields.rest().get(..len).unwrap_or(fields.rest()).to_vec(),
        _ => Vec::new(),
    };
    Ok((codec, config))
}

/// The tag and length of a descriptor.
fn descriptor(fields: &mut Fields) -> Result<(u8, usize)> {
    let (tag, mut len) = (fields.u8()?, 0);
    for _ in 0..4 {
        let byte = fields.u8()?;
        len = len << 7 | usize::from(byte & 0x7f);
        if byte < 0x80 {
            break;
        }
    }
    Ok((tag, len))
}
