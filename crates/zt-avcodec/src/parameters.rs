//! What a container says about a stream's coding.

use crate::ffi;

/// What a decoder is opened with. Leave at zero what the container does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters {
    /// The name of FFmpeg's descriptor for the codec.
    pub codec: String,
    /// The codec's configuration, such as the body of an `hvcC` box.
    pub extradata: Vec<u8>,
    /// The container's four-character code.
    pub tag: [u8; 4],
    /// The bits of a coded sample or pixel.
    pub bits_per_sample: u32,
    /// The width of a frame.
    pub width: u32,
    /// The height of a frame.
    pub height: u32,
    /// Audio frames a second.
    pub rate: u32,
    /// The number of audio channels.
    pub channels: u32,
    /// The bytes in a block of audio.
    pub block_align: u32,
    /// Bits a second.
    pub bit_rate: u64,
}

impl Parameters {
    /// Names the codec and nothing else.
    pub fn new(codec: &str) -> Self {
        Self { codec: codec.to_owned(), ..Self::default() }
    }
}

/// How samples stand for colours. The codes are those of ITU-T H.273, in which 2 means unstated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color {
    /// The matrix coefficients.
    pub matrix: u8,
    /// The colour primaries.
    pub primaries: u8,
    /// The transfer characteristics.
    pub transfer: u8,
    /// Whether samples span all values, if that is stated.
    pub is_full_range: Option<bool>,
    /// H.273's `Chroma420SampleLocType` plus one, or 0 if unstated.
    pub chroma_location: u8,
}

impl Color {
    pub(crate) fn from_shim(color: ffi::Color) -> Self {
        // FFmpeg numbers its own additions from 256.
        let code = |code| u8::try_from(code).unwrap_or(2);
        Self {
            matrix: code(color.matrix),
            primaries: code(color.primaries),
            transfer: code(color.transfer),
            is_full_range: (color.range != 0).then_some(color.range == 2),
            chroma_location: u8::try_from(color.chroma_location).unwrap_or(0),
        }
    }
}
