//! Sound tracks of MP4 files (ISO/IEC 14496-12, section 12.2.3), with QuickTime's versions.

use std::collections::BTreeSet;

use zt_bmff::{Fragments, Kind, Mp4Box, Mp4Track, Sample, damaged, elementary_stream};
use zt_core::codec::Fields;
use zt_core::{ByteOrder, Bytes, Context, Error, Result};

use crate::codec::{Codec, Packets, Pcm, Track};

/// The packets of a sound track, before any trimming, and their durations in its ticks.
#[derive(Debug, Default)]
pub struct SoundPackets {
    pub packets: Packets,
    pub(crate) duration: i64,
    pub(crate) last_duration: Option<i64>,
}

/// How a sound track is coded.
pub fn sound(track: &Mp4Track, context: &Context) -> Result<Track> {
    let entry = track.sample_entry(&BTreeSet::new(), context)?;
    let sound = Sound::read(&entry, context)?;
    let after_version = |kind| Fields(&sound.require(kind)?).skip(4).map(|rest| rest.0.to_vec());
    let (codec, config) = match &entry.kind {
        b"mp4a" => match elementary_stream(&sound.require(b"esds")?)? {
            (0x40 | 0x66..=0x68, config) => (Codec::Aac, config),
            (0x69 | 0x6b, _) => (Codec::Mpeg, Vec::new()),
            (0xdd, config) => (Codec::Vorbis, config),
            (other, _) => return Err(unknown_codec(&format!("of object type {other:#04x}"))),
        },
        b"alac" => (Codec::Alac, after_version(b"alac")?),
        b"fLaC" => (Codec::Flac, after_version(b"dfLa")?),
        b"Opus" => (Codec::Opus, sound.require(b"dOps")?.to_vec()),
        b".mp3" | b".mp2" | b"ms\0\x55" => (Codec::Mpeg, Vec::new()),
        kind => (sound.pcm(kind)?, Vec::new()),
    };
    // The field has 16 bits, so a higher rate shows only in the timescale.
    let timescale = track.clock.timescale;
    let is_cut_off = sound.rate == 0 || timescale & 0xffff == sound.rate;
    let rate = if is_cut_off { timescale } else { sound.rate };
    Ok(Track::new(codec, rate, sound.channels).config(&config))
}

/// Lists the packets of the track that [`sound`] described.
pub fn sound_packets(
    track: &Mp4Track,
    sound: &Track,
    fragments: Fragments<'_>,
    context: &Context,
) -> Result<SoundPackets> {
    let mut list = SoundPackets::default();
    let mut entries = if let Codec::Pcm(pcm, _) = sound.codec {
        let row_len = (pcm.width() * sound.channels) as u64;
        let push = |offset, len| list.packets.push(offset, len);
        let (entries, duration) = track.pcm_chunks(row_len, fragments, context, push)?;
        list.duration = duration;
        entries
    } else {
        list.packets.is_regular = true;
        let mut first = None;
        track.samples(fragments, context, |Sample { offset, len, duration, .. }| {
            if let Some(previous) = list.last_duration.replace(duration) {
                list.packets.is_regular &= previous == *first.get_or_insert(previous);
            }
            list.duration = list.duration.saturating_add(duration);
            list.packets.push(offset, len);
            Ok(())
        })?
    };
    entries.insert(1);
    track.sample_entry(&entries, context)?;
    Ok(list)
}

/// An audio sample entry.
struct Sound<'a> {
    rate: u32,
    channels: usize,
    bits: u32,
    /// Core Audio's flags, in QuickTime's version 2.
    flags: u32,
    /// The boxes that follow the fields.
    extensions: Mp4Box,
    context: &'a Context,
}

impl<'a> Sound<'a> {
    fn read(entry: &Mp4Box, context: &'a Context) -> Result<Self> {
        let mut fields = Fields(&entry.head()?);
        let version = fields.skip(8)?.u16()?;
        let (mut channels, mut bits) = (u32::from(fields.skip(6)?.u16()?), fields.u16()?.into());
        let (mut rate, mut flags) = (fields.skip(4)?.u32()? >> 16, 0);
        if version == 2 {
            rate = f64::from_bits(fields.skip(4)?.uint(8)?).round() as u32;
            (channels, bits, flags) = (fields.u32()?, fields.skip(4)?.u32()?, fields.u32()?);
        }
        // QuickTime's version 1 has 16 more bytes. ISO's has none, so a box's type follows.
        let is_type = |kind: &[u8]| kind.is_ascii() && kind[0] > b' ';
        let len = match version {
            1 if !fields.0.get(4..8).is_none_or(is_type) => 44,
            2 => 64,
            _ => 28,
        };
        let channels = u16::try_from(channels).map_or(0, usize::from);
        Ok(Self { rate, channels, bits, flags, extensions: entry.after(len)?, context })
    }

    /// An extension, which QuickTime wraps in a `wave` box.
    fn find(&self, kind: &Kind) -> Option<Mp4Box> {
        let child = |parent: &Mp4Box, kind: &Kind| {
            parent.children_until_junk().find(|child| child.kind == *kind)
        };
        child(&self.extensions, kind).or_else(|| child(&child(&self.extensions, b"wave")?, kind))
    }

    fn require(&self, kind: &Kind) -> Result<Bytes> {
        self.find(kind).ok_or_else(|| damaged(*kind, "is missing"))?.bytes(self.context)
    }

    fn pcm(&self, kind: &Kind) -> Result<Codec> {
        let enda = self.find(b"enda").map(|enda| enda.head()).transpose()?;
        let is_flipped = enda.is_some_and(|enda| enda.ends_with(&[1]));
        let width = |bits: u32| if bits.is_multiple_of(8) { bits as usize / 8 } else { 0 };
        let (pcm, is_little) = match kind {
            b"raw " if self.bits <= 8 => (Some(Pcm::U8), false),
            b"twos" | b"sowt" => (Pcm::signed(width(self.bits)), kind == b"sowt"),
            b"in24" => (Some(Pcm::I24), is_flipped),
            b"in32" => (Some(Pcm::I32), is_flipped),
            b"fl32" => (Some(Pcm::F32), is_flipped),
            b"fl64" => (Some(Pcm::F64), is_flipped),
            b"alaw" => (Some(Pcm::ALaw), false),
            b"ulaw" => (Some(Pcm::MuLaw), false),
            b"lpcm" => match self.flags & 5 {
                1 | 5 => (Pcm::float(width(self.bits)), self.flags & 2 == 0),
                4 => (Pcm::signed(width(self.bits)), self.flags & 2 == 0),
                _ => ((self.bits == 8).then_some(Pcm::U8), false),
            },
            b"ipcm" | b"fpcm" => {
                let [flags, bits] = Fields(&self.require(b"pcmC")?).skip(4)?.array()?;
                let of_width = if kind == b"ipcm" { Pcm::signed } else { Pcm::float };
                (of_width(width(bits.into())), flags & 1 == 1)
            }
            _ => (None, false),
        };
        let pcm = pcm.ok_or_else(|| unknown_codec(&kind.escape_ascii().to_string()))?;
        Ok(Codec::Pcm(pcm, if is_little { ByteOrder::Little } else { ByteOrder::Big }))
    }
}

fn unknown_codec(name: &str) -> Error {
    Error::unsupported(format!(
        "the audio codec {name} is not supported; convert the audio to FLAC first"
    ))
}
