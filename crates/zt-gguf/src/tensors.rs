//! The table of tensors.

use zt_core::codec::Layout;
use zt_core::{Archive, Attributes, ByteOrder, DType, Entry, Error, Kind, Result, Source};

use crate::header::{Header, MAGIC};
use crate::{q8_1, types};

/// An empty name, no axes, a type and an offset.
const MIN_INFO_LEN: u64 = 24;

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
    archive: &mut Archive,
) -> Result<()> {
    header.reserve(count, MIN_INFO_LEN, size_of::<Info>())?;
    header.limits.check_entries(count)?;
    let infos = (0..count).map(|_| Info::read(header)).collect::<Result<Vec<_>>>()?;

    let mut offsets: Vec<u64> =
        infos.iter().filter(|info| !info.shape.contains(&0)).map(|info| info.offset).collect();
    offsets.sort_unstable();
    let start = header.position().next_multiple_of(alignment);
    let data = Data { source, start, alignment, order: header.order, offsets };
    // Of a type that is unknown, so is the size: it is taken to fill its room.
    let mut spans = Vec::new();
    for info in &infos {
        let entry = data.entry(info).map_err(|error| error.with_entry(&info.name))?;
        let len = entry.dtype().and_then(|dtype| dtype.byte_len(&info.shape));
        spans.push((info.offset, len.map_or_else(|_| data.room(info), |len| len as u64)));
        archive.push(entry)?;
    }
    data.account_for_the_rest(spans, archive)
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
        let Some(dtype) = self.dtype(info)? else {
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
        // Writers differ in whether they swap the scales inside blocks, so these get no decoder.
        Ok(if keeps_order {
            entry.with_attributes(Attributes::from_iter([("byte_order", "big")]))
        } else {
            zt_quant::with_decoder(entry)
        })
    }

    fn dtype(&self, info: &Info) -> Result<Option<DType>> {
        match types::dtype(info.type_code) {
            Some(types::Q8_1) => {
                let room =
                    self.source.slice(self.start.saturating_add(info.offset), self.room(info));
                let choose = |room| q8_1::choose(&info.shape, &room, self.alignment);
                room.map_or(Ok(types::Q8_1), choose).map(Some)
            }
            other => Ok(other),
        }
    }

    /// Tensors follow each other with only padding between them. `spans` are offsets and lengths.
    fn account_for_the_rest(
        &self,
        mut spans: Vec<(u64, u64)>,
        archive: &mut Archive,
    ) -> Result<()> {
        spans.retain(|(_, len)| *len > 0);
        spans.sort_unstable();
        let (mut reached, mut between) = (0, 0);
        for (offset, len) in spans {
            between += offset.saturating_sub(reached);
            reached = (offset + len).next_multiple_of(self.alignment);
        }
        if between > 0 {
            archive.add_remark(format!("{between} bytes of the data belong to no tensor"));
        }
        let end = self.start + reached;
        if self.source.array(end).is_ok_and(|next| next == MAGIC) {
            return Err(Error::unsupported(
                "this is several GGUF files joined; open the folder of the separate parts instead",
            ));
        }
        if let spare @ 1.. = self.source.size().saturating_sub(end) {
            archive.add_remark(format!("{spare} bytes follow the last tensor and are not read"));
        }
        Ok(())
    }

    /// The bytes from a tensor's offset to that of the next, or to the end of the file.
    fn room(&self, info: &Info) -> u64 {
        let position = self.offsets.partition_point(|&offset| offset < info.offset);
        let end = self.source.size().saturating_sub(self.start);
        self.offsets.get(position + 1).unwrap_or(&end).saturating_sub(info.offset)
    }
}
