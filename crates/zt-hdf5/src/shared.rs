//! Messages that several objects share (specification, IV.A.2 and III.I).

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use zt_core::{Error, Result};

use crate::header::{Header, Kind};
use crate::metadata::{Metadata, Structure};
use crate::structure::fractal_heap::FractalHeap;

const TABLE: Structure = Structure::new("SMTB", "the table of shared messages");

const IN_HEAP: u8 = 1;
const HEAP_ID_LEN: usize = 8;

/// An index's version, type, kinds of messages, thresholds and count.
const INDEX_PREFIX_LEN: usize = 14;

pub(crate) struct Shared {
    /// The superblock's extension, which points to the heaps.
    extension: Option<u64>,
    heaps: HashMap<u16, FractalHeap>,
}

impl Shared {
    pub(crate) fn new(extension: Option<u64>) -> Self {
        Self { extension, heaps: HashMap::new() }
    }

    /// The body of the first message of a kind, wherever it is kept.
    pub(crate) fn message(
        &mut self,
        metadata: &mut Metadata<'_>,
        header: &Header,
        kind: Kind,
    ) -> Result<Option<Vec<u8>>> {
        let found = header.first(kind);
        found.map(|found| self.resolve(metadata, kind, &found.body, found.is_shared)).transpose()
    }

    /// `body` itself or, if it `is_shared`, the message that it points to.
    pub(crate) fn resolve(
        &mut self,
        metadata: &mut Metadata<'_>,
        kind: Kind,
        body: &[u8],
        is_shared: bool,
    ) -> Result<Vec<u8>> {
        if !is_shared {
            return Ok(body.to_vec());
        }
        let mut fields = metadata.widths.fields(body, "a shared message");
        match (fields.version(1..=3)?, fields.u8()?) {
            (3, IN_HEAP) => return self.in_heap(metadata, kind, fields.take(HEAP_ID_LEN)?),
            // Version 1 has the start of a symbol table's entry before the address.
            (1, _) => fields.skip(6 + metadata.widths.length)?,
            _ => {}
        }
        // Otherwise the message is in another object's header, as that of a named type is.
        let owner = Header::read(metadata, fields.address()?)?;
        let found = owner.first(kind).filter(|message| !message.is_shared);
        found.map(|found| found.body.clone()).ok_or_else(|| fields.damaged("points to nothing"))
    }

    pub(crate) fn in_heap(
        &mut self,
        metadata: &mut Metadata<'_>,
        kind: Kind,
        id: &[u8],
    ) -> Result<Vec<u8>> {
        let kind = if kind == Kind::OLD_FILL_VALUE { Kind::FILL_VALUE } else { kind };
        let heap = match self.heaps.entry(kind.0) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(find_heap(metadata, self.extension, kind)?),
        };
        heap.object(metadata, id)
    }
}

fn find_heap(
    metadata: &mut Metadata<'_>,
    extension: Option<u64>,
    kind: Kind,
) -> Result<FractalHeap> {
    let missing = || Error::damaged("a message is shared, but the file has no heap for it");
    let widths = metadata.widths;
    let extension = Header::read(metadata, extension.ok_or_else(missing)?)?;
    let message = extension.first(Kind::SHARED_TABLE).ok_or_else(missing)?;
    let mut fields = widths.fields(&message.body, "the shared table message");
    fields.version(0..=0)?;
    let (address, count) = (fields.address()?, fields.size(1)?);

    // Each index has one heap, and a bit for each kind of message that it holds (III.I).
    let table =
        metadata.checked(TABLE, address, count * (INDEX_PREFIX_LEN + 2 * widths.address))?;
    let mut fields = table.fields();
    for _ in 0..count {
        fields.skip(2)?;
        let kinds = fields.number(2)?;
        fields.skip(INDEX_PREFIX_LEN - 4 + widths.address)?;
        if let Some(heap) = fields.optional_address()?.filter(|_| kinds >> kind.0 & 1 != 0) {
            return FractalHeap::read(metadata, heap);
        }
    }
    Err(missing())
}
