//! Visual sample entries, which say how a track is coded (ISO 14496-12, section 12.1.3).

use zt_bmff::{Mp4Box, elementary_stream};
use zt_core::codec::Fields;
use zt_core::{Context, Result};

use crate::codec::Codec;
use crate::color::ColorTags;
use crate::track::Coding;

/// The bytes of the fields that precede the entry's boxes.
const FIELDS_LEN: u64 = 78;

/// The coding of a visual sample entry, and its pixels' aspect ratio.
pub(super) fn video(entry: &Mp4Box, context: &Context) -> Result<(Coding, Option<f64>)> {
    let mut fields = Fields(&entry.head()?);
    let (width, height) = (fields.skip(24)?.u16()?.into(), fields.u16()?.into());
    let variant = (entry.kind, fields.skip(46)?.u16()?);
    let codec = Codec::from_tag(entry.kind);
    let mut coding = Coding { codec, width, height, variant, ..Coding::default() };
    let mut pixel_aspect = None;
    for extension in entry.after(FIELDS_LEN)?.children_until_junk() {
        let body = extension.bytes(context)?;
        let mut fields = Fields(&body);
        match &extension.kind {
            b"avcC" | b"hvcC" | b"av1C" | b"glbl" => coding.config = body.to_vec(),
            b"esds" => {
                let (object_type, config) = elementary_stream(&body)?;
                (coding.codec, coding.config) = (Codec::from_object_type(object_type), config);
            }
            b"colr" if body.starts_with(b"ncl") => {
                let matrix = fields.skip(8)?.u16()?;
                let range = fields.u8().ok().filter(|_| body.starts_with(b"nclx"));
                coding.color = ColorTags::new(matrix.into(), range.map(|byte| byte & 0x80 != 0));
            }
            b"pasp" => pixel_aspect = Some(f64::from(fields.u32()?) / f64::from(fields.u32()?)),
            _ => {}
        }
    }
    Ok((coding, pixel_aspect))
}
