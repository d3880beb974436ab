//! The manifest of version 2 (§3).

use zt_core::{Attributes, Error, Result, Value};

use super::model::{Manifest, part_fields, with_attributes};
use crate::cbor::Item;
use crate::digest::Digest;
use crate::dtype;
use crate::object::{Blob, DENSE, Encoding, Object, Part, SPARSE_COO, SPARSE_CSR};
use crate::shard::Shard;
use crate::version::Version;

const ZSTD: &str = "zt.zstd-seekable/1";
const MAX_NAME_LEN: usize = 1024;
const MAX_AXES: usize = 64;

/// Layouts that mean the same in every version, with their names in version 2.
const SHARED_LAYOUTS: [(&str, &str); 3] =
    [(DENSE, DENSE), (SPARSE_CSR, "zt.sparse_csr/1"), (SPARSE_COO, "zt.sparse_coo/1")];

/// The vendor namespace (§5.2) for the other layouts of 1.x. Its `quantized_group` is one: it
/// omits the axis and packing order that `zt.quant_group/1` requires, and a guess could be wrong.
const OLD_LAYOUT_PREFIX: &str = "zt-io.v1.";

/// §3.5.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_LEN).contains(&name.len()) && !name.contains('\0')
}

fn check_name(name: &str) -> Result<&str> {
    let broken = || Error::damaged("a name is empty, holds a NUL or is over 1024 bytes long");
    Some(name).filter(|name| is_name(name)).ok_or_else(broken)
}

pub(super) fn parse(root: &Item<'_>) -> Result<Manifest> {
    let objects = root.required("objects", Item::members)?.into_iter().map(|(name, item)| {
        parse_object(check_name(name)?, item).map_err(|error| error.with_entry(name))
    });
    let shards =
        root.optional("shards", Item::members)?.into_iter().flatten().map(|(name, item)| {
            let shard = Shard::new(
                name,
                item.required("size", Item::uint)?,
                item.required("digest", digest)?,
            );
            Ok((name.to_owned(), shard?))
        });
    Ok(Manifest {
        attributes: parse_attributes(root)?,
        shards: shards.collect::<Result<_>>()?,
        objects: objects.collect::<Result<_>>()?,
    })
}

fn digest(item: &Item<'_>) -> Option<Digest> {
    Digest::parse_v2(item.text()?)
}

fn parse_attributes(owner: &Item<'_>) -> Result<Attributes> {
    let attributes = owner.optional("attributes", Item::attributes)?.unwrap_or_default();
    attributes.iter().try_for_each(|(key, _)| check_name(key).map(drop))?;
    Ok(attributes)
}

fn parse_object(name: &str, item: &Item<'_>) -> Result<Object> {
    let shape = item.required("shape", Item::uints)?;
    if shape.len() > MAX_AXES {
        return Err(Error::damaged(format!("{} axes are more than the 64 allowed", shape.len())));
    }
    let parts = item.required("parts", Item::members)?;
    Ok(Object {
        name: name.into(),
        shape,
        layout: layout_name(item.required("layout", Item::text)?).into(),
        attributes: parse_attributes(item)?,
        parts: parts
            .into_iter()
            .map(|(name, item)| parse_part(name, item))
            .collect::<Result<_>>()?,
    })
}

fn parse_part(name: &str, item: &Item<'_>) -> Result<Part> {
    let [offset, len] = item.required("blob", |blob| blob.uints()?.try_into().ok())?;
    let encoding = item.optional("encoding", Item::text)?;
    let (encoding, size) = match (encoding, item.optional("decoded_length", Item::uint)?) {
        (None, None) => (Encoding::Raw, len),
        (Some(ZSTD), Some(size)) => (Encoding::Zstd, size),
        (Some(other), Some(size)) => (Encoding::Unknown(other.into()), size),
        _ => return Err(Error::damaged("`encoding` and `decoded_length` must come together")),
    };
    let blob = Blob {
        shard: item.optional("shard", Item::text)?.map(Into::into),
        encoding,
        digest: item.optional("digest", digest)?,
        ..Blob::raw(offset, len)
    };
    let dtype =
        dtype::parse_v2(item.required("dtype", Item::text)?, item.optional("type", Item::text)?)?;
    Ok(Part { name: check_name(name)?.into(), dtype, size, blob })
}

fn layout_name(id: &str) -> &str {
    let shared = SHARED_LAYOUTS.iter().find(|(_, known)| *known == id).map(|(name, _)| *name);
    shared.or_else(|| id.strip_prefix(OLD_LAYOUT_PREFIX)?.strip_suffix("/1")).unwrap_or(id)
}

fn layout_id(name: &str) -> String {
    match SHARED_LAYOUTS.iter().find(|(known, _)| *known == name) {
        Some((_, id)) => (*id).to_owned(),
        None if name.contains('/') => name.to_owned(),
        None => format!("{OLD_LAYOUT_PREFIX}{name}/1"),
    }
}

pub(crate) fn compose(attributes: &Attributes, objects: &[Object]) -> Result<Attributes> {
    let mut described = Attributes::new();
    for object in objects {
        let parts = object.parts.iter().map(|part| Ok((&*part.name, compose_part(part)?)));
        let mut fields = with_attributes(&object.attributes);
        fields.insert("shape", object.shape.clone());
        fields.insert("layout", layout_id(&object.layout));
        fields.insert("parts", parts.collect::<Result<Attributes>>()?);
        described.insert(&*object.name, fields);
    }
    let mut root = with_attributes(attributes);
    root.insert("objects", described);
    Ok(root)
}

fn compose_part(part: &Part) -> Result<Value> {
    let mut fields = part_fields(part, Version::V2)?;
    fields.insert("blob", vec![part.blob.offset, part.blob.len]);
    if part.blob.encoding == Encoding::Zstd {
        fields.insert("encoding", ZSTD);
        fields.insert("decoded_length", part.size);
    }
    Ok(fields.into())
}
