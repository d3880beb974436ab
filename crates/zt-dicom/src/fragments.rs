//! Finds the frames of encapsulated pixel data (PS3.5 A.4).

use std::sync::{Mutex, PoisonError};

use zt_core::{Bytes, Context, Error, Result, Source};

use crate::data_set::DataSet;
use crate::tag::{self, Tag};

const ITEM_HEADER_LEN: u64 = 8;

/// How JPEG, JPEG-LS, a JPEG 2000 codestream and a JP2 file start.
const FRAME_STARTS: [&[u8]; 3] = [b"\xFF\xD8\xFF", b"\xFF\x4F\xFF\x51", b"\0\0\0\x0CjP"];

pub(crate) struct Fragments {
    /// From the item of the basic offset table on.
    items: Source,
    /// Whether a delimiter must end them, as it does unless a writer gave them a length.
    delimited: bool,
    extended_offsets: Vec<u64>,
    frames: usize,
    /// Where the first item of each frame is; empty until a frame is read.
    starts: Mutex<Vec<u64>>,
}

impl Fragments {
    /// As in pydicom, frames that the offset table lists beyond the `stated` number count.
    pub(crate) fn new(data_set: &DataSet, stated: usize) -> Result<Self> {
        let DataSet { body, pixel_offset, pixel_data, .. } = data_set;
        let table = data_set.bytes(tag::EXTENDED_OFFSET_TABLE).unwrap_or_default();
        let mut fragments = Self {
            items: body
                .slice(*pixel_offset, pixel_data.len.unwrap_or(body.size() - pixel_offset))?,
            delimited: pixel_data.len.is_none(),
            extended_offsets: table
                .as_chunks()
                .0
                .iter()
                .map(|&word| u64::from_le_bytes(word))
                .collect(),
            frames: stated,
            starts: Mutex::default(),
        };
        let basic =
            fragments.item(0).ok().flatten().map_or(0, |len| len as usize / size_of::<u32>());
        fragments.frames = stated.max(basic).max(fragments.extended_offsets.len());
        Ok(fragments)
    }

    pub(crate) fn frames(&self) -> usize {
        self.frames
    }

    /// The length of the item at `position`, which is all there; `None` after the last.
    fn item(&self, position: u64) -> Result<Option<u64>> {
        if !self.delimited && position == self.items.size() {
            return Ok(None);
        }
        let [g0, g1, e0, e1, len @ ..] = self.items.array::<8>(position)?;
        let len = u64::from(u32::from_le_bytes(len));
        match Tag::from_le_bytes([e0, e1, g0, g1]) {
            tag::ITEM => self.items.slice(position + ITEM_HEADER_LEN, len).map(|_| Some(len)),
            tag::SEQUENCE_END => Ok(None),
            _ => Err(Error::damaged("a fragment of the pixel data is missing")),
        }
    }

    /// The position and length of each item from `start` up to `end`, or else to the last.
    fn walk(&self, start: u64, end: Option<u64>, context: &Context) -> Result<Vec<(u64, u64)>> {
        let mut items = Vec::new();
        let mut position = start;
        while end.is_none_or(|end| position < end)
            && let Some(len) = self.item(position)?
        {
            items.push((position, len));
            context.limits().check_header_bytes(size_of_val(&items[..]) as u64)?;
            position += ITEM_HEADER_LEN + len;
        }
        if items.is_empty() || end.is_some_and(|end| end != position) {
            return Err(Error::damaged("the fragments of a frame are not where they should be"));
        }
        Ok(items)
    }

    fn find_starts(&self, context: &Context) -> Result<Vec<u64>> {
        let table_len = self.item(0)?.ok_or_else(|| Error::damaged("the pixel data is empty"))?;
        context.limits().check_header_bytes(table_len)?;
        let first = ITEM_HEADER_LEN + table_len;
        let table = self.items.bytes(ITEM_HEADER_LEN, table_len)?;
        let basic: Vec<u64> =
            table.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect();
        for offsets in [&self.extended_offsets, &basic] {
            if offsets.len() == self.frames && offsets[0] == 0 && offsets.is_sorted_by(|a, b| a < b)
            {
                return Ok(offsets.iter().map(|offset| offset.saturating_add(first)).collect());
            }
        }
        if self.frames == 1 {
            return Ok(vec![first]);
        }
        let items = self.walk(first, None, context)?;
        let mut starts = Vec::new();
        for &(position, len) in &items {
            let opens_frame = items.len() == self.frames || {
                let head = self.items.bytes(position + ITEM_HEADER_LEN, len.min(8))?;
                FRAME_STARTS.iter().any(|start| head.starts_with(start))
            };
            starts.extend(opens_frame.then_some(position));
        }
        if starts.len() != self.frames {
            let (found, stated) = (starts.len(), self.frames);
            return Err(Error::damaged(format!(
                "{stated} frames are stated, but {found} were found"
            )));
        }
        Ok(starts)
    }

    /// The coded bytes of one frame.
    pub(crate) fn read(&self, index: usize, context: &Context) -> Result<Bytes> {
        let (start, end) = {
            let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
            if starts.is_empty() {
                *starts = self.find_starts(context)?;
            }
            (starts[index], starts.get(index + 1).copied())
        };
        let items = self.walk(start, end, context)?;
        if let [(position, len)] = items[..] {
            return self.items.bytes(position + ITEM_HEADER_LEN, len);
        }
        let mut frame = context.allocate(items.iter().map(|&(_, len)| len as usize).sum())?;
        let mut filled = 0;
        for (position, len) in items {
            self.items.read_at(position + ITEM_HEADER_LEN, &mut frame[filled..][..len as usize])?;
            filled += len as usize;
        }
        Ok(frame.into())
    }
}
