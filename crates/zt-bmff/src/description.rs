//! Sample entries (section 8.5.2) and their descriptors.

use std::collections::BTreeSet;

use zt_core::codec::Fields;
use zt_core::{Context, Error, Result};

use crate::boxes::Mp4Box;
use crate::track::Mp4Track;

impl Mp4Track {
    /// The one sample entry that `used` names, counting from 1, or the first if it names none.
    ///
    /// # Errors
    /// If an entry is missing, they differ, or the track is encrypted.
    pub fn sample_entry(&self, used: &BTreeSet<u32>, context: &Context) -> Result<Mp4Box> {
        let stsd = self.stbl.require(b"stsd")?.load(context)?.after(8)?;
        let index = |number: &u32| number.saturating_sub(1) as usize;
        let entries = stsd.children().take(used.last().map_or(0, index) + 1);
        let entries = entries.collect::<Result<Vec<_>>>()?;
        let entry = |number| entries.get(index(number));
        let missing = || Error::damaged("samples refer to a sample entry that is not there");
        let first = entry(used.first().unwrap_or(&1)).ok_or_else(missing)?;
        for number in used {
            let other = entry(number).ok_or_else(missing)?;
            if other.kind != first.kind || other.bytes(context)?[..] != first.bytes(context)?[..] {
                return Err(Error::unsupported("the track changes its sample entry; re-encode it"));
            }
        }
        if matches!(&first.kind, b"encv" | b"enca" | b"drmi" | b"drms") {
            return Err(Error::unsupported("the track is encrypted"));
        }
        Ok(first.clone())
    }
}

/// The object type and the decoder's configuration in an `esds` box (ISO/IEC 14496-1, section 7.2.6).
///
/// # Errors
/// If the descriptors end before the object type.
pub fn elementary_stream(body: &[u8]) -> Result<(u8, Vec<u8>)> {
    let mut fields = Fields(body);
    descriptor(fields.skip(4)?)?;
    let flags = fields.skip(2)?.u8()?;
    fields.skip(if flags & 0x80 != 0 { 2 } else { 0 })?;
    let url_len = if flags & 0x40 != 0 { fields.u8()?.into() } else { 0 };
    descriptor(fields.skip(url_len + if flags & 0x20 != 0 { 2 } else { 0 })?)?;
    let object_type = fields.u8()?;
    match fields.skip(12).and_then(descriptor) {
        Ok((5, len)) => Ok((object_type, fields.0.get(..len).unwrap_or(fields.0).to_vec())),
        _ => Ok((object_type, Vec::new())),
    }
}

/// Reads the tag and the length of a descriptor.
fn descriptor(fields: &mut Fields<'_>) -> Result<(u8, usize)> {
    let (tag, mut len) = (fields.u8()?, 0);
    for _ in 0..4 {
        let byte = fields.u8()?;
        len = len << 7 | usize::from(byte & 0x7f);
        if byte < 0x80 {
            break;
        }
    }
    Ok((tag, len))
}
