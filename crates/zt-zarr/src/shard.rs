//! A shard: many chunks under one key, with an index of where each lies.

use zt_chunks::{Codecs, Grid};
use zt_core::{ByteOrder, Context, Error, Result, Source};

use crate::filter::Filter;

/// An offset and a length.
const RECORD_LEN: usize = 16;

pub(crate) struct Sharding {
    /// The chunks within one shard.
    pub(crate) grid: Grid,
    pub(crate) is_index_first: bool,
    pub(crate) index_order: ByteOrder,
    /// Filters of a fixed [overhead](Filter::overhead), in the order of writing.
    pub(crate) index_filters: Vec<Filter>,
}

pub(crate) struct Shard {
    source: Source,
    index: Vec<u8>,
    order: ByteOrder,
}

impl Sharding {
    pub(crate) fn open(&self, source: Source, key: &str, context: &Context) -> Result<Shard> {
        let overhead: usize = self.index_filters.iter().filter_map(|it| it.overhead()).sum();
        let len =
            self.grid.chunk_count().saturating_mul(RECORD_LEN).saturating_add(overhead) as u64;
        context.limits().check_header_bytes(len)?;
        let cut = || Error::damaged(format!("the shard {key:?} is shorter than its index"));
        let rest = source.size().checked_sub(len).ok_or_else(cut)?;
        let mut index = source.bytes(if self.is_index_first { 0 } else { rest }, len)?.to_vec();
        for filter in self.index_filters.iter().rev() {
            let mut output = vec![0; index.len()];
            let len = filter.undo(&index, &mut output, &mut Codecs::default());
            output.truncate(len.map_err(|fault| fault.about(format!("the index of {key:?}")))?);
            index = output;
        }
        Ok(Shard { source, index, order: self.index_order })
    }
}

impl Shard {
    /// The bytes of a chunk, by its number within the shard.
    pub(crate) fn chunk(&self, number: usize, key: &str) -> Result<Option<Source>> {
        let words = self.index.as_chunks().0;
        let read =
            if self.order == ByteOrder::Big { u64::from_be_bytes } else { u64::from_le_bytes };
        match (read(words[2 * number]), read(words[2 * number + 1])) {
            (u64::MAX, u64::MAX) => Ok(None),
            (offset, len) => self.source.slice(offset, len).map(Some).map_err(|_| {
                Error::damaged(format!("a chunk of the shard {key:?} reaches past its end"))
            }),
        }
    }
}
