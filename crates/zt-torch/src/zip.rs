//! The zip container: `<folder>/data.pkl`, and a member `<folder>/data/<key>` for each storage.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, Error, Result, Source};
use zt_pickle::{Listing, Pickle, walk};
use zt_zip::{Contents, Member, first_name, members};

use crate::storage::{MAX_KEY_LEN, Storage, Storages};
use crate::tensor::Rebuilder;

const PICKLE: &str = "/data.pkl";

/// `torch.save` puts the pickle first, so only other writers' files need their directory read.
pub(crate) fn matches(head: &[u8], source: &Source) -> bool {
    let Some(first) = first_name(head) else { return false };
    let is_listed = || members(source, &Context::new()).is_ok_and(|all| folder(&all).is_some());
    first.ends_with(PICKLE.as_bytes()) || (first.contains(&b'/') && is_listed())
}

fn folder(members: &[Member]) -> Option<&str> {
    let folders = members.iter().filter_map(|member| member.name().strip_suffix(PICKLE));
    folders.min_by_key(|folder| folder.len())
}

/// Adds the contents of the file to `listing`, under `prefix` if there is one. Returns whether
/// every member has a checksum.
pub(crate) fn list(
    source: &Source,
    prefix: Option<&str>,
    listing: &mut Listing<'_>,
    context: &Context,
) -> Result<bool> {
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

    // TorchScript keeps the tensors that its code mentions in a second pickle.
    for (record, prefix) in [("data", prefix), ("constants", Some("constants"))] {
        let Some(bytes) = zip.read(&format!("{record}.pkl"), context)? else { continue };
        let mut reader = bytes.reader();
        let pickle = zt_pickle::load(&bytes, &mut reader, context.limits())?;
        if record == "constants" {
            listing.add_remark("this is a TorchScript archive; its code is not read".into())?;
        }
        if let spare @ 1.. = reader.remaining() {
            listing.add_remark(format!("{spare} bytes follow the pickle in {record}.pkl"))?;
        }
        let storages = zip.storages(record, order);
        if let unused @ 1.. = count_unused(&storages, &pickle) {
            listing.add_remark(format!("{unused} of the storages belong to no tensor"))?;
        }
        walk(&pickle, prefix, &Rebuilder(storages), listing)?;
    }
    let others = members.iter().filter(|member| member.name().ends_with(PICKLE)).count() - 1;
    if others > 0 {
        listing.add_remark(format!(
            "only {folder:?} is read, not the {others} other checkpoints in the zip file"
        ))?;
    }
    Ok(members.iter().all(has_checksum))
}

fn count_unused(storages: &Storages, pickle: &Pickle) -> usize {
    let keys = pickle.nodes().filter_map(|node| node.persistent()?.at(2)?.text());
    let used: HashSet<&str> = keys.filter(|key| key.len() <= MAX_KEY_LEN).collect();
    storages.keys().filter(|key| !used.contains(key.as_str())).count()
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
        open(member)?.load(context).map(Some)
    }

    fn storages(&self, record: &str, order: ByteOrder) -> Storages {
        let prefix = format!("{}/{record}/", self.folder);
        let storage = |member: &Member| {
            let (key, member) = (member.name().strip_prefix(&prefix)?.to_owned(), member.clone());
            let (size, has_checksum) = (member.size(), has_checksum(&member));
            // Views share one layout, by which tied weights are told.
            let found = OnceLock::new();
            let locate = Arc::new(move || match found.get() {
                Some(layout) => Ok(Layout::clone(layout)),
                None => {
                    let layout = open(&member)?.layout().byte_order(order);
                    Ok(found.get_or_init(|| layout).clone())
                }
            });
            Some((key, Storage { size, has_checksum, locate }))
        };
        self.members.iter().filter_map(storage).collect()
    }
}

/// After `set_crc32_options(False)`, torch writes zero for every CRC.
fn has_checksum(member: &Member) -> bool {
    member.crc32() != 0 || member.size() == 0
}

fn open(member: &Member) -> Result<Contents> {
    let contents = member.open()?;
    Ok(if has_checksum(member) { contents } else { contents.without_checksum() })
}
