//! Movie fragments (ISO 14496-12, section 8.8).

use zt_core::{Bytes, Error, Result};

use super::boxes::{Boxes, FullBox};
use super::samples::{CheckCount, Samples};
use crate::track::Packet;

const NOT_SYNC: u32 = 0x1_0000;
const BASE_IS_MOOF: u32 = 0x2_0000;

/// The body of a `moof` box, and where the box starts.
pub(super) struct Fragment {
    pub(super) offset: u64,
    pub(super) body: Bytes,
}

#[derive(Clone, Copy)]
struct Defaults {
    description: u32,
    duration: u32,
    size: u32,
    flags: u32,
}

impl Defaults {
    fn of_track(extends: &Boxes<'_>, track: u32) -> Result<Self> {
        for body in extends.all(b"trex") {
            let mut fields = FullBox::parse(body)?.fields;
            if fields.u32()? == track {
                let (description, duration) = (fields.u32()?, fields.u32()?);
                return Ok(Self {
                    description,
                    duration,
                    size: fields.u32()?,
                    flags: fields.u32()?,
                });
            }
        }
        Err(Error::damaged(format!("a fragment belongs to track {track}, which has no `trex` box")))
    }

    fn overridden(self, header: &mut FullBox<'_>) -> Result<Self> {
        Ok(Self {
            description: header.optional(0x2)?.unwrap_or(self.description),
            duration: header.optional(0x8)?.unwrap_or(self.duration),
            size: header.optional(0x10)?.unwrap_or(self.size),
            flags: header.optional(0x20)?.unwrap_or(self.flags),
        })
    }
}

/// Consecutive samples of one track, from a `trun` box.
pub(super) struct Run<'a> {
    /// The decoding time of the first sample, if it does not follow from the samples before.
    pub(super) time: Option<i64>,
    pub(super) offset: u64,
    /// The bytes of all its samples.
    pub(super) len: u64,
    count: u32,
    first_flags: Option<u32>,
    defaults: Defaults,
    rows: FullBox<'a>,
}

impl<'a> Run<'a> {
    /// The samples lie at an offset from `base` if the box gives one, else at `next`.
    fn parse(body: &'a [u8], defaults: Defaults, base: u64, next: u64) -> Result<Self> {
        let mut rows = FullBox::parse(body)?;
        let count = rows.fields.u32()?;
        let offset = match rows.optional(0x1)? {
            Some(delta) => base.saturating_add_signed(delta.cast_signed().into()),
            None => next,
        };
        let first_flags = rows.optional(0x4)?;
        let mut len = u64::from(count) * u64::from(defaults.size);
        if rows.flags & 0x200 != 0 {
            let row_len = 4 * (rows.flags & 0xf00).count_ones() as usize;
            let before = if rows.flags & 0x100 != 0 { 4 } else { 0 };
            let sizes = { rows.fields }.rows(count, row_len)?;
            len = sizes.map(|mut row| row.skip(before)?.uint(4)).sum::<Result<u64>>()?;
        }
        Ok(Self { time: None, offset, len, count, first_flags, defaults, rows })
    }

    pub(super) fn append_to(
        mut self,
        samples: &mut Samples,
        check_count: CheckCount<'_>,
    ) -> Result<()> {
        check_count(samples.packets.len().saturating_add(self.count as usize))?;
        samples.note_description(self.defaults.description);
        samples.end = self.time.unwrap_or(samples.end);
        for _ in 0..self.count {
            let duration = self.rows.optional(0x100)?.unwrap_or(self.defaults.duration);
            let len = self.rows.optional(0x200)?.unwrap_or(self.defaults.size);
            let flags = self.rows.optional(0x400)?.or(self.first_flags.take());
            let delay = self.rows.optional(0x800)?.unwrap_or(0).cast_signed();
            samples.packets.push(Packet {
                offset: self.offset,
                len,
                time: samples.end.saturating_add(delay.into()),
                is_key: flags.unwrap_or(self.defaults.flags) & NOT_SYNC == 0,
            });
            samples.advance(duration.into());
            self.offset = self.offset.saturating_add(len.into());
        }
        Ok(())
    }
}

impl Fragment {
    /// The runs of `track`. Those of other tracks are walked too, as each may start where the one
    /// before ends.
    pub(super) fn runs(&self, extends: &Boxes<'_>, track: u32) -> Result<Vec<Run<'_>>> {
        let mut runs = Vec::new();
        let mut next = self.offset;
        for body in Boxes::parse(&self.body)?.all(b"traf") {
            let boxes = Boxes::parse(body)?;
            let mut header = FullBox::parse(boxes.require(b"tfhd")?)?;
            let owner = header.fields.u32()?;
            if header.flags & 0x1 != 0 {
                next = header.fields.uint(8)?;
            } else if header.flags & BASE_IS_MOOF != 0 {
                next = self.offset;
            }
            let base = next;
            let defaults = Defaults::of_track(extends, owner)?.overridden(&mut header)?;
            let start = boxes.find(b"tfdt").map(FullBox::parse).transpose()?;
            let mut time = start.map(|mut start| start.fields.uint(start.time_len)).transpose()?;
            for body in boxes.all(b"trun") {
                let run = Run::parse(body, defaults, base, next)?;
                next = run.offset.saturating_add(run.len);
                if owner == track {
                    runs.push(Run { time: time.take().map(u64::cast_signed), ..run });
                }
            }
        }
        Ok(runs)
    }
}

/// How many bytes a `sidx` box says follow it (section 8.16.3).
pub(super) fn indexed_len(body: &[u8]) -> Result<u64> {
    let FullBox { time_len, mut fields, .. } = FullBox::parse(body)?;
    let gap = fields.skip(8 + time_len)?.uint(time_len)?;
    let count = fields.skip(2)?.u16()?;
    let mut references = fields.rows(count.into(), 12)?;
    references.try_fold(gap, |len, mut row| Ok(len.saturating_add(row.uint(4)? & 0x7fff_ffff)))
}
