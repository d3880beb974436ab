//! From a header and its voxels to an entry.

use std::io::Read;

use zt_core::codec::Layout;
use zt_core::{Attributes, Context, Entry, Error, Result, Source};
use zt_deflate::{Stream, Wrapper};

use crate::header::{
    self, DATATYPE, Header, INTENT_CODE, SCALING, VOX_OFFSET, Version, XYZT_UNITS,
};
use crate::{datatype, rescale, space};

const GZIP_MAGIC: [u8; 3] = *b"\x1f\x8b\x08";

/// The header that a file starts with, once unzipped if need be.
pub(crate) fn find_header(head: &[u8]) -> Option<Header> {
    if !head.starts_with(&GZIP_MAGIC) {
        return Header::find(head);
    }
    let mut start = Vec::new();
    // The head of a long stream ends early, after what is wanted.
    let _ = Stream::new(Wrapper::Gzip, head).take(header::MAX_LEN as u64).read_to_end(&mut start);
    Header::find(&start)
}

fn read_header(source: &Source) -> Result<Option<Header>> {
    Ok(find_header(&source.bytes(0, source.size().min(4 << 10))?))
}

/// The other file of a pair, whose extension is `other` where that of `source` is `own`. Either
/// may be gzipped.
fn partner(source: &Source, own: &str, other: &str) -> Option<Result<Source>> {
    let name = source.name()?.file_name()?.to_str()?;
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let (stem, extension) = name.rsplit_once('.').filter(|(_, it)| it.eq_ignore_ascii_case(own))?;
    let other = if extension == own { other.to_owned() } else { other.to_ascii_uppercase() };
    let plain = source.sibling(&format!("{stem}.{other}"));
    Some(plain.or_else(|error| source.sibling(&format!("{stem}.{other}.gz")).map_err(|_| error)))
}

/// The header beside `source`, if that is the `.img` of a pair.
pub(crate) fn header_beside(source: &Source) -> Option<Header> {
    read_header(&partner(source, "img", "hdr")?.ok()?).ok()?.filter(|header| header.is_pair)
}

pub(crate) fn entry(source: &Source, rescales: bool, context: &Context) -> Result<Entry> {
    let (header, voxels) = match (header_beside(source), read_header(source)?) {
        (Some(header), _) => (header, source.clone()),
        (_, Some(header)) if header.is_pair => {
            let apart =
                || Error::unsupported("the voxels are in an .img file; open the .hdr by its path");
            (header, partner(source, "hdr", "img").ok_or_else(apart)??)
        }
        (_, Some(header)) => (header, source.clone()),
        _ => return Err(Error::damaged("there is no whole NIfTI header")),
    };
    let (shape, dtype) = (header.shape()?, datatype::dtype(header.get(DATATYPE, 0) as i64)?);
    let offset = match header.get(VOX_OFFSET, 0) {
        offset if header.is_pair && offset >= 0.0 => offset as u64,
        // Four bytes after the header say whether extensions follow.
        0.0 => header.version.len() as u64 + 4,
        offset if offset >= header.version.len() as f64 => offset as u64,
        offset => return Err(Error::damaged(format!("the voxels cannot start at byte {offset}"))),
    };
    let end = offset.saturating_add(dtype.byte_len(&shape)? as u64);
    // Bare voxels may start with any bytes, so only its name says that an .img is gzipped.
    let is_gzipped = if header.is_pair {
        voxels.name().and_then(|name| name.extension()).is_some_and(|last| last == "gz")
    } else {
        voxels.array(0)? == GZIP_MAGIC
    };
    let layout = if is_gzipped {
        zt_deflate::measured_layout(Wrapper::Gzip, voxels, end, context)?
    } else {
        if let spare @ 1.. = voxels.size().saturating_sub(end) {
            context.remark(format_args!("{spare} bytes follow the voxels and are not read"));
        }
        Layout::new(voxels)
    };
    let layout = layout.offset(offset).fortran_order().byte_order(header.order);
    let stored = Entry::raw("image", dtype, &shape, layout)?;

    let mut attributes = attributes(&header, &shape);
    // A slope of zero means that there is no scaling, and so to nibabel does one that is no number.
    let [slope, intercept] = [0, 1].map(|index| header.get(SCALING, index));
    // The reference library, nifti_clib, takes an intercept that is no number for zero.
    let intercept = if intercept.is_finite() { intercept } else { 0.0 };
    let is_scaled = slope != 0.0 && slope.is_finite() && (slope, intercept) != (1.0, 0.0);
    let scaling = is_scaled.then_some((slope, intercept));
    if rescales {
        return Ok(rescale::rescaled(&stored, scaling)?.with_attributes(attributes));
    }
    if is_scaled {
        attributes.insert("rescale_slope", slope);
        attributes.insert("rescale_intercept", intercept);
    }
    Ok(stored.with_attributes(attributes))
}

fn attributes(header: &Header, shape: &[usize]) -> Attributes {
    let mut attributes = Attributes::new();
    let (affine, space) = space::affine(header, shape);
    let rows = affine.iter().chain(&[[0.0, 0.0, 0.0, 1.0]]).map(|row| row.to_vec());
    attributes.insert("affine", rows.collect::<Vec<_>>());
    let spacing = (0..shape.len()).map(|axis| space::zoom(header, axis));
    attributes.insert("spacing", spacing.collect::<Vec<_>>());
    attributes.insert("nifti_version", if header.version == Version::One { 1 } else { 2 });
    let units = header.get(XYZT_UNITS, 0) as u8;
    let unit = |table: &[(u8, &'static str)], mask: u8| {
        table.iter().find(|(code, _)| *code == units & mask).map(|(_, name)| *name)
    };
    let description = header.description();
    let texts = [
        ("space", space),
        ("space_unit", unit(&space::SPACE_UNITS, 0x07)),
        ("time_unit", unit(&space::TIME_UNITS, 0x38)),
        ("description", Some(description.as_str()).filter(|text| !text.is_empty())),
    ];
    for (name, text) in texts.into_iter().filter_map(|(name, text)| Some((name, text?))) {
        attributes.insert(name, text);
    }
    if let intent @ 1.. = header.get(INTENT_CODE, 0) as i64 {
        attributes.insert("intent_code", intent);
    }
    attributes
}
