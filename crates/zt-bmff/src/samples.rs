//! The samples of a track: first those of its table, then those of fragments.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use zt_core::{Context, Error, Result};

use super::fragments::Fragments;
use super::table::{self, Sizes};
use super::track::Mp4Track;

/// One coded frame or packet.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub offset: u64,
    pub len: u32,
    /// The presentation time in the track's ticks, before edits.
    pub time: i64,
    pub duration: i64,
    pub is_key: bool,
}

impl Mp4Track {
    /// Visits the samples in decoding order, and returns the sample entries that they refer to.
    pub fn samples(
        &self,
        fragments: Fragments<'_>,
        context: &Context,
        mut visit: impl FnMut(Sample) -> Result<()>,
    ) -> Result<BTreeSet<u32>> {
        let sizes = Sizes::read(&self.stbl, context)?;
        self.check_count(sizes.count.into(), context)?;
        let keys = table::keys(&self.stbl, sizes.count, context)?;
        let delays = self.stbl.find(b"ctts")?.map(|ctts| table::times(&ctts, context));
        let expand = |(count, value): (u32, i64)| repeat_n(value, count as usize);
        let mut delays = delays.transpose()?.unwrap_or_default().into_iter().flat_map(expand);
        let mut durations = self.durations(context)?.into_iter().flat_map(expand);

        let mut entries = BTreeSet::new();
        let (mut count, mut clock, mut duration) = (0, 0_i64, 0);
        table::chunks(&self.stbl, sizes.count, context, |chunk| {
            entries.insert(chunk.entry);
            let mut offset = chunk.offset;
            for _ in 0..chunk.samples {
                // Some writers leave out the last durations.
                duration = durations.next().unwrap_or(duration);
                let len = sizes.get(count)?;
                let time = clock.saturating_add(delays.next().unwrap_or(0));
                visit(Sample { offset, len, time, duration, is_key: keys[count] })?;
                offset = offset.saturating_add(len.into());
                clock = clock.saturating_add(duration);
                count += 1;
            }
            Ok(())
        })?;
        self.runs(fragments, context, |mut run| {
            count = count.saturating_add(run.count as usize);
            self.check_count(count as u64, context)?;
            entries.insert(run.entry());
            clock = run.time.unwrap_or(clock);
            for _ in 0..run.count {
                let sample = run.next_sample(clock)?;
                clock = clock.saturating_add(sample.duration);
                visit(sample)?;
            }
            Ok(())
        })?;
        Ok(entries)
    }

    /// PCM has a sample of `row_len` bytes for every instant, so a chunk or a run is one packet.
    /// Visits the offset and length of each, and returns their sample entries and duration.
    pub fn pcm_chunks(
        &self,
        row_len: u64,
        fragments: Fragments<'_>,
        context: &Context,
        mut visit: impl FnMut(u64, u32),
    ) -> Result<(BTreeSet<u32>, i64)> {
        let (mut entries, mut count, mut total) = (BTreeSet::new(), 0, 0_i64);
        let mut push = |offset, len: u64, entry| {
            let too_long = |_| Error::unsupported("a chunk of audio is over 4 GiB");
            visit(offset, len.try_into().map_err(too_long)?);
            entries.insert(entry);
            count += 1;
            self.check_count(count, context)
        };
        table::chunks(&self.stbl, Sizes::read(&self.stbl, context)?.count, context, |chunk| {
            push(chunk.offset, row_len * u64::from(chunk.samples), chunk.entry)
        })?;
        for (count, duration) in self.durations(context)? {
            total = total.saturating_add(i64::from(count) * duration);
        }
        self.runs(fragments, context, |run| {
            total = total.saturating_add_unsigned(run.total_duration()?);
            push(run.offset, run.total_len()?, run.entry())
        })?;
        Ok((entries, total))
    }

    fn durations(&self, context: &Context) -> Result<Vec<(u32, i64)>> {
        table::times(&self.stbl.require(b"stts")?, context)
    }

    /// A table can claim any count in a few bytes, but each sample takes a byte of the file, and
    /// at least 16 of an index.
    fn check_count(&self, count: u64, context: &Context) -> Result<()> {
        if count > self.file.body.size() {
            return Err(Error::damaged(format!("{count} samples cannot fit the file")));
        }
        context.limits().check_header_bytes(count.saturating_mul(16))
    }
}
