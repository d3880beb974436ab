//! The sample tables of a track (ISO 14496-12, sections 8.6 and 8.7).

use zt_core::{Error, Result};

use super::boxes::{Boxes, FullBox};
use crate::fields::Fields;
use crate::track::Packet;

/// A track's samples in decoding order.
#[derive(Default)]
pub(super) struct Samples {
    pub(super) packets: Vec<Packet>,
    /// The decoding time that follows the last sample.
    pub(super) end: i64,
    /// The sum of their durations.
    pub(super) duration: i64,
    /// The sample entries that they refer to, counted from 1.
    pub(super) descriptions: Vec<u32>,
}

/// Checks a count before that many samples are listed. A table can claim any number in a few bytes,
/// but each sample takes a byte of the file.
pub(super) type CheckCount<'a> = &'a dyn Fn(usize) -> Result<()>;

/// Samples that lie one after another.
pub(super) struct Chunk {
    pub(super) offset: u64,
    pub(super) samples: u32,
    description: u32,
}

impl Samples {
    pub(super) fn parse(tables: &Boxes<'_>, check_count: CheckCount<'_>) -> Result<Self> {
        let sizes = sizes(tables, check_count)?;
        let mut samples = Self::default();
        samples.packets.reserve_exact(sizes.len());
        let mut sizes = sizes.into_iter();
        let syncs = tables.find(b"stss");
        for chunk in chunks(tables)? {
            samples.note_description(chunk.description);
            let mut offset = chunk.offset;
            for len in sizes.by_ref().take(chunk.samples as usize) {
                samples.packets.push(Packet { offset, len, time: 0, is_key: syncs.is_none() });
                offset = offset.saturating_add(len.into());
            }
        }
        if sizes.next().is_some() {
            return Err(Error::damaged("some samples are in no chunk"));
        }
        // QuickTime lists the keyframes of open GOPs apart, in `stps`.
        for table in syncs.into_iter().chain(tables.find(b"stps")) {
            for mut row in FullBox::parse(table)?.table(4)? {
                if let Some(packet) = samples.packets.get_mut(row.u32()?.wrapping_sub(1) as usize) {
                    packet.is_key = true;
                }
            }
        }
        samples.set_times(tables)?;
        Ok(samples)
    }

    pub(super) fn note_description(&mut self, description: u32) {
        if self.descriptions.last() != Some(&description) {
            self.descriptions.push(description);
        }
    }

    /// Moves the decoding time past one sample.
    pub(super) fn advance(&mut self, duration: i64) {
        self.end = self.end.saturating_add(duration);
        self.duration = self.duration.saturating_add(duration);
    }

    fn set_times(&mut self, tables: &Boxes<'_>) -> Result<()> {
        let mut durations = runs(tables.require(b"stts")?)?;
        let mut offsets = tables.find(b"ctts").map(runs).transpose()?.into_iter().flatten();
        let mut duration = 0;
        for sample in 0..self.packets.len() {
            self.packets[sample].time = self.end.saturating_add(offsets.next().unwrap_or(0).into());
            // Some writers leave out the last durations, and some write negative ones.
            duration = durations.next().unwrap_or(duration);
            self.advance(duration.into());
        }
        Ok(())
    }
}

/// Expands a table of counts and values.
fn runs(body: &[u8]) -> Result<impl Iterator<Item = i32>> {
    let runs = FullBox::parse(body)?.table(8)?.map(|mut row| Ok((row.u32()?, row.i32()?)));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().flat_map(|(count, value)| std::iter::repeat_n(value, count as usize)))
}

fn sizes(tables: &Boxes<'_>, check_count: CheckCount<'_>) -> Result<Vec<u32>> {
    let compact = tables.find(b"stz2");
    let mut fields = FullBox::parse(compact.map_or_else(|| tables.require(b"stsz"), Ok)?)?.fields;
    let (common, count) = (fields.u32()?, fields.u32()?);
    check_count(count as usize)?;
    match compact.map(|_| common & 0xff) {
        None if common != 0 => Ok(vec![common; count as usize]),
        None => fields.rows(count, 4)?.map(|mut row| row.u32()).collect(),
        Some(16) => fields.rows(count, 2)?.map(|mut row| row.u16().map(u32::from)).collect(),
        Some(8) => Ok(fields.take(count as usize)?.iter().map(|&size| size.into()).collect()),
        Some(4) => {
            let pairs = fields.take(count.div_ceil(2) as usize)?;
            let sizes = pairs.iter().flat_map(|pair| [pair >> 4, pair & 15]);
            Ok(sizes.take(count as usize).map(u32::from).collect())
        }
        Some(bits) => Err(Error::damaged(format!("sample sizes cannot have {bits} bits"))),
    }
}

pub(super) fn chunks(tables: &Boxes<'_>) -> Result<Vec<Chunk>> {
    let (offsets, width) = match tables.find(b"co64") {
        Some(offsets) => (offsets, 8),
        None => (tables.require(b"stco")?, 4),
    };
    let run = |mut row: Fields<'_>| Ok((row.u32()?, row.u32()?, row.u32()?));
    let runs = FullBox::parse(tables.require(b"stsc")?)?.table(12)?.map(run);
    let mut runs = runs.collect::<Result<Vec<_>>>()?.into_iter().peekable();
    let (mut samples, mut description) = (0, 1);
    let chunk = |(mut row, number): (Fields<'_>, u32)| {
        while let Some(run) = runs.next_if(|run| run.0 <= number) {
            (_, samples, description) = run;
        }
        Ok(Chunk { offset: row.uint(width)?, samples, description })
    };
    FullBox::parse(offsets)?.table(width)?.zip(1..).map(chunk).collect()
}
