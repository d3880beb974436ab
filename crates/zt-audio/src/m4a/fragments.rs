//! Movie fragments (section 8.8).

use std::collections::HashMap;

use zt_core::{Error, Result};

use super::boxes::{Fields, Mp4Box};
use super::table::{Table, check_description};

/// What holds for a packet whose run does not say.
#[derive(Clone, Copy, Default)]
struct Defaults {
    description: u32,
    duration: u32,
    size: u32,
}

/// A field that is there only if `flags` has `bit`.
fn optional(fields: &mut Fields, flags: u32, bit: u32) -> Result<Option<u32>> {
    (flags & bit != 0).then(|| fields.u32()).transpose()
}

/// Adds the packets that the fragments of `file` have for track `id`.
pub(super) fn read(file: &Mp4Box, mvex: &Mp4Box, id: u32, table: &mut Table<'_>) -> Result<()> {
    let mut defaults = HashMap::new();
    for trex in mvex.all(b"trex") {
        let mut fields = trex?.head()?;
        let track = fields.skip(4).u32()?;
        defaults.insert(
            track,
            Defaults { description: fields.u32()?, duration: fields.u32()?, size: fields.u32()? },
        );
    }
    for moof in file.all(b"moof") {
        table.context.check_interrupt()?;
        let moof = moof?;
        let mut next = moof.offset;
        for traf in moof.all(b"traf") {
            let traf = traf?;
            let mut tfhd = traf.require(b"tfhd")?.head()?;
            let (flags, track) = (tfhd.version_and_flags()?.1, tfhd.u32()?);
            let base = match (flags & 1 != 0, flags & 0x2_0000 != 0) {
                (true, _) => tfhd.u64()?,
                (false, true) => moof.offset,
                (false, false) => next,
            };
            let inherited: Defaults = defaults.get(&track).copied().unwrap_or_default();
            let defaults = Defaults {
                description: optional(&mut tfhd, flags, 0x2)?.unwrap_or(inherited.description),
                duration: optional(&mut tfhd, flags, 0x8)?.unwrap_or(inherited.duration),
                size: optional(&mut tfhd, flags, 0x10)?.unwrap_or(inherited.size),
            };
            next = base;
            for trun in traf.all(b"trun") {
                let fields = trun?.table(table.context)?;
                next =
                    read_run(fields, base, next, defaults, (track == id).then_some(&mut *table))?;
            }
        }
    }
    Ok(())
}

/// Adds the packets of a `trun` box to `table`, if there is one, and returns where they end.
fn read_run(
    mut fields: Fields,
    base: u64,
    mut offset: u64,
    defaults: Defaults,
    mut table: Option<&mut Table<'_>>,
) -> Result<u64> {
    let (flags, count) = (fields.version_and_flags()?.1, fields.u32()?);
    if let Some(relative) = optional(&mut fields, flags, 0x1)? {
        offset = base
            .checked_add_signed(relative.cast_signed().into())
            .ok_or_else(|| Error::damaged("a fragment points outside the file"))?;
    }
    optional(&mut fields, flags, 0x4)?;
    if table.is_none() && flags & 0x200 == 0 {
        return Ok(offset.saturating_add(u64::from(count) * u64::from(defaults.size)));
    }
    for _ in 0..count {
        let duration = optional(&mut fields, flags, 0x100)?.unwrap_or(defaults.duration);
        let size = optional(&mut fields, flags, 0x200)?.unwrap_or(defaults.size);
        fields.skip(4 * (flags & 0xc00).count_ones() as usize);
        if let Some(table) = &mut table {
            check_description(defaults.description)?;
            table.add_packet(offset, size)?;
            table.add_durations(1, duration);
        }
        offset = offset.saturating_add(size.into());
    }
    Ok(offset)
}
