//! Where a dataset's elements are: the data layout message (specification, IV.A.2.i).

use zt_core::{Error, Result};

use crate::fields::{Fields, Widths};

const COMPACT: u8 = 0;
const CONTIGUOUS: u8 = 1;
const CHUNKED: u8 = 2;
const VIRTUAL: u8 = 3;

const EDGES_ARE_UNFILTERED: u8 = 1;
const SINGLE_CHUNK_IS_FILTERED: u8 = 2;

pub(crate) enum Storage {
    /// In the message itself.
    Compact(Vec<u8>),
    /// In one piece. The oldest messages do not state its size.
    Contiguous {
        address: u64,
        size: Option<u64>,
    },
    Chunked(Chunking),
    /// Nowhere, as nothing was ever written.
    Unallocated,
}

pub(crate) struct Chunking {
    /// The shape of a chunk, followed by the size of an element.
    pub(crate) lengths: Vec<usize>,
    pub(crate) index: Index,
    pub(crate) address: u64,
    /// Whether chunks that reach past the dataset's shape skip the filters.
    pub(crate) has_unfiltered_edges: bool,
}

/// What leads from a chunk's position to its bytes (specification, appendix C).
#[derive(Clone, Copy)]
pub(crate) enum Index {
    BTree1,
    /// The stored size and filter mask, if the one chunk is filtered.
    Single(Option<(u64, u32)>),
    Implicit,
    FixedArray,
    ExtensibleArray,
    BTree2,
}

impl Storage {
    pub(crate) fn parse(body: &[u8], widths: Widths) -> Result<Self> {
        let mut fields = widths.fields(body, "the data layout");
        let version = fields.version(1..=5)?;
        if version < 3 {
            return Self::parse_old(fields);
        }
        match fields.u8()? {
            COMPACT => Self::compact(fields, 2),
            CONTIGUOUS => Ok(Self::contiguous(fields.optional_address()?, Some(fields.length()?))),
            // Until version 4 the only index was a version 1 B-tree.
            CHUNKED if version == 3 => {
                let (count, address) = (fields.size(1)?, fields.optional_address()?);
                Ok(Self::chunked(lengths(&mut fields, count, 4)?, Index::BTree1, address, 0))
            }
            CHUNKED => Self::parse_chunked(fields),
            VIRTUAL => Err(Error::unsupported(
                "it is a virtual dataset, a view of others; read those that it maps",
            )),
            _ => Err(fields.damaged("is of an unknown class")),
        }
    }

    fn parse_old(mut fields: Fields<'_>) -> Result<Self> {
        let (count, class) = (fields.size(1)?, fields.u8()?);
        fields.skip(5)?;
        let address = if class == COMPACT { None } else { fields.optional_address()? };
        let lengths = lengths(&mut fields, count, 4)?;
        match class {
            COMPACT => Self::compact(fields, 4),
            CONTIGUOUS => Ok(Self::contiguous(address, None)),
            CHUNKED => Ok(Self::chunked(lengths, Index::BTree1, address, 0)),
            _ => Err(fields.damaged("is of an unknown class")),
        }
    }

    fn parse_chunked(mut fields: Fields<'_>) -> Result<Self> {
        let (flags, count, width) = (fields.u8()?, fields.size(1)?, fields.size(1)?);
        let lengths = lengths(&mut fields, count, width)?;
        // An index's parameters are skipped, as its own header repeats them.
        let (index, parameters_len) = match fields.u8()? {
            1 if flags & SINGLE_CHUNK_IS_FILTERED == 0 => (Index::Single(None), 0),
            1 => (Index::Single(Some((fields.length()?, fields.number(4)? as u32))), 0),
            2 => (Index::Implicit, 0),
            3 => (Index::FixedArray, 1),
            4 => (Index::ExtensibleArray, 5),
            5 => (Index::BTree2, 6),
            _ => return Err(fields.damaged("has an unknown chunk index")),
        };
        fields.skip(parameters_len)?;
        Ok(Self::chunked(lengths, index, fields.optional_address()?, flags))
    }

    fn compact(mut fields: Fields<'_>, size_width: usize) -> Result<Self> {
        let size = fields.size(size_width)?;
        Ok(Self::Compact(fields.take(size)?.to_vec()))
    }

    fn contiguous(address: Option<u64>, size: Option<u64>) -> Self {
        address.map_or(Self::Unallocated, |address| Self::Contiguous { address, size })
    }

    fn chunked(lengths: Vec<usize>, index: Index, address: Option<u64>, flags: u8) -> Self {
        let has_unfiltered_edges = flags & EDGES_ARE_UNFILTERED != 0;
        address.map_or(Self::Unallocated, |address| {
            Self::Chunked(Chunking { lengths, index, address, has_unfiltered_edges })
        })
    }
}

fn lengths(fields: &mut Fields<'_>, count: usize, width: usize) -> Result<Vec<usize>> {
    (0..count).map(|_| fields.size(width)).collect()
}
