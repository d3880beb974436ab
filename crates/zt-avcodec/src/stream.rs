//! What a demuxer finds: streams and their packets.

use std::ffi::CStr;

use crate::{Color, Parameters, ffi};

/// What a stream carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Moving pictures.
    Video,
    /// Sound.
    Audio,
    /// Cover art, subtitles or data.
    Other,
}

/// A stream of a container.
#[derive(Clone, Debug)]
pub struct Stream {
    /// What it carries.
    pub kind: Kind,
    /// What its decoder is opened with.
    pub parameters: Parameters,
    /// The seconds in one tick of its times, as a fraction.
    pub time_base: (u32, u32),
    /// When it starts, in ticks.
    pub start: Option<i64>,
    /// How many ticks it is claimed or estimated to last.
    pub duration: Option<i64>,
    /// The frames a second that are claimed or estimated, as a fraction.
    pub frame_rate: Option<(u32, u32)>,
    /// What its first frame, or else the container, says about colour.
    pub color: Color,
    /// The bits of a sample in its first frame, if that could be decoded.
    pub depth: Option<u32>,
}

impl Stream {
    /// # Safety
    /// The shim has just filled `raw`.
    pub(crate) unsafe fn from_shim(raw: &ffi::Stream) -> Self {
        let coding = &raw.parameters;
        // SAFETY: the name is static, and the extradata is still the stream's.
        let (codec, extradata) = unsafe {
            (CStr::from_ptr(coding.codec), ffi::copy(coding.extradata, coding.extradata_len))
        };
        Self {
            kind: match raw.kind {
                1 => Kind::Video,
                2 => Kind::Audio,
                _ => Kind::Other,
            },
            parameters: Parameters {
                codec: codec.to_string_lossy().into_owned(),
                extradata,
                tag: coding.tag.to_le_bytes(),
                bits_per_sample: coding.bits_per_sample,
                width: coding.width,
                height: coding.height,
                rate: coding.rate,
                channels: coding.channels,
                block_align: coding.block_align,
                bit_rate: coding.bit_rate,
            },
            time_base: fraction(raw.time_base).unwrap_or((1, 1)),
            start: time(raw.start),
            duration: time(raw.duration),
            frame_rate: fraction(raw.frame_rate),
            color: Color::from_shim(raw.color),
            depth: None,
        }
    }
}

/// The coded data of one frame, or of one block of sound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The position of its stream in the list.
    pub stream: usize,
    /// What the decoder is sent.
    pub bytes: Vec<u8>,
    /// When it is shown, in ticks.
    pub pts: Option<i64>,
    /// When it is decoded, in ticks.
    pub dts: Option<i64>,
    /// How many ticks it lasts; 0 if unknown.
    pub duration: i64,
    /// Where the container's unit that it starts in lies in the file.
    pub position: Option<u64>,
    /// Whether decoding can start at it.
    pub is_key: bool,
    /// Whether the container shows that some of it is lost.
    pub is_damaged: bool,
    /// The audio frames to drop at its start and at its end.
    pub trim: (u32, u32),
    /// The codec's configuration from here on, if it changes.
    pub new_extradata: Option<Vec<u8>>,
}

impl Packet {
    /// # Safety
    /// The shim has just filled `raw`.
    pub(crate) unsafe fn from_shim(raw: &ffi::Packet) -> Self {
        // SAFETY: the demuxer keeps both until its next read.
        let (bytes, extradata) =
            unsafe { (ffi::copy(raw.data, raw.len), ffi::copy(raw.extradata, raw.extradata_len)) };
        Self {
            stream: raw.stream as usize,
            bytes,
            pts: time(raw.pts),
            dts: time(raw.dts),
            duration: raw.duration,
            position: raw.position.try_into().ok(),
            is_key: raw.is_key != 0,
            is_damaged: raw.is_damaged != 0,
            trim: raw.trim.into(),
            new_extradata: Some(extradata).filter(|bytes| !bytes.is_empty()),
        }
    }
}

fn time(ticks: i64) -> Option<i64> {
    (ticks != ffi::NO_TIME).then_some(ticks)
}

fn fraction([above, below]: [i32; 2]) -> Option<(u32, u32)> {
    (above > 0 && below > 0).then_some((above.cast_unsigned(), below.cast_unsigned()))
}
