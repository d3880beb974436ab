//! The table of tensors.

use zt_core::codec::Layout;
use zt_core::{Attributes, ByteOrder, DType, Entry, Error, Kind, Result, Source};

use crate::header::Header;
use crate::types;

/// An empty name, no axes, a type and an offset.
const SMALLEST_INFO: u64 = 24;

struct Info {
    name: String,
    shape: Vec<usize>,
    type_code: u32,
    /// From the start of the data.
    offset: u64,
}

/// What follows the header.
struct Data<'a> {
    source: &'a Source,
    start: u64,
    alignment: u64,
    order: ByteOrder,
    /// The offsets of the tensors that have elements, ascending.
    offsets: Vec<u64>,
}

pub(crate) fn read(
    header: &mut Header<'_>,
    count: u64,
    alignment: u64,
    source: &Source,
) -> Result<Vec<Entry>> {
    header.reserve(count, SMALLEST_INFO, size_of::<Info>())?;
    header.limits.check_entries(count)?;
    let infos = (0..count).map(|_| Info::read(header)).collect::<Result<Vec<_>>>()?;

    let mut offsets: Vec<u64> =
        infos.iter().filter(|info| !info.shape.contains(&0)).map(|info| info.offset).collect();
    offsets.sort_unstable();
    let start = header.position().next_multiple_of(alignment);
    let data = Data { source, start, alignment, order: header.order, offsets };
    infos
        .iter()
        .map(|info| data.entry(info).map_err(|error| error.with_entry(&info.name)))
        .collect()
}

impl Info {
    fn read(header: &mut Header<'_>) -> Result<Self> {
        let (name, rank) = (header.name()?, header.u32()?);
        header.reserve(rank.into(), 8, size_of::<usize>())?;
        let lengths = (0..rank).map(|_| Ok(usize::try_from(header.u64()?).unwrap_or(usize::MAX)));
        let mut shape = lengths.collect::<Result<Vec<_>>>()?;
        shape.reverse();
        Ok(Self { name, shape, type_code: header.u32()?, offset: header.u64()? })
    }
}

impl Data<'_> {
    fn entry(&self, info: &Info) -> Result<Entry> {
        if !info.offset.is_multiple_of(self.alignment) {
            return Err(Error::damaged(format!(
                "offset {} is not a multiple of the alignment, {}",
                info.offset, self.alignment
            )));
        }
        let Some(dtype) = self.dtype(info) else {
            let reason = format!("ggml type {} is withdrawn or unknown", info.type_code);
            return Ok(Entry::unreadable(&info.name, Error::unsupported(reason)));
        };
        if !info.shape.last().unwrap_or(&1).is_multiple_of(dtype.block_len()) {
            return Err(Error::damaged(format!(
                "the rows of shape {:?} do not fill whole blocks of {dtype}",
                info.shape
            )));
        }
        let bytes = match dtype.byte_len(&info.shape)? as u64 {
            0 => self.source.slice(0, 0)?,
            len => self.source.slice(self.start.saturating_add(info.offset), len)?,
        };
        if bytes.size() > self.room(info) {
            return Err(Error::damaged("its bytes overlap those of another tensor"));
        }
        let keeps_order = self.order == ByteOrder::Big && dtype.kind() == Kind::Block;
        let layout = Layout::new(bytes).byte_order(self.order);
        let entry = Entry::raw(&info.name, dtype, &info.shape, layout)?;
        Ok(if keeps_order {
            entry.with_attributes(Attributes::from_iter([("byte_order", "big")]))
        } else {
            entry
        })
    }

    /// Only the room that a `q8_1` tensor was given tells which of its two layouts it has.
    fn dtype(&self, info: &Info) -> Option<DType> {
        let padded = |dtype: DType| {
            let len = dtype.byte_len(&info.shape).ok()? as u64;
            len.checked_next_multiple_of(self.alignment)
        };
        let dtype = types::dtype(info.type_code)?;
        let is_wide = dtype == types::Q8_1 && {
            let room = self.room(info).checked_next_multiple_of(self.alignment);
            room != padded(types::Q8_1) && room == padded(types::WIDE_Q8_1)
        };
        Some(if is_wide { types::WIDE_Q8_1 } else { dtype })
    }

    /// The bytes from a tensor's offset to that of the next, or to the end of the file.
    fn room(&self, info: &Info) -> u64 {
        let position = self.offsets.partition_point(|&offset| offset < info.offset);
        let end = self.source.size().saturating_sub(self.start);
        self.offsets.get(position + 1).unwrap_or(&end).saturating_sub(info.offset)
    }
}
