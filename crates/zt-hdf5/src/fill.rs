//! The value of elements that were never written (specification, IV.A.2.e and IV.A.2.f).

use zt_core::{Error, Result};

use crate::header::{Header, Kind};
use crate::metadata::Metadata;
use crate::shared::Shared;

/// A time of writing. Unwritten elements are then undefined, and h5py gives zeros.
const NEVER: u8 = 1;

const HAS_VALUE: u8 = 0x20;

/// One element of `size` bytes, as stored.
pub(crate) fn read(
    metadata: &mut Metadata<'_>,
    shared: &mut Shared,
    header: &Header,
    size: usize,
) -> Result<Vec<u8>> {
    metadata.reserve(size)?;
    let kind = if header.has(Kind::FILL_VALUE) { Kind::FILL_VALUE } else { Kind::OLD_FILL_VALUE };
    let Some(body) = shared.message(metadata, header, kind)? else { return Ok(vec![0; size]) };
    let mut fields = metadata.widths.fields(&body, "the fill value");
    let has_value = if kind == Kind::OLD_FILL_VALUE {
        true
    } else if fields.version(1..=3)? == 3 {
        let flags = fields.u8()?;
        // Bits 2 and 3 are the time of writing.
        flags >> 2 & 3 != NEVER && flags & HAS_VALUE != 0
    } else {
        // When space is allocated.
        fields.skip(1)?;
        fields.u8()? != NEVER && fields.u8()? != 0
    };
    // Old libraries wrote a size of -1 for no value.
    match if has_value { fields.optional(4)? } else { None } {
        None | Some(0) => Ok(vec![0; size]),
        Some(len) if len == size as u64 => Ok(fields.take(size)?.to_vec()),
        Some(len) => Err(Error::damaged(format!(
            "the fill value has {len} bytes, but an element has {size}"
        ))),
    }
}
