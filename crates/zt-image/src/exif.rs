//! The orientation in EXIF metadata, which is a TIFF header and its first directory, and in XMP.

use zt_picture::Orientation;

/// What precedes the TIFF header in JPEG, and in some files of formats that do not ask for it.
pub(crate) const PREFIX: &[u8] = b"Exif\0\0";

const ORIENTATION_TAG: u32 = 0x0112;
const SHORT: u32 = 3;
const LONG: u32 = 4;
const FIELD_LEN: usize = 12;

/// The orientation that `exif` gives. Broken metadata means upright: the pixels are still good.
pub(crate) fn orientation(exif: &[u8]) -> Orientation {
    stated_orientation(exif).unwrap_or_default()
}

/// The orientation, if `exif` has the tag at all. Only if it has not does XMP's count.
pub(crate) fn stated_orientation(exif: &[u8]) -> Option<Orientation> {
    find_orientation(exif.strip_prefix(PREFIX).unwrap_or(exif)).map(Orientation::from_exif)
}

/// The property `tiff:Orientation` of an XMP packet, which RDF writes as an attribute or as an
/// element (XMP part 1, 7.9.2.2).
pub(crate) fn xmp_orientation(xmp: &[u8]) -> Option<Orientation> {
    String::from_utf8_lossy(xmp).split("tiff:Orientation").skip(1).find_map(|rest| {
        let value = match rest.trim_start().split_at_checked(1)? {
            ("=", quoted) => quoted.trim_start().strip_prefix(['"', '\''])?,
            (">", text) => text,
            _ => return None,
        };
        value.trim_start().chars().next()?.to_digit(10).map(Orientation::from_exif)
    })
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
