//! The sample tables (sections 8.6.1 and 8.7), which say where packets lie and how long they last.

use zt_core::{Context, Error, Result};

use super::boxes::{Fields, Mp4Box};
use crate::codec::{Packets, Time};

/// Gathers the packets of a track, first from its tables and then from fragments.
pub(super) struct Table<'a> {
    pub(super) context: &'a Context,
    packets: Packets,
    count: u64,
    /// How many more bytes the file can hold.
    room: u64,
    duration: u64,
    /// The duration of the first packet and of the latest, and whether any other differs.
    first: Option<u32>,
    latest: Option<u32>,
    is_irregular: bool,
}

impl<'a> Table<'a> {
    pub(super) fn new(file_size: u64, context: &'a Context) -> Self {
        let packets = Packets::new();
        Self {
            context,
            packets,
            count: 0,
            room: file_size,
            duration: 0,
            first: None,
            latest: None,
            is_irregular: false,
        }
    }

    pub(super) fn add_packet(&mut self, offset: u64, len: u32) -> Result<()> {
        self.room = self.room.checked_sub(len.max(1).into()).ok_or_else(|| {
            Error::damaged(format!(
                "cut short: the file holds no more than {} of its packets",
                self.count
            ))
        })?;
        self.count += 1;
        self.packets.push(offset, len);
        self.context.limits().check_header_bytes(self.count * 16)
    }

    /// Notes that the next `count` packets last `duration` each.
    pub(super) fn add_durations(&mut self, count: u32, duration: u32) {
        if count > 0 {
            let first = *self.first.get_or_insert(duration);
            self.is_irregular |= self.latest.is_some_and(|latest| latest != first)
                || (count > 1 && duration != first);
            self.latest = Some(duration);
            self.duration = self.duration.saturating_add(u64::from(count) * u64::from(duration));
        }
    }

    pub(super) fn duration(&self) -> u64 {
        self.duration
    }

    /// Reads the tables. With `row_len` the track is PCM, whose chunks become one packet each.
    pub(super) fn read(&mut self, stbl: &Mp4Box, row_len: Option<u64>) -> Result<()> {
        let mut times = stbl.require(b"stts")?.table(self.context)?;
        for _ in 0..times.skip(4).u32()? {
            self.add_durations(times.u32()?, times.u32()?);
        }
        let mut sizes = Sizes::read(stbl, self.context)?;
        let (offsets, is_long) = chunk_offsets(stbl)?;
        let mut offsets = offsets.table(self.context)?;
        let mut runs = stbl.require(b"stsc")?.table(self.context)?;
        let (mut runs_left, mut per_chunk) = (runs.skip(4).u32()?, 0);
        for chunk in 1..=offsets.skip(4).u32()? {
            while runs_left > 0
                && runs.rest().first_chunk().is_none_or(|first| u32::from_be_bytes(*first) <= chunk)
            {
                per_chunk = runs.skip(4).u32()?;
                check_description(runs.u32()?)?;
                runs_left -= 1;
            }
            let (mut offset, count) = (offsets.number(is_long)?, per_chunk.min(sizes.left));
            sizes.left -= count;
            if let Some(row_len) = row_len {
                let len = u32::try_from(row_len * u64::from(count));
                self.add_packet(
                    offset,
                    len.map_err(|_| Error::unsupported("a chunk is over 4 GiB"))?,
                )?;
                continue;
            }
            for _ in 0..count {
                let len = sizes.next()?;
                self.add_packet(offset, len)?;
                offset = offset.saturating_add(len.into());
            }
        }
        match sizes.left {
            0 => Ok(()),
            left => Err(Error::damaged(format!("{left} packets lie in no chunk"))),
        }
    }

    pub(super) fn finish(mut self, timescale: u64) -> Packets {
        self.packets.is_regular = !self.is_irregular;
        // Some muxers put 0 for a duration that they do not know.
        let last = self.latest.filter(|&duration| duration > 0);
        self.packets.last_duration = last.map(|duration| Time::new(duration.into(), timescale));
        self.packets
    }
}

pub(super) fn check_description(index: u32) -> Result<()> {
    if index > 1 {
        return Err(Error::unsupported(
            "a track that changes its sample description is not supported",
        ));
    }
    Ok(())
}

/// The box of chunk offsets, and whether they have 64 bits.
fn chunk_offsets(stbl: &Mp4Box) -> Result<(Mp4Box, bool)> {
    match stbl.find(b"co64")? {
        Some(co64) => Ok((co64, true)),
        None => Ok((stbl.require(b"stco")?, false)),
    }
}

/// Where the first packet lies, unless the tables are empty.
pub(super) fn first_offset(stbl: &Mp4Box) -> Result<Option<u64>> {
    let (offsets, is_long) = chunk_offsets(stbl)?;
    let mut fields = offsets.head()?;
    (fields.skip(4).u32()? > 0).then(|| fields.number(is_long)).transpose()
}

struct Sizes {
    fields: Fields,
    /// The size of every packet, or 0 if they are listed.
    constant: u32,
    bits: u8,
    left: u32,
}

impl Sizes {
    fn read(stbl: &Mp4Box, context: &Context) -> Result<Self> {
        let compact = stbl.find(b"stz2")?;
        let is_compact = compact.is_some();
        let mut fields = compact.map_or_else(|| stbl.require(b"stsz"), Ok)?.table(context)?;
        let (word, left) = (fields.skip(4).u32()?, fields.u32()?);
        let (constant, bits) = if is_compact { (0, word as u8) } else { (word, 32) };
        Ok(Self { fields, constant, bits, left })
    }

    fn next(&mut self) -> Result<u32> {
        match self.bits {
            _ if self.constant > 0 => Ok(self.constant),
            8 => self.fields.u8().map(u32::from),
            16 => self.fields.u16().map(u32::from),
            32 => self.fields.u32(),
            bits => {
                Err(Error::unsupported(format!("packet sizes of {bits} bits are not supported")))
            }
        }
    }
}
