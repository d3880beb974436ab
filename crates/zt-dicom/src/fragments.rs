//! Finds the frames of encapsulated pixel data (PS3.5 A.4).

use std::sync::OnceLock;

use zt_core::{Bytes, Context, Error, Result, Source};

use crate::data_set::DataSet;
use crate::syntax::Codec;
use crate::tag::{self, Tag};

const ITEM_HEADER_LEN: u64 = 8;

/// How JPEG, JPEG-LS, a JPEG 2000 codestream and a JP2 file start.
const FRAME_STARTS: [&[u8]; 3] = [b"\xFF\xD8\xFF", b"\xFF\x4F\xFF\x51", b"\0\0\0\x0CjP"];

/// The bytes of one frame.
pub(crate) struct CodedFrame {
    pub(crate) data: Bytes,
    /// Whether the file ends within them.
    pub(crate) is_cut: bool,
}

/// Neighbouring items.
#[derive(Default)]
struct Run {
    /// The position of each, and as much of its length as the file has.
    items: Vec<(u64, u64)>,
    /// Whether the file ends before the run should, and whether it does so within an item.
    is_open: bool,
    is_cut: bool,
}

pub(crate) struct Fragments {
    /// From the item of the basic offset table on.
    items: Source,
    /// Whether a delimiter must end them, as it does unless a writer gave them a length.
    delimited: bool,
    /// Whether a frame may take several items, as only those of the JPEG family do (A.4).
    is_split: bool,
    extended_offsets: Vec<u64>,
    frames: usize,
    /// Where the first item of each frame is, up to a cut; unknown until a frame is read.
    starts: OnceLock<Vec<u64>>,
}

impl Fragments {
    /// As in pydicom, frames that the offset table lists beyond the `stated` number count.
    pub(crate) fn new(data_set: &DataSet, codec: Codec, stated: usize) -> Result<Self> {
        let DataSet { body, pixel_offset, pixel_data, .. } = data_set;
        let table = data_set.bytes(tag::EXTENDED_OFFSET_TABLE).unwrap_or_default();
        let present = body.size() - pixel_offset;
        let mut fragments = Self {
            items: body.slice(*pixel_offset, pixel_data.len.unwrap_or(present).min(present))?,
            delimited: pixel_data.len.is_none_or(|len| len > present),
            is_split: matches!(codec, Codec::Jpeg | Codec::JpegLs | Codec::Jpeg2000),
            extended_offsets: table
                .as_chunks()
                .0
                .iter()
                .map(|&word| u64::from_le_bytes(word))
                .collect(),
            frames: stated,
            starts: OnceLock::new(),
        };
        let table_len = fragments.item(0).ok().flatten().filter(|&len| len < present);
        let basic = table_len.map_or(0, |len| len as usize / size_of::<u32>());
        fragments.frames = stated.max(basic).max(fragments.extended_offsets.len());
        Ok(fragments)
    }

    pub(crate) fn frames(&self) -> usize {
        self.frames
    }

    /// The stated length of the item at `position`; `None` after the last.
    fn item(&self, position: u64) -> Result<Option<u64>> {
        if !self.delimited && position == self.items.size() {
            return Ok(None);
        }
        let [g0, g1, e0, e1, len @ ..] = self.items.array::<8>(position)?;
        let len = u64::from(u32::from_le_bytes(len));
        match Tag::from_le_bytes([e0, e1, g0, g1]) {
            tag::ITEM => Ok(Some(len)),
            tag::SEQUENCE_END => Ok(None),
            _ => Err(Error::damaged("a fragment of the pixel data is missing")),
        }
    }

    /// The items from `start` up to `end`, or else to the last.
    fn walk(&self, start: u64, end: Option<u64>, context: &Context) -> Result<Run> {
        let (mut run, mut position, size) = (Run::default(), start, self.items.size());
        let misplaced = || Error::damaged("the fragments of a frame are not where they should be");
        while end.is_none_or(|end| position < end) {
            if self.delimited && position.saturating_add(ITEM_HEADER_LEN) > size {
                return Ok(Run { is_open: true, ..run });
            }
            let Some(len) = self.item(position)? else { break };
            let present = size - position - ITEM_HEADER_LEN;
            run.items.push((position, len.min(present)));
            context.limits().check_header_bytes(size_of_val(&run.items[..]) as u64)?;
            position += ITEM_HEADER_LEN + len;
            run.is_cut = len > present;
            if run.is_cut && end.is_none_or(|end| position <= end) {
                return Ok(Run { is_open: true, ..run });
            }
        }
        if run.items.is_empty() || end.is_some_and(|end| end != position) {
            return Err(misplaced());
        }
        Ok(run)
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
        let Run { items, is_open, .. } = self.walk(first, None, context)?;
        // A cut leaves any number of items, so that number then says nothing.
        let is_one_each = !self.is_split || (items.len() == self.frames && !is_open);
        let mut starts = Vec::new();
        for &(position, len) in &items {
            let opens_frame = is_one_each || {
                let head = self.items.bytes(position + ITEM_HEADER_LEN, len.min(8))?;
                FRAME_STARTS.iter().any(|start| head.starts_with(start))
            };
            starts.extend(opens_frame.then_some(position));
        }
        if starts.len() > self.frames || (starts.len() < self.frames && !is_open) {
            let (found, stated) = (starts.len(), self.frames);
            return Err(Error::damaged(format!(
                "{stated} frames are stated, but {found} were found"
            )));
        }
        Ok(starts)
    }

    fn starts(&self, context: &Context) -> Result<&[u64]> {
        if let Some(starts) = self.starts.get() {
            return Ok(starts);
        }
        // Found under no lock, which a child that is forked meanwhile would wait on for ever.
        let starts = self.find_starts(context)?;
        Ok(self.starts.get_or_init(|| starts))
    }

    /// How many frames start before the file ends.
    pub(crate) fn frames_begun(&self, context: &Context) -> Result<usize> {
        Ok(self.starts(context)?.partition_point(|&start| start < self.items.size()))
    }

    /// `index` is that of the only frame, or of one that is [begun](Self::frames_begun).
    pub(crate) fn read(&self, index: usize, context: &Context) -> Result<CodedFrame> {
        let starts = self.starts(context)?;
        let Run { items, is_open, is_cut } =
            self.walk(starts[index], starts.get(index + 1).copied(), context)?;
        // Whether that has cost values is for the codec to find.
        if is_open {
            context.remark("the pixel data stops before its delimiter");
        }
        if let [(position, len)] = items[..] {
            return Ok(CodedFrame {
                data: self.items.bytes(position + ITEM_HEADER_LEN, len)?,
                is_cut,
            });
        }
        let mut frame = context.allocate(items.iter().map(|&(_, len)| len as usize).sum())?;
        let mut filled = 0;
        for (position, len) in items {
            self.items.read_at(position + ITEM_HEADER_LEN, &mut frame[filled..][..len as usize])?;
            filled += len as usize;
        }
        Ok(CodedFrame { data: frame.into(), is_cut })
    }
}
