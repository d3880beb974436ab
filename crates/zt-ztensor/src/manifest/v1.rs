//! The manifests of versions 0.1 to 1.2.

use zt_core::{Attributes, ByteOrder, DType, Error, Result, Value};

use super::model::{Manifest, part_fields, with_attributes};
use crate::cbor::Item;
use crate::digest::Digest;
use crate::dtype;
use crate::encoding::{self, Gauge};
use crate::object::{
    Blob, DATA, DENSE, Encoding, Object, Part, SPARSE_COO, SPARSE_CSR, byte_size, element_count,
};
use crate::version::Version;

const VERSION_WRITTEN: &str = "1.2.0";
const ZSTD: &str = "zstd";

/// Version 0.1 has a list of tensors, each with one blob.
pub(super) fn parse_v0(root: &Item<'_>, gauge: &mut Gauge<'_>) -> Result<Manifest> {
    let Item::Array(tensors) = root else {
        return Err(Error::damaged("the manifest is not a list of tensors"));
    };
    let mut object = |name: &str, item: &Item<'_>| {
        let mut blob = blob(item, "size", "checksum")?;
        match item.optional("data_endianness", Item::text)? {
            None | Some("little") => {}
            Some("big") => blob.byte_order = ByteOrder::Big,
            Some(other) => return Err(Error::damaged(format!("{other:?} is not a byte order"))),
        }
        let shape = item.required("shape", Item::uints)?;
        let dtype = match item.optional("layout", Item::text)?.unwrap_or(DENSE) {
            DENSE => dtype::parse_old(item.required("dtype", Item::text)?, None),
            other => {
                Err(Error::unsupported(format!(".zt 0.1 leaves the layout {other:?} undefined")))
            }
        };
        let size = decoded_size(&blob, &dtype, Some(&shape), gauge)?;
        let parts = vec![Part { name: DATA.into(), dtype, size, blob }];
        Ok(Object {
            name: name.into(),
            shape,
            layout: DENSE.into(),
            attributes: Attributes::new(),
            parts,
        })
    };
    let objects = tensors.iter().map(|item| {
        let name = item.required("name", Item::text)?;
        object(name, item).map_err(|error: Error| error.with_entry(name))
    });
    Ok(Manifest { objects: objects.collect::<Result<_>>()?, ..Manifest::default() })
}

pub(super) fn parse(root: &Item<'_>, gauge: &mut Gauge<'_>) -> Result<Manifest> {
    let version = root.required("version", Item::text)?;
    let key = match version.split('.').collect::<Vec<_>>()[..] {
        ["1", "0", ..] => "tensors",
        ["1", ..] => "objects",
        _ => return Err(Error::unsupported(format!("zt does not know .zt version {version:?}"))),
    };
    let objects = root.required(key, Item::members)?.into_iter().map(|(name, item)| {
        parse_object(name, item, gauge).map_err(|error| error.with_entry(name))
    });
    Ok(Manifest {
        attributes: root.optional("attributes", Item::attributes)?.unwrap_or_default(),
        objects: objects.collect::<Result<_>>()?,
        ..Manifest::default()
    })
}

fn parse_object(name: &str, item: &Item<'_>, gauge: &mut Gauge<'_>) -> Result<Object> {
    let shape = item.required("shape", Item::uints)?;
    let layout = item.required("format", Item::text)?;
    let object_dtype = item.optional("dtype", Item::text)?;
    let mut parts = Vec::new();
    for (name, component) in item.required("components", Item::members)? {
        // In 1.0 the type belongs to the object, and indices are 64 bits wide.
        let stored = match (component.optional("dtype", Item::text)?, object_dtype, layout, name) {
            (Some(own), ..) => own,
            (_, Some(_), SPARSE_CSR | SPARSE_COO, "indices" | "indptr" | "coords") => "u64",
            (_, Some(of_object), _, DATA | "values") => of_object,
            (_, Some(_), ..) => "u8",
            (None, None, ..) => component.required("dtype", Item::text)?,
        };
        let dtype = dtype::parse_old(stored, component.optional("type", Item::text)?);
        let blob = blob(component, "length", "digest")?;
        let size = match component.optional("uncompressed_length", Item::uint)? {
            Some(size) if blob.encoding != Encoding::Raw => size,
            _ => decoded_size(&blob, &dtype, (layout == DENSE).then_some(&shape), gauge)?,
        };
        parts.push(Part { name: name.into(), dtype, size, blob });
    }
    let attributes = item.optional("attributes", Item::attributes)?.unwrap_or_default();
    Ok(Object { name: name.into(), shape, layout: layout.into(), attributes, parts })
}

fn blob(item: &Item<'_>, len_key: &str, digest_key: &str) -> Result<Blob> {
    Ok(Blob {
        encoding: match item.optional("encoding", Item::text)? {
            None | Some("raw") => Encoding::Raw,
            Some(ZSTD) => Encoding::Zstd,
            Some(other) => Encoding::Unknown(other.into()),
        },
        digest: item.optional(digest_key, Item::text)?.map(|text| Digest(text.into())),
        ..Blob::raw(item.required("offset", Item::uint)?, item.required(len_key, Item::uint)?)
    })
}

/// Before 1.2 no decoded size is stored. A dense shape implies it; else only decoding tells.
fn decoded_size(
    blob: &Blob,
    dtype: &Result<DType>,
    dense_shape: Option<&[u64]>,
    gauge: &mut Gauge<'_>,
) -> Result<u64> {
    match (&blob.encoding, dtype, dense_shape) {
        (Encoding::Raw, ..) | (_, Err(_), _) => Ok(blob.len),
        (_, Ok(dtype), Some(shape)) => {
            Ok(byte_size(dtype, element_count(shape)?).try_into().unwrap_or(u64::MAX))
        }
        (Encoding::Zstd, ..) => gauge.measure(blob),
        (Encoding::Unknown(name), ..) => Err(encoding::unknown(name)),
    }
}

/// The manifest of version 1.2.
pub(crate) fn compose(attributes: &Attributes, objects: &[Object]) -> Result<Attributes> {
    let mut described = Attributes::new();
    for object in objects {
        let components = object.parts.iter().map(|part| Ok((&*part.name, component(part)?)));
        let mut fields = with_attributes(&object.attributes);
        fields.insert("shape", object.shape.clone());
        fields.insert("format", &*object.layout);
        fields.insert("components", components.collect::<Result<Attributes>>()?);
        described.insert(&*object.name, fields);
    }
    let mut root = with_attributes(attributes);
    root.insert("version", VERSION_WRITTEN);
    root.insert("objects", described);
    Ok(root)
}

fn component(part: &Part) -> Result<Value> {
    let mut fields = part_fields(part, Version::V1_2)?;
    fields.insert("offset", part.blob.offset);
    fields.insert("length", part.blob.len);
    if part.blob.encoding == Encoding::Zstd {
        fields.insert("encoding", ZSTD);
        fields.insert("uncompressed_length", part.size);
    }
    Ok(fields.into())
}
