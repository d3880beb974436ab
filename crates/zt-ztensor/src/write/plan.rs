//! Decides which objects an archive's entries make, and refuses early what cannot be written.

use std::collections::{HashMap, HashSet};

use zt_core::{Archive, Attributes, Context, DType, Entry, Error, ErrorKind, Kind, Result};

use crate::dtype;
use crate::manifest::v2;
use crate::object::{Blob, DATA, DENSE, Object, Part};
use crate::profile::{self, BLOCK_LEN, BLOCK_SIZE};
use crate::sparse::Pattern;
use crate::version::Version;

/// An object whose blobs have no place yet, and the entry behind each of its parts.
pub(super) struct Plan {
    pub(super) object: Object,
    pub(super) entries: Vec<Entry>,
}

pub(super) fn plan(archive: &Archive, version: Version, context: &Context) -> Result<Vec<Plan>> {
    let mut plans = group(archive, version)?;
    let mut names = HashSet::new();
    for plan in &mut plans {
        // One part taken from its object is just an array.
        if let [entry] = &plan.entries[..]
            && profile::check(&plan.object, version.into()).is_err()
        {
            *plan = whole(entry, version)?;
        }
        let name = &plan.object.name;
        check(plan, version, context).map_err(|error| error.with_entry(name))?;
        if !names.insert(name.clone()) {
            return Err(Error::invalid(format!("two objects would be named {name:?}")));
        }
    }
    if version == Version::V2 {
        check_keys(archive.attributes())?;
    }
    Ok(plans)
}

fn group(archive: &Archive, version: Version) -> Result<Vec<Plan>> {
    let mut plans = Vec::new();
    let mut positions = HashMap::new();
    for entry in archive.entries() {
        let Some((object, name)) = Object::of_part(entry.name(), entry.attributes()) else {
            plans.push(whole(entry, version)?);
            continue;
        };
        let part = part(name, part_dtype(&object, name, entry.dtype()?, version), entry)?;
        let position = *positions.entry(object.name.clone()).or_insert_with(|| {
            plans.push(Plan { object, entries: Vec::new() });
            plans.len() - 1
        });
        plans[position].object.parts.push(part);
        plans[position].entries.push(entry.clone());
    }
    Ok(plans)
}

/// Sparse indices are `u64` in 1.2, and may also be `u32` in 2.
fn part_dtype(object: &Object, part: &str, given: &DType, version: Version) -> DType {
    let is_index =
        profile::is_index(&object.layout, part) && matches!(given.kind(), Kind::Int | Kind::Uint);
    let may_stay = version == Version::V2 && *given == DType::U32;
    if is_index && !may_stay { DType::U64 } else { given.clone() }
}

fn part(name: &str, dtype: DType, entry: &Entry) -> Result<Part> {
    let size = dtype.byte_len(&entry.exact_shape()?)? as u64;
    Ok(Part { name: name.into(), dtype: Ok(dtype), size, blob: Blob::raw(0, 0) })
}

/// The object of an entry that stands alone.
fn whole(entry: &Entry, version: Version) -> Result<Plan> {
    let dtype = entry.dtype()?;
    let mut object = Object {
        name: entry.name().into(),
        shape: entry.exact_shape()?.iter().map(|&len| len as u64).collect(),
        layout: DENSE.into(),
        attributes: entry.attributes().clone(),
        parts: vec![part(DATA, dtype.clone(), entry)?],
    };
    if version == Version::V2
        && let Some(name) = dtype::ggml_block(&dtype.to_string())
    {
        object.layout = format!("gguf.{name}/1");
        object.attributes.insert(BLOCK_LEN, dtype.block_len());
        object.attributes.insert(BLOCK_SIZE, dtype.size());
        object.parts[0].dtype = Ok(DType::U8);
    }
    Ok(Plan { object, entries: vec![entry.clone()] })
}

fn check(plan: &Plan, version: Version, context: &Context) -> Result<()> {
    let object = &plan.object;
    for part in &object.parts {
        dtype::names(&part.dtype.clone()?, version)?;
    }
    if version == Version::V2 {
        check_name(&object.name)?;
        object.parts.iter().try_for_each(|part| check_name(&part.name))?;
        check_keys(&object.attributes)?;
    }
    let pattern = Pattern::of(object, &plan.entries, version.into());
    profile::check(object, version.into())
        .and_then(|()| pattern.map_or(Ok(()), |pattern| pattern.check(context)))
        .map_err(|error| match error.kind() {
            // An error with a format comes from reading the entries, and not from these rules.
            ErrorKind::Damaged if error.format().is_none() => Error::invalid(format!(
                "the parts break a rule of their layout in this version of .zt: {}",
                error.message()
            )),
            _ => error,
        })
}

fn check_keys(attributes: &Attributes) -> Result<()> {
    attributes.iter().try_for_each(|(key, _)| check_name(key))
}

fn check_name(name: &str) -> Result<()> {
    if v2::is_name(name) {
        return Ok(());
    }
    Err(Error::unsupported(format!(
        ".zt 2 needs names of 1 to 1024 bytes with no NUL, unlike {name:?}; write version 1.2 instead"
    )))
}
