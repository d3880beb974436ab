//! JPEG (ITU-T T.81), with JFIF's and Adobe's colours; of an MPO file, the first image.
//!
//! JPEG has no checksum: damage shows only in that a scan does not end exactly where its last
//! block does. Libraries report only part of that, so Huffman-coded scans are decoded here, with
//! libjpeg's arithmetic.

#[cfg(feature = "jpeg-arithmetic")]
mod arithmetic;
mod bits;
mod blocks;
mod color;
mod dct;
mod header;
mod huffman;
mod idct;
mod layout;
mod lossless;
mod render;
mod scan;
mod segments;
mod simd;
mod standard_tables;
mod stream;
#[cfg(feature = "jpeg-encode")]
mod write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Format, Result, Source};
use zt_picture::Request;

pub use self::color::JpegColor;
use self::header::{Coding, Frame, Header};
pub use self::stream::JpegStream;
use zt_picture::Transform;
use zt_picture::{Model, Picture};

/// JPEG: baseline, extended and progressive at 8 and 12 bits, arithmetic-coded, and lossless.
///
/// Ordinary files decode to exactly the values that Pillow gives. It writes baseline files, and
/// takes four channels as CMYK.
#[derive(Clone, Debug, Default)]
pub struct Jpeg {
    transform: Transform,
    #[cfg_attr(not(feature = "jpeg-encode"), allow(dead_code))]
    quality: Option<u8>,
}

impl Jpeg {
    /// Reads pixels as stored, and writes at quality 90.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is changed while reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets the quality of what is written, from 1 to 100. Above 90, colour is kept at full
    /// resolution instead of half.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// By how much the decoder may shrink the picture: as in Pillow, never below the wanted size.
    fn reduction(&self, frame: &Frame, header: &Header) -> usize {
        let Request { size, draft, orient, .. } = Request::of(self.transform);
        let scalable = matches!(frame.coding, Coding::Sequential | Coding::Progressive);
        let Some((mut height, mut width)) = size.filter(|_| draft && scalable) else { return 1 };
        if orient && header.orientation.unwrap_or_default().transposes() {
            (height, width) = (width, height);
        }
        let most = (frame.height / height.max(1)).min(frame.width / width.max(1));
        1 << most.clamp(1, 8).ilog2()
    }
}

impl Format for Jpeg {
    fn name(&self) -> &'static str {
        "jpeg"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["jpg", "jpeg", "jpe", "jfif", "mpo"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(&[0xFF, segments::SOI, 0xFF]))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let mut header = Header::default();
        let (frame, _) = header.read_to_first_scan(&mut source.reader())?;
        let reduction = self.reduction(&frame, &header);
        let model = match frame.components.len() {
            1 => Model::Gray,
            3 => Model::Rgb,
            4 => Model::Cmyk,
            channels => Model::Other { name: "multichannel", channels },
        };
        let dtype = if frame.precision > 8 { DType::U16 } else { DType::U8 };
        let (height, width) = (frame.height.div_ceil(reduction), frame.width.div_ceil(reduction));
        let mut picture = Picture::new(height, width, dtype, model);
        picture.bits = frame.precision;
        picture.orientation = header.orientation.unwrap_or_default();

        let source = source.clone();
        let entry = picture.still(self.transform, move |pixels, context| {
            JpegStream::new(&source.bytes(0, source.size())?)?
                .decode_file(reduction, pixels, context)
        })?;
        Ok(entry.into())
    }

    fn can_write(&self) -> bool {
        cfg!(feature = "jpeg-encode")
    }

    #[cfg(not(feature = "jpeg-encode"))]
    fn write(&self, _: &Archive, _: &mut Sink<'_>, _: &Context) -> Result<()> {
        Err(zt_core::Error::unsupported(r#"writing JPEG needs the "jpeg-encode" feature"#))
    }

    #[cfg(feature = "jpeg-encode")]
    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        write::write(archive, self.quality, sink)
    }
}
