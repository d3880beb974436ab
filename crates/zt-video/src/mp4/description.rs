//! Visual sample entries, which say how a track is coded (ISO 14496-12, section 12.1.3).

use zt_bmff::{Mp4Box, elementary_stream};
use zt_core::codec::Fields;
use zt_core::{Context, Result};

use crate::codec::{Codec, av1_depth};
use crate::color::ColorTags;
use crate::track::{Coding, Display};

/// The bytes of the fields that precede the entry's boxes.
const FIELDS_LEN: u64 = 78;

/// The coding of a visual sample entry, and the shape and the part of its frames to show.
pub(super) fn video(entry: &Mp4Box, context: &Context) -> Result<(Coding, Display)> {
    let mut fields = Fields(&entry.head()?);
    let (width, height) = (fields.skip(24)?.u16()?.into(), fields.u16()?.into());
    let variant = (entry.kind, fields.skip(46)?.u16()?);
    let codec = Codec::from_tag(entry.kind);
    let mut coding = Coding { codec, width, height, variant, ..Coding::default() };
    let mut display = Display::default();
    for extension in entry.after(FIELDS_LEN)?.children_until_junk() {
        let body = extension.bytes(context)?;
        let mut fields = Fields(&body);
        match &extension.kind {
            b"avcC" | b"hvcC" | b"glbl" => coding.config = body.to_vec(),
            b"av1C" => (coding.config, coding.depth) = (body.to_vec(), av1_depth(&body)),
            // Version 1 of VP9's record: a profile and a level, the depth, and the colours.
            b"vpcC" => {
                if let [1, _, _, _, _, _, depth, primaries, transfer, _, ..] = body[..] {
                    coding.depth = Some((depth >> 4).into());
                    // Each keyframe states the matrix and the range itself.
                    let codes = [primaries.into(), transfer.into(), ColorTags::UNSPECIFIED];
                    coding.color = coding.color.or(ColorTags::new(codes, None));
                }
            }
            b"clap" => display.crop = clean_aperture(fields, width, height),
            b"esds" => {
                let (object_type, config) = elementary_stream(&body)?;
                (coding.codec, coding.config) = (Codec::from_object_type(object_type), config);
            }
            b"colr" if body.starts_with(b"ncl") => {
                let codes = [fields.skip(4)?.u16()?, fields.u16()?, fields.u16()?].map(u64::from);
                let range = fields.u8().ok().filter(|_| body.starts_with(b"nclx"));
                coding.color = ColorTags::new(codes, range.map(|byte| byte & 0x80 != 0));
            }
            b"pasp" => {
                display.pixel_aspect = Some(f64::from(fields.u32()?) / f64::from(fields.u32()?))
            }
            _ => {}
        }
    }
    Ok((coding, display))
}

/// A `clap` box holds fractions: a width, a height, and how far their centre lies from the frame's
/// (section 12.1.4).
fn clean_aperture(mut fields: Fields<'_>, width: u32, height: u32) -> Option<[u32; 4]> {
    let mut fraction = || Some(f64::from(fields.i32().ok()?) / f64::from(fields.u32().ok()?));
    let (columns, rows, right, down) = (fraction()?, fraction()?, fraction()?, fraction()?);
    let top = (f64::from(height) - rows) / 2.0 + down;
    let left = (f64::from(width) - columns) / 2.0 + right;
    let crop = [top.floor(), left.floor(), rows.round(), columns.round()];
    crop.iter().all(|side| *side >= 0.0).then(|| crop.map(|side| side as u32))
}
