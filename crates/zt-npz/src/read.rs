//! Turns members into entries.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::Arc;

use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result, Source};
use zt_npy::Header;
use zt_zip::{Contents, Member};

/// Only its header tells that a member holds objects, which are listed under names of their own.
/// Headers are read on opening while that costs little: a read for each, or a round trip.
const MAX_PEEKED: usize = 256;
const MAX_PEEKED_REMOTELY: usize = 4;

const KERAS_WEIGHTS: &str = "model.weights.h5";

pub(crate) fn list(source: &Source, context: &Context) -> Result<Archive> {
    let shared = Arc::new((zt_zip::members(source, context)?, context.clone()));
    let members = &shared.0;
    let names = entry_names(members);
    let max_peeked = if source.is_remote() { MAX_PEEKED_REMOTELY } else { MAX_PEEKED };
    let (mut archive, mut taken) = (Archive::new(), None);
    for (index, name) in names.iter().enumerate() {
        match (members.len() <= max_peeked).then(|| describe(&members[index], context)) {
            Some(Ok(Described::Array(entry))) => archive.push(entry.with_name(name))?,
            Some(Ok(Described::Objects(header, contents))) => {
                let listed = context.limits().check_header_bytes(members[index].size());
                let listed = listed.and_then(|()| {
                    header.list_objects(Some(name), &contents.load(context)?, context)
                });
                let taken =
                    taken.get_or_insert_with(|| names.iter().copied().map(String::from).collect());
                add_objects(&mut archive, name, listed, taken)?;
            }
            // A member that failed is tried again when it is used.
            _ => {
                let shared = shared.clone();
                archive.push(Entry::deferred(name, move || {
                    describe(&shared.0[index], &shared.1)?.into_array()
                }))?;
            }
        }
    }
    if members.iter().any(|member| member.name() == KERAS_WEIGHTS) {
        archive.add_remark(
            "this is a Keras model; format=\"keras\" (--input-format keras) gives its weights",
        );
    }
    let marks_store = |name| matches!(name, Some("zarr.json" | ".zarray" | ".zgroup"));
    if members.iter().any(|member| marks_store(member.name().rsplit('/').next())) {
        archive.add_remark(
            "this is a Zarr store; format=\"zarr\" (--input-format zarr) gives its arrays",
        );
    }
    Ok(archive)
}

/// NumPy too resolves `x` to a member of that very name before `x.npy`.
fn entry_names(members: &[Member]) -> Vec<&str> {
    let names = || members.iter().map(Member::name);
    let plain: HashSet<&str> = names().filter(|name| !name.ends_with(".npy")).collect();
    let stem = |name| str::strip_suffix(name, ".npy").filter(|stem| !plain.contains(stem));
    names().map(|name| stem(name).unwrap_or(name)).collect()
}

enum Described {
    Array(Entry),
    Objects(Header, Contents),
}

impl Described {
    fn into_array(self) -> Result<Entry> {
        match self {
            Self::Array(entry) => Ok(entry),
            Self::Objects(..) => Err(Error::unsupported(format!(
                "object arrays are listed only in a local npz of up to {MAX_PEEKED} members or a remote one of up to {MAX_PEEKED_REMOTELY}; unzip the member and open that"
            ))),
        }
    }
}

/// An array is yet to be given its name.
fn describe(member: &Member, context: &Context) -> Result<Described> {
    let (name, contents) = (member.name(), member.open()?);
    let mut reader = contents.reader()?;
    let mut start = [0; Header::MAGIC.len()];
    let start = &mut start[..member.size().min(Header::MAGIC.len() as u64) as usize];
    reader.read_exact(start).map_err(Error::from_codec)?;
    if start != Header::MAGIC && !name.ends_with(".npy") {
        return contents.entry("").map(Described::Array);
    }
    match Header::read(start.chain(reader), context) {
        Ok(header) if header.holds_objects() => Ok(Described::Objects(header, contents)),
        Ok(header) => {
            let entry = header.entry("", contents.layout())?;
            if let spare @ 1.. = member.size().saturating_sub(header.end()?) {
                context.remark(format_args!(
                    "{spare} bytes follow the array in {name:?} and are not read"
                ));
            }
            Ok(Described::Array(entry))
        }
        // A damaged header can look like one that is merely unknown.
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            contents.entry(name)?.write_to(io::sink()).and(Err(error))
        }
        Err(error) => Err(error),
    }
}

/// Adds what the member `name` holds, or else the member as an unreadable entry. `taken` has the
/// names of all members, and of the entries that earlier ones gave.
fn add_objects(
    archive: &mut Archive,
    name: &str,
    listed: Result<Archive>,
    taken: &mut HashSet<String>,
) -> Result<()> {
    let listed = listed.and_then(|listed| {
        let mut names = listed.entries().iter().map(Entry::name);
        match names.find(|inner| *inner != name && !taken.insert((*inner).to_owned())) {
            Some(inner) => Err(Error::unsupported(format!(
                "it holds {inner:?}, which is also another entry's name; unzip the member and open that"
            ))),
            None => Ok(listed),
        }
    });
    let listed = match listed {
        Ok(listed) => listed,
        Err(error) => return archive.push(Entry::unreadable(name, error)),
    };
    for (key, value) in listed.attributes().iter() {
        archive.attributes_mut().insert(key, value.clone());
    }
    listed.remarks().iter().for_each(|remark| archive.add_remark(remark));
    listed.entries().iter().try_for_each(|entry| archive.push(entry.clone()))
}
