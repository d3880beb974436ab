//! Decodes images and animations to arrays, and encodes them.
//!
//! Each format is a type behind a feature of its name; `png` and `jpeg` are on by default. A file
//! opens as one entry, `image`, with its stored channels and depth: `(H, W)` if it is grey, else
//! `(H, W, C)`, and `(N, H, W, C)` if it has several frames. A [`Transform`] asks for other
//! colours, another size or the upright picture.
//!
//! Finer features leave parts out, and what is left out is refused by naming its feature:
//!
//! | feature | is made of | which alone give |
//! |---|---|---|
//! | `jpeg` | `jpeg-decode` | Huffman-coded files, which nearly all are, in pure Rust |
//! | | `jpeg-encode`, `jpeg-arithmetic` | writing; reading arithmetic-coded files |
//! | `png` | `png-rust`, and libdeflate for speed | the same pixels with no C compiler |
//! | `tiff` | `tiff-base` and `jpeg` | TIFF with only `jpeg-decode` |
//!
//! ```
//! # #[cfg(feature = "png")] {
//! use zt_image::zt_core::{Context, Format, Source, Tensor};
//! use zt_image::{Color, Png, Transform};
//!
//! let context = Context::new();
//! let grey = Tensor::from_vec(&[2, 2], vec![10_u8, 20, 30, 40])?;
//! let file = Source::from_bytes(Png::new().encode(&grey.into(), &context)?);
//!
//! let png = Png::new().transform(Transform::new().color(Color::Rgb).resize(1, 1));
//! let pixel = png.open(&file, &context)?.primary()?.read()?;
//! assert_eq!(pixel.shape(), [1, 1, 3]);
//! assert_eq!(pixel.as_slice::<u8>()?, [25, 25, 25]);
//! # }
//! # Ok::<(), zt_image::zt_core::Error>(())
//! ```

// What the formats share is used in full only when all of them are built.
#[allow(dead_code)]
mod exif;
#[allow(dead_code)]
mod losses;
mod packbits;
#[allow(dead_code)]
mod raster;
#[allow(dead_code)]
mod scanline;
#[allow(dead_code)]
mod stream;
#[allow(dead_code)]
mod trailing;

#[cfg(feature = "apng")]
mod apng;
#[cfg(feature = "bmp")]
mod bmp;
#[cfg(feature = "gif")]
mod gif;
#[cfg(feature = "ico")]
mod ico;
#[cfg(feature = "jpeg-decode")]
mod jpeg;
#[cfg(feature = "jpeg2000")]
mod jpeg2000;
#[cfg(feature = "pcx")]
mod pcx;
#[cfg(feature = "png-rust")]
mod png;
#[cfg(feature = "pnm")]
mod pnm;
#[cfg(feature = "sgi")]
mod sgi;
#[cfg(feature = "tga")]
mod tga;
#[cfg(feature = "tiff-base")]
mod tiff;
#[cfg(feature = "webp")]
mod webp;
#[cfg(feature = "wmf")]
mod wmf;
#[cfg(feature = "xbm")]
mod xbm;

pub use zt_core;

#[cfg(feature = "apng")]
pub use crate::apng::Apng;
#[cfg(feature = "bmp")]
pub use crate::bmp::{Bmp, Dib};
#[cfg(feature = "gif")]
pub use crate::gif::Gif;
#[cfg(feature = "ico")]
pub use crate::ico::Ico;
#[cfg(feature = "jpeg-decode")]
pub use crate::jpeg::Jpeg;
#[cfg(feature = "jpeg2000")]
pub use crate::jpeg2000::Jpeg2000;
#[cfg(feature = "pcx")]
pub use crate::pcx::Pcx;
#[cfg(feature = "png-rust")]
pub use crate::png::Png;
#[cfg(feature = "pnm")]
pub use crate::pnm::Pnm;
#[cfg(feature = "sgi")]
pub use crate::sgi::Sgi;
#[cfg(feature = "tga")]
pub use crate::tga::Tga;
#[cfg(feature = "tiff-base")]
pub use crate::tiff::Tiff;
#[cfg(feature = "webp")]
pub use crate::webp::Webp;
#[cfg(feature = "wmf")]
pub use crate::wmf::{Emf, Wmf};
#[cfg(feature = "xbm")]
pub use crate::xbm::Xbm;
pub use zt_picture::{Color, Filter, Transform};

/// The codecs that other formats embed: DICOM holds all three, and AVI and MP4 hold JPEG.
///
/// Each works on a stream whose container has already found it, and fills the caller's buffer
/// with the stored samples. To read an image file, use the format of that name instead.
pub mod embedded {
    #[cfg(feature = "jpeg-decode")]
    pub use crate::jpeg::{JpegColor, JpegStream};
    #[cfg(feature = "jpeg2000")]
    pub use crate::jpeg2000::codestream::Jpeg2000Stream;
    pub use crate::packbits::expand_packbits;
}
