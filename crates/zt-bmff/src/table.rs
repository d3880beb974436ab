//! The boxes of a sample table (sections 8.6 and 8.7).

use std::ops::Range;

use zt_core::codec::Fields;
use zt_core::{Bytes, Context, Error, Result};

use crate::boxes::Mp4Box;
use crate::full_box::FullBox;
use crate::track::Mp4Track;

/// An `stsz` or `stz2` box.
pub(super) struct Sizes {
    pub(super) count: u32,
    /// The size of every sample, or 0 if they are listed.
    pub(super) common: u32,
    bits: u8,
    bytes: Bytes,
}

impl Sizes {
    pub(super) fn read(stbl: &Mp4Box, context: &Context) -> Result<Self> {
        let table = Self::find(stbl)?;
        Self::parse(&table, table.bytes(context)?)
    }

    /// The size of the first sample, or 0 if there is none. The rest of the box is not read.
    pub(super) fn first(stbl: &Mp4Box) -> Result<u32> {
        let table = Self::find(stbl)?;
        let sizes = Self::parse(&table, table.head()?)?;
        if sizes.count == 0 { Ok(0) } else { sizes.get(0) }
    }

    fn find(stbl: &Mp4Box) -> Result<Mp4Box> {
        stbl.find(b"stz2")?.map_or_else(|| stbl.require(b"stsz"), Ok)
    }

    fn parse(table: &Mp4Box, bytes: Bytes) -> Result<Self> {
        let mut fields = Fields(&bytes);
        let (word, count) = (fields.skip(4)?.u32()?, fields.u32()?);
        let (common, bits) = if &table.kind == b"stz2" { (0, word as u8) } else { (word, 32) };
        Ok(Self { count, common, bits, bytes })
    }

    pub(super) fn total(&self, samples: Range<usize>) -> Result<u64> {
        match self.common {
            0 => samples.map(|sample| self.get(sample).map(u64::from)).sum(),
            common => Ok(samples.len() as u64 * u64::from(common)),
        }
    }

    pub(super) fn get(&self, sample: usize) -> Result<u32> {
        let mut rows = Fields(&self.bytes[12..]);
        match self.bits {
            _ if self.common > 0 => Ok(self.common),
            4 => Ok(u32::from(rows.skip(sample / 2)?.u8()?) >> (4 - sample % 2 * 4) & 15),
            8 => rows.skip(sample)?.u8().map(u32::from),
            16 => rows.skip(sample * 2)?.u16().map(u32::from),
            32 => rows.skip(sample * 4)?.u32(),
            bits => Err(Error::damaged(format!("sample sizes cannot have {bits} bits"))),
        }
    }
}

/// Samples that lie one after another.
pub(super) struct Chunk {
    pub(super) offset: u64,
    pub(super) samples: u32,
    /// Their sample entry, counted from 1.
    pub(super) entry: u32,
}

/// Visits the chunks that hold the table's samples, of which there are `left`.
pub(super) fn chunks(
    stbl: &Mp4Box,
    mut left: u32,
    context: &Context,
    mut visit: impl FnMut(Chunk) -> Result<()>,
) -> Result<()> {
    let (offsets, width) = chunk_offsets(stbl)?;
    let (offsets, runs) = (offsets.bytes(context)?, stbl.require(b"stsc")?.bytes(context)?);
    let mut runs = Fields(&runs).table(12)?.peekable();
    let (mut per_chunk, mut entry) = (0, 1);
    for (mut row, number) in Fields(&offsets).table(width)?.zip(1..) {
        while let Some(mut run) = runs.next_if(|&(mut run)| run.u32().is_ok_and(|at| at <= number))
        {
            (per_chunk, entry) = (run.skip(4)?.u32()?, run.u32()?);
        }
        let samples = per_chunk.min(left);
        left -= samples;
        visit(Chunk { offset: row.uint(width)?, samples, entry })?;
    }
    if left > 0 {
        return Err(Error::damaged(format!("{left} samples lie in no chunk")));
    }
    Ok(())
}

/// The box of chunk offsets, and their width.
fn chunk_offsets(stbl: &Mp4Box) -> Result<(Mp4Box, usize)> {
    match stbl.find(b"co64")? {
        Some(co64) => Ok((co64, 8)),
        None => Ok((stbl.require(b"stco")?, 4)),
    }
}

impl Mp4Track {
    /// Where the first sample lies, unless the table is empty.
    ///
    /// # Errors
    /// If the box of chunk offsets is missing or ends early.
    pub fn first_offset(&self) -> Result<Option<u64>> {
        let (offsets, width) = chunk_offsets(&self.stbl)?;
        let mut fields = Fields(&offsets.head()?);
        (fields.skip(4)?.u32()? > 0).then(|| fields.uint(width)).transpose()
    }
}

/// The counts and values of an `stts` or `ctts` box. Some writers put negative values in both.
pub(super) fn times(table: &Mp4Box, context: &Context) -> Result<Vec<(u32, i64)>> {
    let bytes = table.bytes(context)?;
    Fields(&bytes).table(8)?.map(|mut row| Ok((row.u32()?, row.i32()?.into()))).collect()
}

/// Whether each of `count` samples is a keyframe. QuickTime lists those of open GOPs in `stps`.
pub(super) fn keys(stbl: &Mp4Box, count: u32, context: &Context) -> Result<Vec<bool>> {
    let syncs = stbl.find(b"stss")?;
    let mut keys = vec![syncs.is_none(); count as usize];
    for table in syncs.into_iter().chain(stbl.find(b"stps")?) {
        for mut row in Fields(&table.bytes(context)?).table(4)? {
            if let Some(is_key) = keys.get_mut(row.u32()?.wrapping_sub(1) as usize) {
                *is_key = true;
            }
        }
    }
    Ok(keys)
}
