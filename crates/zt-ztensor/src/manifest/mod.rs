//! The manifest, which describes every object of a file.

mod model;
pub(crate) mod v1;
pub(crate) mod v2;

use std::ops::Range;

use zt_core::{Context, Error, Result, Source};

use crate::container::{Container, Generation, check_blob, heap_v2};
use crate::encoding::Gauge;
use crate::{cbor, profile};
pub(crate) use model::Manifest;

/// Canonical files align their blobs to this.
const MAX_PADDING: u64 = 64 << 10;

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

    /// How much of the file is neither a blob, the manifest nor padding.
    pub(crate) fn unused_bytes(&self, container: &Container, source: &Source) -> Result<u64> {
        let blobs = self.objects.iter().flat_map(|object| &object.parts).map(|part| &part.blob);
        let own = blobs.filter(|blob| blob.shard.is_none() && blob.len > 0);
        let mut ranges: Vec<_> = own.map(|blob| (blob.offset, blob.offset + blob.len)).collect();
        ranges.push((container.manifest.start, container.manifest.end));
        ranges.sort_unstable();
        let last_end =
            ranges.iter().map(|range| range.1).filter(|&end| end <= container.manifest.start).max();
        container.check_single(source, last_end)?;
        ranges.push((container.heap.end, container.heap.end));
        let (mut reached, mut unused) = (0, 0);
        for (start, end) in ranges {
            let gap = start.saturating_sub(reached);
            unused += if gap > MAX_PADDING { gap } else { 0 };
            reached = end.max(reached);
        }
        Ok(unused)
    }

    fn heap(&self, shard: Option<&str>, container: &Container) -> Result<Range<u64>> {
        let Some(name) = shard else { return Ok(container.heap.clone()) };
        let unlisted = || Error::damaged(format!("its shard {name:?} is not in the shard table"));
        Ok(heap_v2(self.shards.get(name).ok_or_else(unlisted)?.size))
    }
}
