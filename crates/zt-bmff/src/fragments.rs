//! Movie fragments (section 8.8).

use std::collections::HashMap;

use zt_core::codec::Fields;
use zt_core::{Context, Error, Result};

use crate::boxes::Mp4Box;
use crate::full_box::FullBox;
use crate::outline::Outline;
use crate::track::{Mp4Track, Sample, track_id};

const BASE_IS_MOOF: u32 = 0x2_0000;
const NOT_SYNC: u32 = 0x1_0000;

/// The columns that a `trun` box may have.
const DURATION: u32 = 0x100;
const SIZE: u32 = 0x200;
const FLAGS: u32 = 0x400;
const DELAY: u32 = 0x800;

/// Where the `moof` boxes of a file come from.
#[derive(Clone, Copy, Debug)]
pub enum Fragments<'a> {
    /// They have been found already.
    Listed(&'a [Mp4Box]),
    /// The file is walked for them, if its header says that it is fragmented. A recording that
    /// was cut off gives those before the cut, with a warning.
    InFile,
}

/// What holds for a sample whose run does not say.
#[derive(Clone, Copy)]
struct Defaults {
    entry: u32,
    duration: u32,
    size: u32,
    flags: u32,
}

impl Defaults {
    fn by_track(mvex: &Mp4Box) -> Result<HashMap<u32, Self>> {
        let read = |trex: Result<Mp4Box>| {
            let mut fields = Fields(&trex?.head()?);
            let (track, entry, duration) = (fields.skip(4)?.u32()?, fields.u32()?, fields.u32()?);
            Ok((track, Self { entry, duration, size: fields.u32()?, flags: fields.u32()? }))
        };
        mvex.all(b"trex").map(read).collect()
    }

    fn overridden(self, tfhd: &mut Fields<'_>, flags: u32) -> Result<Self> {
        Ok(Self {
            entry: tfhd.optional(flags, 0x2)?.unwrap_or(self.entry),
            duration: tfhd.optional(flags, 0x8)?.unwrap_or(self.duration),
            size: tfhd.optional(flags, 0x10)?.unwrap_or(self.size),
            flags: tfhd.optional(flags, 0x20)?.unwrap_or(self.flags),
        })
    }
}

/// Consecutive samples of one track, from a `trun` box.
pub(super) struct Run<'a> {
    /// The decoding time of the first sample, if it does not follow from the samples before.
    pub(super) time: Option<i64>,
    pub(super) offset: u64,
    pub(super) count: u32,
    first_flags: Option<u32>,
    defaults: Defaults,
    columns: u32,
    rows: Fields<'a>,
}

impl<'a> Run<'a> {
    /// The samples lie at an offset from `base` if the box gives one, else at `next`.
    fn parse(mut rows: Fields<'a>, defaults: Defaults, base: u64, next: u64) -> Result<Self> {
        let (flags, count) = (rows.flags()?, rows.u32()?);
        let offset = match rows.optional(flags, 0x1)? {
            Some(delta) => base
                .checked_add_signed(delta.cast_signed().into())
                .ok_or_else(|| Error::damaged("a fragment points outside the file"))?,
            None => next,
        };
        let first_flags = rows.optional(flags, 0x4)?;
        let columns = flags & (DURATION | SIZE | FLAGS | DELAY);
        Ok(Self { time: None, offset, count, first_flags, defaults, columns, rows })
    }

    pub(super) fn entry(&self) -> u32 {
        self.defaults.entry
    }

    pub(super) fn total_len(&self) -> Result<u64> {
        self.sum(SIZE, self.defaults.size)
    }

    pub(super) fn total_duration(&self) -> Result<u64> {
        self.sum(DURATION, self.defaults.duration)
    }

    fn sum(&self, column: u32, default: u32) -> Result<u64> {
        if self.columns & column == 0 {
            return Ok(u64::from(self.count) * u64::from(default));
        }
        let width = |columns: u32| 4 * columns.count_ones() as usize;
        let before = width(self.columns & (column - 1));
        let rows = { self.rows }.rows(self.count, width(self.columns))?;
        rows.map(|mut row| row.skip(before)?.uint(4)).sum()
    }

    /// Takes the next sample, which is decoded at `time`.
    pub(super) fn next_sample(&mut self, time: i64) -> Result<Sample> {
        let mut field = |column| self.rows.optional(self.columns, column);
        let duration = field(DURATION)?.unwrap_or(self.defaults.duration).into();
        let len = field(SIZE)?.unwrap_or(self.defaults.size);
        let flags = field(FLAGS)?.or(self.first_flags.take()).unwrap_or(self.defaults.flags);
        let time = time.saturating_add(field(DELAY)?.unwrap_or(0).cast_signed().into());
        let offset = self.offset;
        self.offset = offset.saturating_add(len.into());
        Ok(Sample { offset, len, time, duration, is_key: flags & NOT_SYNC == 0 })
    }
}

impl Mp4Track {
    /// The decoding time of the first sample, which only a fragment can put later than 0.
    ///
    /// # Errors
    /// If a fragment is damaged.
    pub fn first_time(&self, moofs: &[Mp4Box], context: &Context) -> Result<i64> {
        let mut first = self.first_offset()?.map(|_| 0);
        let mut moofs = moofs.chunks(1);
        while let (None, Some(moof)) = (first, moofs.next()) {
            self.runs(Fragments::Listed(moof), context, |run| {
                first.get_or_insert(run.time.unwrap_or(0));
                Ok(())
            })?;
        }
        Ok(first.unwrap_or(0))
    }

    /// Visits the track's runs. Those of other tracks are walked too, as each may start where the
    /// one before ends.
    pub(super) fn runs(
        &self,
        fragments: Fragments<'_>,
        context: &Context,
        mut visit: impl FnMut(Run<'_>) -> Result<()>,
    ) -> Result<()> {
        let moofs: &mut dyn Iterator<Item = Result<Mp4Box>> = match fragments {
            Fragments::Listed([]) => return Ok(()),
            Fragments::Listed(moofs) => &mut moofs.iter().cloned().map(Ok),
            Fragments::InFile if self.moov.find(b"mvex")?.is_none() => return Ok(()),
            Fragments::InFile => match Outline::read(&self.file, context)? {
                Outline { cut: Some((error, _)), lacks_listed_fragments: true, .. } => {
                    return Err(error);
                }
                outline => {
                    if let Some((error, true)) = &outline.cut {
                        context.warn(error.message())?;
                    }
                    &mut outline.fragments.into_iter().map(Ok)
                }
            },
        };
        let id = track_id(&self.trak)?;
        let inherited = Defaults::by_track(&self.moov.require(b"mvex")?)?;
        for moof in moofs {
            context.check_interrupt()?;
            let moof = moof?.load(context)?;
            let mut next = moof.offset;
            for traf in moof.all(b"traf") {
                let traf = traf?;
                let mut tfhd = Fields(&traf.require(b"tfhd")?.head()?);
                let (flags, owner) = (tfhd.flags()?, tfhd.u32()?);
                if flags & 0x1 != 0 {
                    next = tfhd.uint(8)?;
                } else if flags & BASE_IS_MOOF != 0 {
                    next = moof.offset;
                }
                let defaults = inherited.get(&owner).ok_or_else(|| {
                    Error::damaged(format!("track {owner} has fragments but no `trex` box"))
                })?;
                let (base, defaults) = (next, defaults.overridden(&mut tfhd, flags)?);
                let mut time = decoding_time(&traf)?;
                for trun in traf.all(b"trun") {
                    let bytes = trun?.bytes(context)?;
                    let run = Run::parse(Fields(&bytes), defaults, base, next)?;
                    next = run.offset.saturating_add(run.total_len()?);
                    if owner == id {
                        visit(Run { time: time.take(), ..run })?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn decoding_time(traf: &Mp4Box) -> Result<Option<i64>> {
    let Some(tfdt) = traf.find(b"tfdt")? else { return Ok(None) };
    let mut fields = Fields(&tfdt.head()?);
    let time_len = fields.time_len()?;
    Ok(Some(fields.uint(time_len)?.cast_signed()))
}
