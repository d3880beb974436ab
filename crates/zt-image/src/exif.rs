//! The orientation in EXIF metadata, which is a TIFF header and its first directory.

use zt_picture::Orientation;

/// What precedes the TIFF header in JPEG, and in some files of formats that do not ask for it.
pub(crate) const PREFIX: &[u8] = b"Exif\0\0";

const ORIENTATION_TAG: u32 = 0x0112;
const SHORT: u32 = 3;
const LONG: u32 = 4;
const FIELD_LEN: usize = 12;

/// The orientation that `exif` gives. Broken metadata means upright: the pixels are still good.
pub(crate) fn orientation(exif: &[u8]) -> Orientation {
    let tiff = exif.strip_prefix(PREFIX).unwrap_or(exif);
    find_orientation(tiff).map(Orientation::from_exif).unwrap_or_default()
}

fn find_orientation(tiff: &[u8]) -> Option<u32> {
    let big_endian = match tiff.get(..2)? {
        b"MM" => true,
        b"II" => false,
        _ => return None,
    };
    let number = |offset: usize, len: usize| {
        let bytes = tiff.get(offset..)?.get(..len)?.iter();
        let push = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
        Some(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let directory = number(4, 4)? as usize;
    for index in 0..number(directory, 2)? as usize {
        let field = directory + 2 + index * FIELD_LEN;
        if number(field, 2)? == ORIENTATION_TAG {
            return match number(field + 2, 2)? {
                SHORT => number(field + 8, 2),
                LONG => number(field + 8, 4),
                _ => None,
            };
        }
    }
    None
}
