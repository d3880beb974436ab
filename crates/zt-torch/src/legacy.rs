//! The container before PyTorch 1.6: five pickles, then each storage after its length.

use std::collections::HashMap;
use std::sync::Arc;

use zt_core::codec::Layout;
use zt_core::{Archive, Context, Error, ErrorKind, Result, Source};
use zt_pickle::{Listing, Pickle, walk};

use crate::storage::{Reference, Storage, Storages};
use crate::tensor::Rebuilder;

/// The first pickle's one number, with the opcode and length that introduce it.
const MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
const VERSION: u32 = 1001;
const COUNT_LEN: u64 = 8;

/// The magic follows the protocol's number and, from protocol 4 on, the length of a frame.
pub(crate) fn matches(head: &[u8]) -> bool {
    let is_at = |offset| head.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(MAGIC));
    head.starts_with(&[0x80]) && (is_at(2) || is_at(11))
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Archive> {
    let mut reader = source.reader();
    let mut next = || zt_pickle::load(source, &mut reader, context.limits());
    let _magic = next()?;
    if next()?.root().int() != Some(VERSION) {
        return Err(Error::unsupported("zt does not know this version of the legacy format"));
    }
    // It describes the writer, but storages are little-endian whatever wrote them.
    let _system = next()?;
    let (contents, keys) = (next()?, next()?);
    let (storages, end) = storages(source, reader.position(), &contents, &keys)?;

    let mut listing = Listing::new(context);
    walk(&contents, None, &Rebuilder(storages), &mut listing)?;
    if let spare @ 1.. = source.size() - end {
        if matches(&source.bytes(end, spare.min(32))?) {
            return Err(Error::unsupported(
                "several checkpoints were saved into this one file; save each by itself",
            ));
        }
        listing.add_remark(format!("{spare} bytes follow the last storage and are not read"))?;
    }
    Ok(listing.into_archive())
}

/// Only the references in `contents` tell how wide the elements of each storage are. Returns
/// where they end too.
fn storages(
    source: &Source,
    mut offset: u64,
    contents: &Pickle,
    keys: &Pickle,
) -> Result<(Storages, u64)> {
    let mut references = HashMap::new();
    for node in contents.nodes().filter(|node| node.persistent().is_some()) {
        match Reference::parse(node) {
            Ok(reference) => _ = references.entry(reference.key).or_insert(reference),
            Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error),
            Err(_) => {}
        }
    }
    let mut storages = Storages::new();
    for key in keys.root().items() {
        let reference = key.text().and_then(|key| references.get(key));
        let reference = reference
            .ok_or_else(|| Error::damaged("the file lists a storage that nothing describes"))?;
        let (len, size) = (reference.len, reference.size());
        let record = source.slice(offset, size.saturating_add(COUNT_LEN))?;
        offset += record.size();
        let locate = Arc::new(move || match u64::from_le_bytes(record.array(0)?) {
            found if found == len => Ok(Layout::new(record.slice(COUNT_LEN, size)?)),
            found => Err(Error::damaged(format!(
                "its storage has {found} elements, but should have {len}"
            ))),
        });
        storages.insert(reference.key.to_owned(), Storage { size, has_checksum: false, locate });
    }
    Ok((storages, offset))
}
