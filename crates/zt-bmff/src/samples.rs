//! The samples of a track: first those of its table, then those of fragments.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use zt_core::{Context, Error, Result};

use super::boxes::Mp4Box;
use super::fragments::Fragments;
use super::table::{self, Sizes};
use super::track::{Mp4Track, Sample};

/// More than any packet of sound takes.
const MAX_FIRST_LEN: u64 = 64 << 10;

impl Mp4Track {
    /// Visits the samples in decoding order, and returns the sample entries that they refer to.
    ///
    /// # Errors
    /// If a table or fragment is damaged or over the limit on headers, or `visit` fails.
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

    /// As [`samples`](Self::samples), for sound in blocks of `block_len` bytes that each hold
    /// `block_samples` instants. PCM may list every instant as a sample, so neighbours of one
    /// duration are visited as one.
    ///
    /// # Errors
    /// As [`samples`](Self::samples).
    pub fn chunks_of_blocks(
        &self,
        block_len: u64,
        block_samples: u64,
        fragments: Fragments<'_>,
        context: &Context,
        mut visit: impl FnMut(Sample) -> Result<()>,
    ) -> Result<BTreeSet<u32>> {
        let (sizes, durations) = (Sizes::read(&self.stbl, context)?, self.durations(context)?);
        // QuickTime counts instants, and gives each a size of 1 or of whatever else comes to mind.
        // Other writers list packets of many instants with their true sizes.
        let counts_instants = (1..block_len).contains(&sizes.common.into())
            || (sizes.common > 0 && durations.iter().all(|&(_, duration)| duration == 1));
        let (mut entries, mut count) = (BTreeSet::new(), 0);
        let mut push = |offset, len: u64, time, duration, entry| {
            let too_long = |_| Error::unsupported("a chunk of audio is over 4 GiB");
            let len = len.try_into().map_err(too_long)?;
            entries.insert(entry);
            count += 1;
            self.check_count(count, context)?;
            visit(Sample { offset, len, time, duration, is_key: true })
        };
        let mut durations = durations.into_iter().filter(|&(count, _)| count > 0);
        let (mut sample, mut clock, mut alike, mut each) = (0, 0_i64, 0, 0);
        table::chunks(&self.stbl, sizes.count, context, |chunk| {
            let (mut offset, mut left) = (chunk.offset, chunk.samples);
            while left > 0 {
                if alike == 0 {
                    (alike, each) = durations.next().unwrap_or((u32::MAX, each));
                }
                let taken = left.min(alike);
                let len = if counts_instants {
                    u64::from(taken).div_ceil(block_samples).saturating_mul(block_len)
                } else {
                    sizes.total(sample..sample + taken as usize)?
                };
                let duration = i64::from(taken) * each;
                push(offset, len, clock, duration, chunk.entry)?;
                (offset, clock) = (offset.saturating_add(len), clock.saturating_add(duration));
                (sample, left, alike) = (sample + taken as usize, left - taken, alike - taken);
            }
            Ok(())
        })?;
        self.runs(fragments, context, |run| {
            let duration = i64::try_from(run.total_duration()?).unwrap_or(i64::MAX);
            let time = run.time.unwrap_or(clock);
            clock = time.saturating_add(duration);
            push(run.offset, run.total_len()?, time, duration, run.entry())
        })?;
        Ok(entries)
    }

    /// The first sample, as far as it is there and up to 64 KiB; empty if there is none.
    ///
    /// # Errors
    /// If the table or fragment that lists it is damaged.
    pub fn first_sample(&self, fragments: Fragments<'_>, context: &Context) -> Result<Vec<u8>> {
        let mut first = match self.first_offset()? {
            Some(offset) => Some((offset, Sizes::first(&self.stbl)?)),
            None => None,
        };
        let moofs: &mut dyn Iterator<Item = Mp4Box> = match fragments {
            Fragments::Listed(moofs) => &mut moofs.iter().cloned(),
            Fragments::InFile => &mut self.file.all(b"moof").map_while(Result::ok),
        };
        while first.is_none()
            && let Some(moof) = moofs.next()
        {
            self.runs(Fragments::Listed(&[moof]), context, |mut run| {
                if first.is_none() && run.count > 0 {
                    first = Some(run.next_sample(0).map(|sample| (sample.offset, sample.len))?);
                }
                Ok(())
            })?;
        }
        let (file, (offset, len)) = (&self.file.body, first.unwrap_or_default());
        match u64::from(len).min(MAX_FIRST_LEN).min(file.size().saturating_sub(offset)) {
            0 => Ok(Vec::new()),
            len => Ok(file.bytes(offset, len)?.to_vec()),
        }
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
