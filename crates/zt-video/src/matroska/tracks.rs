//! Track entries (RFC 9559, section 5.1.4).

use zt_audio::track::{Codec as AudioCodec, Pcm, Time, Track as AudioCoding};
use zt_core::{ByteOrder, Context, Error, Result};

use super::clusters::Wanted;
use super::ebml::Children;
use super::segment::Segment;
use crate::audio::{AudioTrack, pcm, unsupported_codec};
use crate::avi::bitmap;
use crate::bitstream::vpx::vp9_depth;
use crate::codec::{Codec, av1_depth};
use crate::color::ColorTags;
use crate::track::{Coding, Display, Lister, Timeline, VideoTrack};

const NUMBER: u32 = 0xd7;
const DEFAULT_DURATION: u32 = 0x23_e383;
const CODEC_ID: u32 = 0x86;
const CODEC_PRIVATE: u32 = 0x63a2;
const CODEC_DELAY: u32 = 0x56aa;

const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
/// At the top, the left, the bottom and the right.
const PIXEL_CROPS: [u32; 4] = [0x54bb, 0x54cc, 0x54aa, 0x54dd];
const DISPLAY_WIDTH: u32 = 0x54b0;
const DISPLAY_HEIGHT: u32 = 0x54ba;
const UNCOMPRESSED_FOUR_CC: u32 = 0x2e_b524;
const COLOR: u32 = 0x55b0;
/// The primaries, the transfer function and the matrix.
const COLOR_CODES: [u32; 3] = [0x55bb, 0x55ba, 0x55b1];
const BITS_PER_CHANNEL: u32 = 0x55b2;
const RANGE: u32 = 0x55b9;
const PROJECTION: u32 = 0x7670;
const POSE_YAW: u32 = 0x7673;
const POSE_ROLL: u32 = 0x7675;

const AUDIO: u32 = 0xe1;
const SAMPLING_FREQUENCY: u32 = 0xb5;
const CHANNELS: u32 = 0x9f;
const BIT_DEPTH: u32 = 0x6264;

const CONTENT_ENCODINGS: u32 = 0x6d80;
const CONTENT_ENCODING: u32 = 0x6240;
const CONTENT_ENCODING_SCOPE: u32 = 0x5032;
const CONTENT_ENCRYPTION: u32 = 0x5035;
const CONTENT_COMPRESSION: u32 = 0x5034;
const COMPRESSION_ALGORITHM: u32 = 0x4254;
const COMPRESSION_SETTINGS: u32 = 0x4255;
const HEADER_STRIPPING: u64 = 3;

pub(super) const NANOSECONDS: u32 = 1_000_000_000;

pub(super) struct Track<'a> {
    pub(super) entry: Children<'a>,
    pub(super) segment: Segment,
    /// The nanoseconds in a tick.
    pub(super) tick: u64,
}

impl<'a> Track<'a> {
    fn wanted(&self) -> Result<Wanted> {
        let track =
            self.entry.uint(NUMBER).ok_or_else(|| Error::damaged("a track has no number"))?;
        let frame_ticks = self.entry.uint(DEFAULT_DURATION).unwrap_or(0) as f64 / self.tick as f64;
        Ok(Wanted { track, frame_ticks, count: usize::MAX })
    }

    fn codec(&self) -> (&'a str, &'a [u8]) {
        let private = self.entry.bytes(CODEC_PRIVATE).unwrap_or_default();
        (self.entry.text(CODEC_ID).unwrap_or_default(), private)
    }

    /// The bytes that every frame starts with, and that are stored only once.
    fn stripped(&self) -> Result<Vec<u8>> {
        let mut stripped = Vec::new();
        for body in self.entry.child(CONTENT_ENCODINGS)?.all(CONTENT_ENCODING) {
            let encoding = Children::parse(body)?;
            if encoding.bytes(CONTENT_ENCRYPTION).is_some() {
                return Err(Error::unsupported("the track is encrypted"));
            }
            let compression = encoding.child(CONTENT_COMPRESSION)?;
            if compression.uint(COMPRESSION_ALGORITHM) != Some(HEADER_STRIPPING)
                || encoding.uint(CONTENT_ENCODING_SCOPE).unwrap_or(1) != 1
                || !stripped.is_empty()
            {
                return Err(Error::unsupported("the track's blocks are compressed; remux it"));
            }
            stripped = compression.bytes(COMPRESSION_SETTINGS).unwrap_or_default().to_vec();
        }
        Ok(stripped)
    }

    pub(super) fn video(self, duration: Option<f64>, context: &Context) -> Result<VideoTrack> {
        let video = self.entry.child(VIDEO)?;
        let side = |id| video.uint(id).and_then(|side| u32::try_from(side).ok()).unwrap_or(0);
        let (width, height) = (side(PIXEL_WIDTH), side(PIXEL_HEIGHT));
        let mut coding = match self.codec() {
            ("V_MS/VFW/FOURCC", format) => bitmap::video_coding(format)?,
            (id, private) => {
                let tag = video
                    .bytes(UNCOMPRESSED_FOUR_CC)
                    .or(private.get(..4).filter(|_| id == "V_PRORES"));
                let variant = (tag.and_then(|tag| tag.try_into().ok()).unwrap_or_default(), 0);
                let (codec, config) = (Codec::from_matroska(id), private.to_vec());
                Coding { codec, config, width, height, variant, ..Coding::default() }
            }
        };
        let color = video.child(COLOR)?;
        let range = color.uint(RANGE).filter(|range| matches!(range, 1 | 2));
        let codes = COLOR_CODES.map(|id| color.uint(id).unwrap_or(ColorTags::UNSPECIFIED));
        coding.color = ColorTags::new(codes, range.map(|range| range == 2));
        coding.stripped = self.stripped()?;
        if self.codec().0 == "V_PRORES" {
            // Frames lose their box header. Decoders look only at its type.
            coding.stripped.splice(..0, *b"\0\0\0\0icpf");
        }
        let (wanted, segment) = (self.wanted()?, self.segment);
        coding.depth = match coding.codec {
            Codec::Other("av1") => av1_depth(&coding.config),
            Codec::Vp9 => segment.first_head(wanted, context)?.and_then(|frame| vp9_depth(&frame)),
            _ => color
                .uint(BITS_PER_CHANNEL)
                .filter(|bits| (1..=32).contains(bits))
                .map(|bits| bits as u32),
        };
        let [top, left, bottom, right] = PIXEL_CROPS.map(side);
        let kept =
            |side: u32, first: u32, last: u32| side.saturating_sub(first.saturating_add(last));
        let (rows, columns) = (kept(height, top, bottom), kept(width, left, right));
        // The size to show is that of what the crop leaves.
        let stretch = |id, side: u32| video.uint(id).map(|shown| shown as f64 / f64::from(side));
        let stretch = stretch(DISPLAY_WIDTH, columns).zip(stretch(DISPLAY_HEIGHT, rows));
        let display = Display {
            orientation: orientation(&video.child(PROJECTION)?),
            pixel_aspect: stretch.map(|(across, down)| across / down),
            crop: ((rows, columns) != (height, width)).then_some([top, left, rows, columns]),
        };
        Ok(VideoTrack {
            coding,
            lister: Lister::Scan(Box::new(move |context| Ok(segment.list(wanted, context)?.0))),
            timeline: Timeline::new((self.tick, NANOSECONDS.into())),
            display,
            fps: self.entry.uint(DEFAULT_DURATION).map(frame_rate),
            duration,
        })
    }

    pub(super) fn audio(self, context: &Context) -> Result<AudioTrack> {
        if !self.stripped()?.is_empty() {
            return Err(Error::unsupported("audio with stripped headers; remux it"));
        }
        let (mut coding, wanted, tick) = (self.audio_coding()?, self.wanted()?, self.tick);
        if let Some(head) = self.segment.first_head(wanted, context)? {
            coding = coding.first_packet(&head);
        }
        let nanoseconds = |count| Time::new(count, NANOSECONDS.into());
        let delay = self.entry.uint(CODEC_DELAY).filter(|&delay| delay > 0);
        let (segment, opening) = (self.segment.clone(), self.segment);
        Ok(AudioTrack {
            coding,
            skip: delay.map(nanoseconds),
            start: Box::new(move |context| {
                let first =
                    opening.first(wanted, u64::MAX, context)?.map_or(0, |packet| packet.time);
                Ok(first as f64 * tick as f64 / f64::from(NANOSECONDS))
            }),
            packets: Box::new(move |context| {
                let (listing, padding) = segment.list(wanted, context)?;
                let mut packets = listing.into_sound(Some(nanoseconds(tick)), context)?;
                packets.set_padding(nanoseconds(padding));
                Ok(packets)
            }),
        })
    }

    fn audio_coding(&self) -> Result<AudioCoding> {
        let audio = self.entry.child(AUDIO)?;
        let number = |id| audio.uint(id).and_then(|number| u32::try_from(number).ok());
        let samples = |is_float| pcm(number(BIT_DEPTH).unwrap_or(0), is_float);
        let (id, private) = self.codec();
        let codec = match id {
            "A_MS/ACM" => return AudioCoding::from_wave_format(private),
            "A_AAC" | "A_AAC/MPEG2/LC" | "A_AAC/MPEG4/LC" => AudioCodec::Aac,
            "A_AC3" => AudioCodec::named("ac3"),
            "A_EAC3" => AudioCodec::named("eac3"),
            "A_DTS" => AudioCodec::named("dts"),
            "A_TRUEHD" => AudioCodec::named("truehd"),
            "A_MPEG/L1" | "A_MPEG/L2" | "A_MPEG/L3" => AudioCodec::Mpeg,
            "A_VORBIS" => AudioCodec::Vorbis,
            "A_OPUS" => AudioCodec::Opus,
            "A_FLAC" => AudioCodec::Flac,
            "A_ALAC" => AudioCodec::Alac,
            "A_PCM/INT/LIT" => AudioCodec::Pcm(samples(false)?, ByteOrder::Little),
            "A_PCM/INT/BIG" => AudioCodec::Pcm(samples(false)?, ByteOrder::Big),
            "A_PCM/FLOAT/IEEE" if number(BIT_DEPTH).is_none() => {
                AudioCodec::Pcm(Pcm::F32, ByteOrder::Little)
            }
            "A_PCM/FLOAT/IEEE" => AudioCodec::Pcm(samples(true)?, ByteOrder::Little),
            _ => return Err(unsupported_codec(id)),
        };
        let rate = audio.float(SAMPLING_FREQUENCY).unwrap_or(8000.0).round() as u32;
        let channels = number(CHANNELS).unwrap_or(1);
        Ok(AudioCoding::new(codec, rate, channels as usize).config(private))
    }
}

/// A frame's duration is cut to whole nanoseconds, so a rate that explains it is preferred.
fn frame_rate(nanoseconds: u64) -> f64 {
    let rate = f64::from(NANOSECONDS) / nanoseconds as f64;
    let usual = [rate.round(), (rate * 1.001).round() * 1000.0 / 1001.0];
    let explains = |rate: &f64| (f64::from(NANOSECONDS) / rate - nanoseconds as f64).abs() < 1.0;
    usual.into_iter().find(explains).unwrap_or(rate)
}

/// The EXIF orientation of a flat picture that is rolled anticlockwise, and mirrored by a yaw.
fn orientation(projection: &Children<'_>) -> u8 {
    let turns = (projection.float(POSE_ROLL).unwrap_or(0.0) / 90.0).round() as i64;
    let is_mirrored = projection.float(POSE_YAW).is_some_and(|yaw| yaw.abs() == 180.0);
    [[1, 8, 3, 6], [2, 5, 4, 7]][usize::from(is_mirrored)][turns.rem_euclid(4) as usize]
}
