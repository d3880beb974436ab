//! The header, whose two versions hold the same fields in other places and widths.

use zt_core::{ByteOrder, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    One,
    Two,
}

#[derive(Clone, Copy)]
enum Width {
    U8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

/// A field or an array of them: its offset and its width in nifti1.h, then in nifti2.h.
#[derive(Clone, Copy)]
pub(crate) struct Place([(usize, Width); 2]);

const SIZE: Place = Place([(0, Width::I32), (0, Width::I32)]);
pub(crate) const DIM: Place = Place([(40, Width::I16), (16, Width::I64)]);
pub(crate) const INTENT_CODE: Place = Place([(68, Width::I16), (504, Width::I32)]);
pub(crate) const DATATYPE: Place = Place([(70, Width::I16), (12, Width::I16)]);
pub(crate) const BITPIX: Place = Place([(72, Width::I16), (14, Width::I16)]);
pub(crate) const PIXDIM: Place = Place([(76, Width::F32), (104, Width::F64)]);
pub(crate) const VOX_OFFSET: Place = Place([(108, Width::F32), (168, Width::I64)]);
/// The slope, then the intercept.
pub(crate) const SCALING: Place = Place([(112, Width::F32), (176, Width::F64)]);
pub(crate) const XYZT_UNITS: Place = Place([(123, Width::U8), (500, Width::I32)]);
pub(crate) const QFORM_CODE: Place = Place([(252, Width::I16), (344, Width::I32)]);
pub(crate) const SFORM_CODE: Place = Place([(254, Width::I16), (348, Width::I32)]);
/// The quaternion's b, c and d, then the offsets x, y and z.
pub(crate) const QUATERN: Place = Place([(256, Width::F32), (352, Width::F64)]);
/// Three rows of four.
pub(crate) const SROW: Place = Place([(280, Width::F32), (400, Width::F64)]);

pub(crate) const MAX_LEN: usize = 540;
const DESCRIPTION_LEN: usize = 80;

impl Width {
    fn len(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

impl Version {
    pub(crate) fn len(self) -> usize {
        [348, MAX_LEN][self as usize]
    }

    /// Where the magic is, and what it is with the voxels in the same file and in another.
    fn magic(self) -> (usize, [&'static [u8]; 2]) {
        match self {
            Self::One => (344, [b"n+1\0", b"ni1\0"]),
            Self::Two => (4, [b"n+2\0\r\n\x1a\n", b"ni2\0\r\n\x1a\n"]),
        }
    }

    fn description(self) -> std::ops::Range<usize> {
        let start = [148, 240][self as usize];
        start..start + DESCRIPTION_LEN
    }
}

pub(crate) struct Header {
    pub(crate) version: Version,
    pub(crate) order: ByteOrder,
    /// Whether the voxels are in a file of their own.
    pub(crate) is_pair: bool,
    pub(crate) bytes: Vec<u8>,
}

impl Header {
    /// A header of zeros, for a file that holds its own voxels.
    pub(crate) fn new(version: Version) -> Self {
        let bytes = vec![0; version.len()];
        let mut header = Self { version, order: ByteOrder::Little, is_pair: false, bytes };
        let (at, [magic, _]) = version.magic();
        header.bytes[at..][..magic.len()].copy_from_slice(magic);
        header.set(SIZE, 0, version.len() as f64);
        header
    }

    /// The header that `start` begins with. Its own size, stated first, tells the byte order.
    pub(crate) fn find(start: &[u8]) -> Option<Self> {
        [Version::One, Version::Two].into_iter().find_map(|version| {
            let bytes = start.get(..version.len())?;
            let (at, magics) = version.magic();
            let is_pair = magics.iter().position(|magic| bytes[at..].starts_with(magic))? == 1;
            let read = |order| Self { version, order, is_pair, bytes: bytes.to_vec() };
            let mut both = [ByteOrder::Little, ByteOrder::Big].into_iter().map(read);
            both.find(|header| header.get(SIZE, 0) == version.len() as f64)
        })
    }

    fn locate(&self, place: Place, index: usize) -> (std::ops::Range<usize>, Width) {
        let (start, width) = place.0[self.version as usize];
        (start + index * width.len()..start + (index + 1) * width.len(), width)
    }

    /// Item `index` of a field. A float holds exactly every integer that a real file has.
    pub(crate) fn get(&self, place: Place, index: usize) -> f64 {
        let (range, width) = self.locate(place, index);
        let join = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match self.order {
            ByteOrder::Big => self.bytes[range].iter().fold(0, join),
            ByteOrder::Little => self.bytes[range].iter().rev().fold(0, join),
        };
        match width {
            Width::U8 => (bits as u8).into(),
            Width::I16 => (bits as i16).into(),
            Width::I32 => (bits as i32).into(),
            Width::I64 => bits as i64 as f64,
            Width::F32 => f32::from_bits(bits as u32).into(),
            Width::F64 => f64::from_bits(bits),
        }
    }

    pub(crate) fn set(&mut self, place: Place, index: usize, value: f64) {
        let (range, width) = self.locate(place, index);
        let bits = match width {
            Width::F32 => (value as f32).to_bits().into(),
            Width::F64 => value.to_bits(),
            _ => value as i64 as u64,
        };
        self.bytes[range].copy_from_slice(&bits.to_le_bytes()[..width.len()]);
    }

    pub(crate) fn shape(&self) -> Result<Vec<usize>> {
        let rank = self.get(DIM, 0);
        let lengths = (1..=rank.clamp(0.0, 7.0) as usize).map(|axis| self.get(DIM, axis));
        if !(1.0..=7.0).contains(&rank) {
            return Err(Error::damaged(format!("the header states {rank} axes")));
        }
        if lengths.clone().any(|len| len < 0.0) {
            return Err(Error::unsupported(
                "an axis has a negative length, as FreeSurfer's surfaces do",
            ));
        }
        Ok(lengths.map(|len| len as usize).collect())
    }

    pub(crate) fn description(&self) -> String {
        let text = self.bytes[self.version.description()].split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }

    pub(crate) fn set_description(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(DESCRIPTION_LEN - 1)];
        self.bytes[self.version.description()][..text.len()].copy_from_slice(text.as_bytes());
    }
}
