//! The global heap, which holds values of variable length (specification, III.E).

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use zt_core::{Error, Result};

use crate::metadata::{Metadata, SIGNATURE_LEN, Structure};

const COLLECTION: Structure = Structure::new("GCOL", "a global heap collection");

/// The objects of a collection, by index.
type Objects = HashMap<u64, Vec<u8>>;

/// The collections read so far, by address.
#[derive(Default)]
pub(crate) struct GlobalHeap(HashMap<u64, Objects>);

impl GlobalHeap {
    /// The items of a value of variable length, which `data` counts and finds in the heap.
    pub(crate) fn items(
        &mut self,
        metadata: &mut Metadata<'_>,
        data: &[u8],
        item_size: usize,
    ) -> Result<Vec<u8>> {
        let mut fields = metadata.widths.fields(data, "a value of variable length");
        match fields.size(4)?.saturating_mul(item_size) {
            0 => Ok(Vec::new()),
            len => self.object(metadata, fields.address()?, fields.number(4)?, len),
        }
    }

    /// The first `len` bytes of an object.
    fn object(
        &mut self,
        metadata: &mut Metadata<'_>,
        address: u64,
        index: u64,
        len: usize,
    ) -> Result<Vec<u8>> {
        let objects = match self.0.entry(address) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(read_collection(metadata, address)?),
        };
        let bytes = objects.get(&index).and_then(|object| object.get(..len)).ok_or_else(|| {
            Error::damaged(format!("the heap at {address} has no object {index} of {len} bytes"))
        })?;
        metadata.reserve(len)?;
        Ok(bytes.to_vec())
    }
}

fn read_collection(metadata: &mut Metadata<'_>, address: u64) -> Result<Objects> {
    // The collection and each object start with eight bytes and a size, padded to eight.
    let size_width = metadata.widths.length;
    let prefix_len = (8 + size_width).next_multiple_of(8);
    let prefix = metadata.block(COLLECTION, address, prefix_len - SIGNATURE_LEN)?;
    let mut fields = prefix.fields();
    fields.version(1..=1)?;
    fields.skip(3)?;
    let len = fields.size(size_width)?.saturating_sub(SIGNATURE_LEN);

    let collection = metadata.block(COLLECTION, address, len)?;
    let mut fields = collection.fields();
    fields.skip(prefix.bytes.len())?;
    let mut objects = Objects::new();
    while fields.rest.len() >= prefix_len {
        // Index 0 is the free space at the end.
        let index @ 1.. = fields.number(2)? else { break };
        fields.skip(6)?;
        let len = fields.size(size_width)?;
        fields.skip(prefix_len - 8 - size_width)?;
        objects.insert(index, fields.take(len)?.to_vec());
        fields.skip((len.next_multiple_of(8) - len).min(fields.rest.len()))?;
    }
    Ok(objects)
}
