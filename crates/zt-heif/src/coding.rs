//! A codec's configuration, and a decoder for it.

use zt_avcodec::{Frame, Parameters, VideoDecoder, VideoOptions};
use zt_bmff::Kind;
use zt_core::codec::Fields;
use zt_core::{Bytes, Context, Error, Result};

use crate::properties::Properties;

/// A smaller frame is decoded before the codec's threads would have started.
const PARALLEL_PIXELS: usize = 256 * 256;

/// Encoders fill a frame up to whole blocks, and libavcodec counts that against its limit.
const PADDING: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Av1,
    Hevc,
}

#[derive(Clone)]
pub(crate) struct Coding {
    pub(crate) codec: Codec,
    config: Bytes,
    pub(crate) depth: u32,
    pub(crate) is_gray: bool,
}

impl Coding {
    pub(crate) fn read(kind: &Kind, properties: &Properties) -> Result<Self> {
        let name = match kind {
            b"av01" => return Self::av1(properties.require(b"av1C")?.clone()),
            b"hvc1" | b"hev1" => return Self::hevc(properties.require(b"hvcC")?.clone()),
            b"avc1" => "H.264".to_owned(),
            b"vvc1" => "VVC".to_owned(),
            b"jpeg" => "JPEG".to_owned(),
            b"j2k1" => "JPEG 2000".to_owned(),
            b"lhv1" => "layered HEVC".to_owned(),
            b"unci" => "uncompressed data".to_owned(),
            b"iovl" => "an overlay of pictures".to_owned(),
            _ => format!("`{}`", kind.escape_ascii()),
        };
        Err(Error::unsupported(format!(
            "{name} in HEIF is not supported; convert it with heif-dec"
        )))
    }

    /// AV1 Codec ISO Media File Format Binding, section 2.3.3.
    fn av1(config: Bytes) -> Result<Self> {
        let flags = Fields(&config).skip(2)?.u8()?;
        let depth = match (flags & 0x40 != 0, flags & 0x20 != 0) {
            (false, _) => 8,
            (true, false) => 10,
            (true, true) => 12,
        };
        Ok(Self { codec: Codec::Av1, depth, is_gray: flags & 0x10 != 0, config })
    }

    /// ISO/IEC 14496-15, section 8.3.3.1.
    fn hevc(config: Bytes) -> Result<Self> {
        let [chroma, luma_depth] = Fields(&config).skip(16)?.array()?;
        let depth = 8 + u32::from(luma_depth & 7);
        Ok(Self { codec: Codec::Hevc, depth, is_gray: chroma & 3 == 0, config })
    }

    /// Whether a decoder made for `other` serves for this too.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.codec == other.codec && self.config[..] == other.config[..]
    }

    fn names(&self) -> (&'static str, &'static str) {
        match self.codec {
            Codec::Av1 => ("av1", "AV1"),
            Codec::Hevc => ("hevc", "HEVC"),
        }
    }

    /// Whether this build can decode it.
    pub(crate) fn check(&self) -> Result<()> {
        let (codec, title) = self.names();
        zt_avcodec::check_decoder(codec, title)
    }

    /// A decoder for frames of about this size, which fails on much larger ones.
    pub(crate) fn start(
        &self,
        (height, width): (usize, usize),
        threads: usize,
        context: &Context,
    ) -> Result<VideoDecoder> {
        let pixels = height.saturating_mul(width);
        context.check_decoded_bytes(pixels as u64)?;
        let parameters =
            Parameters { extradata: self.config.to_vec(), ..Parameters::new(self.names().0) };
        let options = VideoOptions {
            threads: if pixels < PARALLEL_PIXELS { 1 } else { threads },
            max_pixels: (height as u64 + PADDING as u64)
                .saturating_mul(width as u64 + PADDING as u64),
            ..VideoOptions::default()
        };
        VideoDecoder::new(&parameters, options)
    }
}

/// Decodes an item, and leaves the decoder ready for another.
pub(crate) fn decode_alone(decoder: &mut VideoDecoder, bytes: &[u8]) -> Result<Frame> {
    let missing = || Error::damaged("an item holds no picture");
    if bytes.is_empty() {
        return Err(missing());
    }
    decoder.send(bytes, 0, true)?;
    // Of a picture in layers, the last is the whole.
    let mut last = None;
    while let Some(frame) = decoder.receive()? {
        last = Some(frame);
    }
    decoder.drain()?;
    while let Some(frame) = decoder.receive()? {
        last = Some(frame);
    }
    decoder.flush();
    last.ok_or_else(missing).and_then(intact)
}

pub(crate) fn intact(frame: Frame) -> Result<Frame> {
    if frame.is_damaged() { Err(Error::damaged("a coded picture is damaged")) } else { Ok(frame) }
}
