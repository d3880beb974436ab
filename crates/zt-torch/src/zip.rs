//! The zip container: `<folder>/data.pkl`, and a member `<folder>/data/<key>` for each storage.

use std::sync::Arc;

use zt_core::codec::Layout;
use zt_core::{Archive, ByteOrder, Context, DType, Entry, Error, Result, Source};
use zt_npz::codec::{Member, members};

use crate::listing::Listing;
use crate::pickle;
use crate::storage::{Storage, Storages};
use crate::walk::walk;

const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
const PICKLE: &str = "/data.pkl";

/// `torch.save` puts the pickle first, so only other writers' files need their directory read.
pub(crate) fn matches(head: &[u8], source: &Source) -> bool {
    let Some(first) = first_name(head) else { return false };
    let is_listed = || members(source, &Context::new()).is_ok_and(|all| folder(&all).is_some());
    first.ends_with(PICKLE.as_bytes()) || (first.contains(&b'/') && is_listed())
}

/// APPNOTE 4.3.7.
fn first_name(head: &[u8]) -> Option<&[u8]> {
    let (header, rest) = head.split_first_chunk::<30>()?;
    let len = u16::from_le_bytes([header[26], header[27]]);
    rest.get(..len.into()).filter(|_| header.starts_with(LOCAL_SIGNATURE))
}

fn folder(members: &[Member]) -> Option<&str> {
    let folders = members.iter().filter_map(|member| member.name().strip_suffix(PICKLE));
    folders.min_by_key(|folder| folder.len())
}

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Archive> {
    let members = members(source, context)?;
    let folder =
        folder(&members).ok_or_else(|| Error::damaged("the zip file holds no data.pkl"))?;
    let zip = Zip { members: &members, folder };
    let order = match zip.read("byteorder", context)? {
        None => ByteOrder::Little,
        Some(record) => match &*record.bytes(0, record.size())? {
            b"little" => ByteOrder::Little,
            b"big" => ByteOrder::Big,
            _ => return Err(Error::damaged("the byte order is neither little nor big")),
        },
    };

    let mut listing = Listing::new(context);
    // TorchScript keeps the tensors that its code mentions in a second pickle.
    for (record, prefix) in [("data", None), ("constants", Some("constants"))] {
        let Some(bytes) = zip.read(&format!("{record}.pkl"), context)? else { continue };
        let pickle = pickle::load(&bytes, &mut bytes.reader(), context.limits())?;
        if prefix.is_some() {
            listing.add_remark("this is a TorchScript archive; its code is not read".into())?;
        }
        walk(&pickle, prefix, &zip.storages(record, order), &mut listing)?;
    }
    Ok(listing.into_archive())
}

struct Zip<'a> {
    members: &'a [Member],
    folder: &'a str,
}

impl Zip<'_> {
    fn read(&self, record: &str, context: &Context) -> Result<Option<Source>> {
        let name = format!("{}/{record}", self.folder);
        let Some(member) = self.members.iter().find(|member| member.name() == name) else {
            return Ok(None);
        };
        context.limits().check_header_bytes(member.size())?;
        let mut bytes = context.allocate(usize::try_from(member.size()).unwrap_or(usize::MAX))?;
        Entry::raw(record, DType::U8, &[bytes.len()], layout(member)?)?
            .read_into_bytes(&mut bytes)?;
        Ok(Some(Source::from_bytes(bytes)))
    }

    fn storages(&self, record: &str, order: ByteOrder) -> Storages {
        let prefix = format!("{}/{record}/", self.folder);
        let storage = |member: &Member| {
            let (key, member) = (member.name().strip_prefix(&prefix)?.to_owned(), member.clone());
            let (size, has_checksum) = (member.size(), has_checksum(&member));
            let locate = Arc::new(move || Ok(layout(&member)?.byte_order(order)));
            Some((key, Storage { size, has_checksum, locate }))
        };
        self.members.iter().filter_map(storage).collect()
    }
}

/// After `set_crc32_options(False)`, torch writes zero for every CRC.
fn has_checksum(member: &Member) -> bool {
    member.crc32() != 0 || member.size() == 0
}

fn layout(member: &Member) -> Result<Layout> {
    if has_checksum(member) { member.layout() } else { member.unchecked_layout() }
}
