//! The information header in all its versions, and the masks and palette that follow it.

use zt_core::{DType, Error, Result, Source};

use super::masks::Masks;
use crate::scanline::{BLACK, is_gray_ramp};
use zt_picture::{Model, Picture};

pub(super) const SIGNATURE: &[u8] = b"BM";

/// `BITMAPCOREHEADER`, which has 16-bit sides and 3-byte colours.
const CORE_LEN: usize = 12;
/// `BITMAPINFOHEADER`. Masks follow it; later versions hold them at the same place.
pub(super) const INFO_LEN: usize = 40;
/// The first version with an alpha mask.
const V3_LEN: usize = 56;
const OS2_LENS: [usize; 2] = [16, 64];
pub(super) const V4_LEN: usize = 108;
const V5_LEN: usize = 124;
const PROFILE_SIZE_AT: usize = 116;

pub(super) const RGB: u32 = 0;
const RLE8: u32 = 1;
const RLE4: u32 = 2;
pub(super) const BIT_FIELDS: u32 = 3;
/// To OS/2 this is 24-bit run-length coding.
const JPEG: u32 = 4;
const PNG: u32 = 5;
const ALPHA_BIT_FIELDS: u32 = 6;

const MAX_COLORS: u32 = 1 << 16;

pub(super) enum Colors {
    Palette(Vec<[u8; 4]>),
    Direct(Masks),
}

/// All that precedes a bitmap's pixels.
pub(crate) struct Header {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) top_down: bool,
    pub(crate) bits: usize,
    pub(super) has_runs: bool,
    pub(super) colors: Colors,
    pub(super) pixels_at: u64,
    /// Whether a colour profile may follow the pixels.
    pub(super) has_profile: bool,
}

/// The fields that every version has or implies.
struct Fields {
    width: i32,
    height: i32,
    planes: u16,
    bits: u16,
    compression: u32,
    colors_used: u32,
}

fn u32_at(info: &[u8], offset: usize) -> u32 {
    info.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes))
}

impl Fields {
    /// Fields past the end of `info` are zero, as OS/2 defines for its shortened header.
    fn new(info: &[u8]) -> Self {
        let halves = |offset| (u32_at(info, offset) as u16, (u32_at(info, offset) >> 16) as u16);
        if info.len() == CORE_LEN {
            let ((width, height), (planes, bits)) = (halves(4), halves(8));
            let (width, height) = (width.into(), height.into());
            return Self { width, height, planes, bits, compression: RGB, colors_used: 0 };
        }
        let (planes, bits) = halves(12);
        Self {
            width: u32_at(info, 4).cast_signed(),
            height: u32_at(info, 8).cast_signed(),
            planes,
            bits,
            compression: u32_at(info, 16),
            colors_used: u32_at(info, 32),
        }
    }

    /// Whether the pixels are run-length coded, unless they cannot be decoded.
    fn has_runs(&self, is_os2: bool) -> Result<bool> {
        let unsupported = |what| Err(Error::unsupported(format!("{what} are not supported")));
        match (self.compression, self.bits) {
            (RGB, 1 | 2 | 4 | 8 | 16 | 24 | 32) => Ok(false),
            (BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 24 | 32) => Ok(false),
            (RLE8, 8) | (RLE4, 4) => Ok(true),
            (JPEG, 24) if is_os2 => Ok(true),
            (BIT_FIELDS, 1) if is_os2 => unsupported("Huffman-coded OS/2 bitmaps"),
            (JPEG | PNG, _) => unsupported("printer bitmaps that wrap a JPEG or PNG"),
            (RGB, 64) => unsupported("bitmaps of 64 bits a pixel"),
            (compression, bits) => Err(Error::damaged(format!(
                "there is no compression {compression} of {bits} bits a pixel"
            ))),
        }
    }
}

/// The length that the header at the start of `info` states, if some version has it.
pub(super) fn stated_len(info: &[u8]) -> Option<usize> {
    let len = u32_at(info, 0) as usize;
    (matches!(len, CORE_LEN | INFO_LEN | 52 | V3_LEN | V4_LEN | V5_LEN) || OS2_LENS.contains(&len))
        .then_some(len)
}

/// Whether `head` starts with a header that makes sense, for want of a signature.
pub(super) fn is_plausible(head: &[u8]) -> bool {
    let fields = stated_len(head).and_then(|len| head.get(..len)).map(Fields::new);
    fields.is_some_and(|fields| {
        fields.planes == 1
            && fields.width > 0
            && fields.height != 0
            && fields.has_runs(true).is_ok()
    })
}

impl Header {
    /// Reads the header at `start`. Unless `pixels_at` says otherwise, pixels follow the palette.
    pub(crate) fn read(source: &Source, start: u64, pixels_at: Option<u64>) -> Result<Self> {
        let len = stated_len(&source.array::<4>(start)?)
            .ok_or_else(|| Error::damaged("no version of the header has its length"))?;
        let info = source.bytes(start, len as u64)?;
        let (fields, has_profile) = (Fields::new(&info), u32_at(&info, PROFILE_SIZE_AT) > 0);
        let has_runs = fields.has_runs(OS2_LENS.contains(&len))?;
        if fields.width < 0 {
            return Err(Error::damaged("the width is negative"));
        }
        let mask_count = match fields.compression {
            BIT_FIELDS if len < V3_LEN => 3,
            BIT_FIELDS | ALPHA_BIT_FIELDS => 4,
            _ => 0,
        };
        let masks_len = 4 * mask_count;
        let table_at =
            start + if mask_count > 0 { len.max(INFO_LEN + masks_len) } else { len } as u64;
        let color_len = if len == CORE_LEN { 3 } else { 4 };
        let color_count = match fields.colors_used {
            0 if fields.bits <= 8 => 1 << fields.bits,
            count => count,
        };
        let table_end = table_at + u64::from(color_count) * color_len;
        let pixels_at = match pixels_at {
            // Some writers leave the offset at zero, or the palette out of it.
            Some(offset) if offset > table_at || (offset == table_at && fields.bits > 8) => offset,
            _ => table_end,
        };
        let bits = usize::from(fields.bits);
        let colors = if bits <= 8 {
            if color_count > MAX_COLORS {
                return Err(Error::damaged(format!("the palette claims {color_count} colours")));
            }
            let table_len = (table_end.min(pixels_at) - table_at).min(color_len << bits);
            Colors::Palette(palette(&source.bytes(table_at, table_len)?, color_len as usize))
        } else if mask_count > 0 {
            let stored = source.bytes(start + INFO_LEN as u64, masks_len as u64)?;
            Colors::Direct(Masks::stated([0, 4, 8, 12].map(|at| u32_at(&stored, at)), bits)?)
        } else {
            Colors::Direct(Masks::implied(bits))
        };
        let (width, height) = (fields.width as usize, fields.height.unsigned_abs() as usize);
        Ok(Self {
            width,
            height,
            top_down: fields.height < 0,
            bits,
            has_runs,
            colors,
            pixels_at,
            has_profile,
        })
    }

    /// Takes the fourth byte of each pixel as its opacity, as icons do.
    #[cfg(feature = "ico")]
    pub(crate) fn use_alpha(&mut self) {
        if let Colors::Direct(masks) = &mut self.colors
            && *masks == Masks::implied(self.bits)
        {
            *masks = Masks::BGRA;
        }
    }

    /// Where the header at the start of `source` puts a colour profile, if its version can.
    #[cfg(feature = "ico")]
    pub(crate) fn profile_at(source: &Source) -> Result<Option<u64>> {
        if stated_len(&source.array::<4>(0)?) != Some(V5_LEN) {
            return Ok(None);
        }
        Ok(Some(u32::from_le_bytes(source.array(V4_LEN as u64 + 4)?).into()))
    }

    /// The length of a stored row.
    pub(super) fn stride(&self) -> u64 {
        (self.width as u64 * self.bits as u64).div_ceil(32) * 4
    }

    /// What [`decode`](Self::decode) gives. Black and white or a ramp of greys count as a palette
    /// only if `wants_indices`.
    pub(crate) fn picture(&self, wants_indices: bool) -> Picture {
        const BLACK_AND_WHITE: [[u8; 4]; 2] = [BLACK, [u8::MAX; 4]];
        let (dtype, model) = match &self.colors {
            Colors::Direct(masks) => (masks.dtype(), Model::of_channels(masks.channels())),
            Colors::Palette(colors) => match &colors[..] {
                colors if wants_indices => (DType::U8, Model::Palette(colors.into())),
                colors if self.bits == 1 && colors == BLACK_AND_WHITE => (DType::BOOL, Model::Gray),
                colors if colors.len() > 2 && is_gray_ramp(colors) => (DType::U8, Model::Gray),
                colors => (DType::U8, Model::Palette(colors.into())),
            },
        };
        Picture::new(self.height, self.width, dtype, model)
    }
}

fn palette(table: &[u8], color_len: usize) -> Vec<[u8; 4]> {
    table.chunks_exact(color_len).map(|bgr| [bgr[2], bgr[1], bgr[0], u8::MAX]).collect()
}
