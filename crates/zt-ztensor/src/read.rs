//! Turns a manifest's objects into entries.

use std::collections::BTreeMap;
use std::io;

use zt_core::codec::Layout;
use zt_core::{Archive, Context, DType, Entry, Error, Result, Source};

use crate::container::{Container, Generation};
use crate::digest::Digest;
use crate::encoding::{self, Bools, Zstd};
use crate::manifest::Manifest;
use crate::object::{DENSE, Encoding, Object, Part, SPARSE_COO};
use crate::profile::{self, BLOCK_LEN, BLOCK_SIZE};
use crate::sparse::Pattern;

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Archive> {
    let container = Container::read(source)?;
    let mut archive = Archive::new();
    if container.manifest.is_empty() {
        archive.add_remark("this is a data shard; its tensors are listed in the model's root file");
        return Ok(archive);
    }
    let manifest = Manifest::read(&container, source, context)?;
    if let unused @ 1.. = manifest.unused_bytes(&container, source)? {
        archive.add_remark(format!("{unused} bytes of the file belong to no tensor"));
    }
    *archive.attributes_mut() = manifest.attributes;

    let mut shards = BTreeMap::new();
    for (name, shard) in &manifest.shards {
        let file = shard.open(source);
        if let (Ok(file), Some(check)) = (&file, shard.digest.check()) {
            let (check, name) = (check.covering(file.clone()), name.clone());
            archive.add_check(move |_| {
                let in_shard =
                    |e: Error| Error::new(e.kind(), format!("shard {name}: {}", e.message()));
                check.clone().conclude().map_err(in_shard)
            });
        }
        shards.insert(name.as_str(), file);
    }

    let mut lister = Lister { archive, generation: container.generation, root: source, shards };
    let mut copied = 0_u64;
    for object in &manifest.objects {
        // Every part repeats its object's description, which a small manifest could exploit.
        if object.parts.len() > 1 {
            let (name, attributes) = object.describe_part(&object.parts[0]);
            let each = (name.len() + attributes.to_string().len()) as u64;
            copied = copied.saturating_add(each.saturating_mul(object.parts.len() as u64));
            context.limits().check_header_bytes(copied)?;
        }
        lister.add_object(object)?;
    }
    Ok(lister.archive)
}

struct Lister<'a> {
    archive: Archive,
    generation: Generation,
    root: &'a Source,
    shards: BTreeMap<&'a str, Result<Source>>,
}

impl Lister<'_> {
    fn add_object(&mut self, object: &Object) -> Result<()> {
        let blocks = profile::block_dtype(object);
        if object.layout != DENSE && blocks.is_none() {
            return self.add_parts(object);
        }
        let part = &object.parts[0];
        let is_own = |key: &str| blocks.is_none() || ![BLOCK_LEN, BLOCK_SIZE].contains(&key);
        let attributes = object.attributes.iter().filter(|(key, _)| is_own(key));
        let attributes = attributes.map(|(key, value)| (key, value.clone())).collect();
        let entry = blocks
            .map_or_else(|| part.dtype.clone(), Ok)
            .and_then(|dtype| self.entry(&object.name, dtype, &object.shape, part))
            .unwrap_or_else(|error| Entry::unreadable(&object.name, error));
        // Blocks that came from a big-endian GGUF file say so, and cannot be decoded.
        let is_swapped =
            object.attributes.get("byte_order").is_some_and(|order| *order == "big".into());
        let entry = if is_swapped { entry } else { zt_quant::with_decoder(entry) };
        self.archive.push(entry.with_attributes(attributes))
    }

    fn add_parts(&mut self, object: &Object) -> Result<()> {
        let mut entries = Vec::new();
        for part in &object.parts {
            let (name, attributes) = object.describe_part(part);
            let entry = part.dtype.clone().and_then(|dtype| {
                let shape = part_shape(object, part, &dtype)?;
                self.entry(&name, dtype, &shape, part)
            });
            let entry = entry.unwrap_or_else(|error| Entry::unreadable(&name, error));
            entries.push(zt_quant::with_decoder(entry).with_attributes(attributes));
        }
        if let Some(pattern) = Pattern::of(object, &entries, self.generation) {
            self.archive.add_check(move |context| pattern.check(context));
        }
        entries.into_iter().try_for_each(|entry| self.archive.push(entry))
    }

    fn entry(&mut self, name: &str, dtype: DType, shape: &[u64], part: &Part) -> Result<Entry> {
        let shape: Vec<usize> =
            shape.iter().map(|&len| usize::try_from(len).unwrap_or(usize::MAX)).collect();
        let count = shape.iter().fold(1_usize, |count, &len| count.saturating_mul(len));
        if !count.is_multiple_of(dtype.block_len()) {
            return Err(Error::unsupported(format!(
                "{count} elements of {dtype} end in the middle of a byte"
            )));
        }
        let layout = self.layout(name, part, dtype == DType::BOOL)?;
        Entry::raw(name, dtype, &shape, layout.byte_order(part.blob.byte_order))
    }

    fn layout(&mut self, name: &str, part: &Part, holds_bools: bool) -> Result<Layout> {
        let blob = &part.blob;
        let file = match blob.shard.as_deref().and_then(|shard| self.shards.get(shard)) {
            Some(shard) => shard.as_ref().map_err(Error::clone)?,
            None => self.root,
        };
        let stored = file.slice(blob.offset, blob.len)?;
        let layout = match &blob.encoding {
            Encoding::Raw if holds_bools => Layout::new(self.checked_bools(name, &stored)?),
            Encoding::Raw => Layout::new(stored.clone()),
            Encoding::Zstd => Layout::compressed(
                Zstd { stored: stored.clone(), size: part.size, holds_bools },
                part.size,
            ),
            Encoding::Unknown(name) => return Err(encoding::unknown(name)),
        };
        // Digests cover the stored bytes before version 2, and the decoded bytes since.
        let covers_stored = self.generation != Generation::V2 && blob.encoding != Encoding::Raw;
        Ok(match blob.digest.as_ref().and_then(Digest::check) {
            Some(check) if covers_stored => layout.checksum(check.covering(stored).into_checksum()),
            Some(check) => layout.checksum(check.into_checksum()),
            None => layout,
        })
    }

    /// A mapping is lent untouched, as it is despite a digest, so only `verify` checks its bools.
    fn checked_bools(&mut self, name: &str, stored: &Source) -> Result<Source> {
        let checked = Source::from_reader(Bools(stored.clone()));
        if !stored.bytes(0, 0)?.is_mapped() {
            return Ok(checked);
        }
        let name = name.to_owned();
        self.archive.add_check(move |_| {
            let scan = io::copy(&mut checked.reader(), &mut io::sink());
            scan.map(drop).map_err(|error| Error::from(error).with_entry(&name))
        });
        Ok(stored.clone())
    }
}

/// A manifest gives only the size of a part, so it is flat unless its layout says more.
fn part_shape(object: &Object, part: &Part, dtype: &DType) -> Result<Vec<u64>> {
    let (width, axes) = (dtype.size() as u64, object.shape.len() as u64);
    if !part.size.is_multiple_of(width) {
        return Err(Error::damaged(format!(
            "{} bytes are not whole elements of {dtype}",
            part.size
        )));
    }
    let count = (part.size / width).saturating_mul(dtype.block_len() as u64);
    let is_coords = object.layout == SPARSE_COO && part.name == "coords";
    Ok(if is_coords { vec![axes, count / axes] } else { vec![count] })
}
