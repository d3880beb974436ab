//! The superblock (specification, II.A).

use std::iter;

use zt_core::{Error, Result, Source};

use crate::checksum::is_checksum_of;
use crate::fields::{Fields, Widths};
use crate::metadata::File;

pub(crate) const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

/// Enough for every version, with the widest addresses.
const MAX_LEN: u64 = 256;

const OPEN_FOR_WRITING: u8 = 0b101;

pub(crate) struct Superblock {
    pub(crate) file: File,
    pub(crate) root: u64,
    /// The header that holds settings of the whole file.
    pub(crate) extension: Option<u64>,
    pub(crate) is_open_for_writing: bool,
    /// The bytes before the superblock, and after the end that it states.
    pub(crate) user_block: u64,
    pub(crate) trailing: u64,
}

/// Where the signature may be in `size` bytes: at the start, or after a user block.
pub(crate) fn places(size: u64) -> impl Iterator<Item = u64> {
    let after_user_block = iter::successors(Some(512_u64), |place| place.checked_mul(2));
    let end = size.saturating_sub(SIGNATURE.len() as u64);
    iter::once(0).chain(after_user_block).take_while(move |&place| place < end)
}

pub(crate) fn find(source: &Source) -> Result<u64> {
    for place in places(source.size()) {
        if source.array(place)? == SIGNATURE {
            return Ok(place);
        }
    }
    Err(Error::damaged("it has no HDF5 signature"))
}

impl Superblock {
    pub(crate) fn read(whole: &Source) -> Result<Self> {
        // Addresses count from the superblock, even if a user block was put in front later.
        let start = find(whole)?;
        let source = whole.slice(start, whole.size() - start)?;
        let bytes = source.bytes(0, source.size().min(MAX_LEN))?;
        let mut fields = Widths { address: 8, length: 8 }.fields(&bytes, "the superblock");
        fields.skip(SIGNATURE.len())?;
        let version = fields.version(0..=3)?;
        let is_old = version < 2;

        // The versions of three other structures, and a reserved byte.
        fields.skip(if is_old { 4 } else { 0 })?;
        fields.widths = Widths { address: width(&mut fields)?, length: width(&mut fields)? };
        let is_open_for_writing = fields.u8()? & OPEN_FOR_WRITING != 0 && version == 3;
        // The ranks of B-trees, and flags that nothing sets.
        fields.skip([8, 12, 0, 0][usize::from(version)])?;
        let base = fields.address()?;
        let extension = fields.optional_address()?.filter(|_| !is_old);
        // Unlike all others, the address of the end counts from the start of the whole file.
        let size = fields.address()?.saturating_sub(base);
        if is_old {
            if fields.optional_address()?.is_some() {
                return Err(Error::unsupported(
                    "it is one of several files (family or multi driver); join them with h5repack",
                ));
            }
            // The root's entry in a symbol table starts with a name.
            fields.length()?;
        }
        let root = fields.address()?;
        let covered = &bytes[..bytes.len() - fields.rest.len()];
        if !is_old && !is_checksum_of(covered, fields.number(4)?) {
            return Err(fields.damaged("does not match its checksum"));
        }
        if size > source.size() && !is_open_for_writing {
            return Err(Error::damaged(format!(
                "cut short: it has {} of its {} bytes",
                whole.size(),
                size.saturating_add(start)
            )));
        }
        // A writer states the new end only when it flushes.
        let trailing = if is_open_for_writing { 0 } else { source.size() - size };
        if trailing > 0 && source.slice(size, trailing).and_then(|rest| find(&rest)).is_ok() {
            return Err(Error::unsupported(
                "this is several HDF5 files joined; open each by itself",
            ));
        }
        let file = File { source, widths: fields.widths };
        Ok(Self { file, root, extension, is_open_for_writing, user_block: start, trailing })
    }
}

fn width(fields: &mut Fields<'_>) -> Result<usize> {
    match fields.u8()? {
        width @ (2 | 4 | 8 | 16 | 32) => Ok(width.into()),
        _ => Err(fields.damaged("gives addresses or lengths an impossible width")),
    }
}
