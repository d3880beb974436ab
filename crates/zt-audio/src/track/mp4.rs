//! Sound tracks of MP4 files (ISO/IEC 14496-12, section 12.2.3), with QuickTime's versions.

use std::collections::BTreeSet;

use zt_bmff::{Fragments, Kind, Mp4Box, Mp4Track, Sample, damaged, elementary_stream};
use zt_core::codec::Fields;
use zt_core::{ByteOrder, Bytes, Context, Error, Result};

use super::description::Track;
use super::packets::Packets;
use super::time::Time;
use crate::codec::pcm::Pcm;
use crate::codec::setup::Codec;

impl Track {
    /// The track that an MP4 file's `soun` track describes.
    ///
    /// # Errors
    /// If its sample entry is malformed, or names a codec that is not known.
    pub fn from_mp4(track: &Mp4Track, fragments: Fragments<'_>, context: &Context) -> Result<Self> {
        let entry = track.sample_entry(&BTreeSet::new(), context)?;
        let sound = Sound::read(&entry, context)?;
        let after_version =
            |kind| Fields(&sound.require(kind)?).skip(4).map(|rest| rest.0.to_vec());
        let (codec, config) = match &entry.kind {
            b"mp4a" => {
                let (object_type, config) = elementary_stream(&sound.require(b"esds")?)?;
                (of_object_type(object_type)?, config)
            }
            b"alac" => (Codec::Alac, after_version(b"alac")?),
            b"fLaC" => (Codec::Flac, after_version(b"dfLa")?),
            b"Opus" => (Codec::Opus, sound.require(b"dOps")?.to_vec()),
            kind @ [b'm', b's', ..] if let Some(format) = sound.find(kind) => {
                return Self::from_wave_format(&format.head()?);
            }
            kind => (of_kind(kind).map_or_else(|| sound.pcm(kind), Ok)?, Vec::new()),
        };
        // The field has 16 bits, so a higher rate shows only in the timescale.
        let timescale = track.clock.timescale;
        let is_cut_off = sound.rate == 0 || timescale & 0xffff == sound.rate;
        let rate = if is_cut_off { timescale } else { sound.rate };
        let described = Self::new(codec, rate, sound.channels).config(&config);
        let looks_at_packet = matches!(codec, Codec::Aac | Codec::Mpeg | Codec::Other(_));
        if !looks_at_packet || described.mp4_block().is_some() {
            return Ok(described);
        }
        Ok(described.first_packet(&track.first_sample(fragments, context)?))
    }

    /// The bytes and the samples in each block, for codecs whose tables may count single samples.
    fn mp4_block(&self) -> Option<(u64, u64)> {
        let channels = self.setup.channels as u64;
        match self.setup.codec {
            Codec::Pcm(pcm, _) => Some((pcm.width() as u64 * channels, 1)),
            Codec::Other("adpcm_ima_qt") => Some((34 * channels, 64)),
            Codec::Other("gsm") => Some((33, 160)),
            Codec::Other("adpcm_ima_wav" | "adpcm_ms") => {
                let samples = Fields(&self.setup.config).u16_le().ok()?;
                Some((self.setup.block_len.into(), samples.max(1).into()))
            }
            _ => None,
        }
    }
}

/// By the MP4 registration authority's list of object types.
fn of_object_type(object_type: u8) -> Result<Codec> {
    Ok(Codec::named(match object_type {
        0x40 | 0x66..=0x68 => "aac",
        0x69 | 0x6b => "mp3",
        0xa5 => "ac3",
        0xa6 => "eac3",
        0xa9 => "dts",
        0xdd => "vorbis",
        other => return Err(unknown_codec(&format!("of object type {other:#04x}"))),
    }))
}

/// The codecs that need no configuration.
fn of_kind(kind: &Kind) -> Option<Codec> {
    Some(Codec::named(match kind {
        b".mp3" | b".mp2" | b"ms\0\x55" => "mp3",
        b"ac-3" | b"sac3" | b"ms\x20\0" => "ac3",
        b"ec-3" => "eac3",
        b"samr" => "amr_nb",
        b"sawb" => "amr_wb",
        b"dtsc" | b"dtsh" | b"dtsl" | b"dtse" => "dts",
        b"mlpa" => "truehd",
        b"ima4" => "adpcm_ima_qt",
        b"agsm" => "gsm",
        b"nmos" => "nellymoser",
        _ => return None,
    }))
}

impl Packets {
    /// The timed packets of the track that [`Track::from_mp4`] described, before any edit.
    ///
    /// # Errors
    /// If its tables are malformed, or it changes its sample entry.
    pub fn from_mp4(
        track: &Mp4Track,
        described: &Track,
        fragments: Fragments<'_>,
        context: &Context,
    ) -> Result<Self> {
        Self::with_mp4_durations(track, described, fragments, context).map(|(packets, ..)| packets)
    }

    /// Also gives the durations of the track and of its last packet, in ticks.
    pub(crate) fn with_mp4_durations(
        track: &Mp4Track,
        described: &Track,
        fragments: Fragments<'_>,
        context: &Context,
    ) -> Result<(Self, u64, Option<u64>)> {
        let timescale = u64::from(track.clock.timescale);
        let mut packets = Self::timed(Time::new(1, timescale));
        packets.is_regular = true;
        let (mut total, mut first, mut last) = (0_i64, None, None);
        let visit = |Sample { offset, len, time, duration, .. }| {
            if let Some(previous) = last.replace(duration) {
                packets.is_regular &= previous == *first.get_or_insert(previous);
            }
            total = total.saturating_add(duration);
            packets.push_at(offset, len, time);
            Ok(())
        };
        let block = described.mp4_block();
        let mut entries = match block {
            Some((len, samples)) => track.chunks_of_blocks(len, samples, fragments, context, visit),
            None => track.samples(fragments, context, visit),
        }?;
        entries.insert(1);
        track.sample_entry(&entries, context)?;
        let total = u64::try_from(total).unwrap_or(0);
        packets.duration = Some(Time::new(total, timescale));
        packets.is_open_ended = match fragments {
            Fragments::Listed(moofs) => !moofs.is_empty(),
            Fragments::InFile => track.first_offset()?.is_none(),
        };
        // Some muxers put 0 for a duration that they do not know.
        let last = last.filter(|&ticks| ticks > 0 && block.is_none()).map(i64::unsigned_abs);
        Ok((packets, total, last))
    }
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
