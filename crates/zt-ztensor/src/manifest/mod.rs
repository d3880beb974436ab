//! The manifest, which describes every object of a file.

pub(crate) mod v1;
pub(crate) mod v2;

use std::collections::BTreeMap;
use std::ops::Range;

use zt_core::{Attributes, Context, Error, Result, Source};

use crate::container::{Container, Generation, check_blob, heap_v2};
use crate::encoding::Gauge;
use crate::object::{Object, Part};
use crate::shard::Shard;
use crate::{Version, cbor, dtype, profile};

#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) attributes: Attributes,
    pub(crate) shards: BTreeMap<String, Shard>,
    pub(crate) objects: Vec<Object>,
}

impl Manifest {
    /// Reads the manifest, and checks every rule that needs no tensor data.
    pub(crate) fn read(container: &Container, source: &Source, context: &Context) -> Result<Self> {
        let generation = container.generation;
        let bytes = container.read_manifest(source, context.limits())?;
        let root = cbor::decode(&bytes, generation == Generation::V2, context.limits())?;
        let mut manifest = match generation {
            Generation::V0 => v1::parse_v0(&root, &mut Gauge::new(source, context))?,
            Generation::V1 => v1::parse(&root, &mut Gauge::new(source, context))?,
            Generation::V2 => v2::parse(&root)?,
        };
        manifest.check_blobs(container)?;
        for object in &manifest.objects {
            profile::check(object, generation).map_err(|error| error.with_entry(&object.name))?;
        }
        // Maps are sorted by key, so only the blobs show the order in which a writer was given things.
        for object in &mut manifest.objects {
            object.parts.sort_by_key(|part| (part.blob.offset, part.blob.len));
        }
        manifest.objects.sort_by_cached_key(|object| {
            object
                .parts
                .first()
                .map(|part| (part.blob.shard.clone(), part.blob.offset, part.blob.len))
        });
        Ok(manifest)
    }

    /// Within each file, any two blobs are identical or disjoint (v2 §2.4).
    fn check_blobs(&self, container: &Container) -> Result<()> {
        let mut ranges: Vec<(Option<&str>, Range<u64>, &str)> =
            vec![(None, container.manifest.clone(), "the manifest")];
        for object in &self.objects {
            for part in &object.parts {
                let (blob, shard) = (&part.blob, part.blob.shard.as_deref());
                let range = self.heap(shard, container).and_then(|heap| {
                    check_blob("its blob", blob.offset, blob.len, &heap, container.generation)
                });
                ranges.push((shard, range.map_err(|e| e.with_entry(&object.name))?, &object.name));
            }
        }
        ranges.retain(|(_, range, _)| !range.is_empty());
        ranges.sort_unstable_by_key(|(shard, range, _)| (*shard, range.start, range.end));
        for [(file, first, name), (other_file, second, other)] in ranges.array_windows() {
            if file == other_file && first != second && second.start < first.end {
                return Err(Error::damaged(format!("the blobs of {name:?} and {other:?} overlap")));
            }
        }
        Ok(())
    }

    fn heap(&self, shard: Option<&str>, container: &Container) -> Result<Range<u64>> {
        let Some(name) = shard else { return Ok(container.heap.clone()) };
        let unlisted = || Error::damaged(format!("its shard {name:?} is not in the shard table"));
        Ok(heap_v2(self.shards.get(name).ok_or_else(unlisted)?.size))
    }
}

/// The start of a root or an object to be written.
fn with_attributes(attributes: &Attributes) -> Attributes {
    (!attributes.is_empty()).then(|| ("attributes", attributes.clone())).into_iter().collect()
}

/// The fields of a part that both written versions spell alike.
fn part_fields(part: &Part, version: Version) -> Result<Attributes> {
    let (stored, logical) = dtype::names(&part.dtype.clone()?, version)?;
    let digest = part.blob.digest.as_ref().map(|digest| &*digest.0);
    let fields = [("dtype", Some(stored)), ("type", logical), ("digest", digest)];
    Ok(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}
