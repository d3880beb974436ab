//! The samples of a track: first those of its table, then those of fragments.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use zt_core::{Context, Error, Result};

use super::fragments::Fragments;
use super::table::{self, Sizes};
use super::track::Mp4Track;
use crate::codec::{Codec, Packets, Track};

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

/// The packets of a sound track, before any trimming, and their durations in its ticks.
#[derive(Debug, Default)]
pub struct SoundPackets {
    pub packets: Packets,
    pub(crate) duration: i64,
    pub(crate) last_duration: Option<i64>,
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

    /// Lists the packets of the track that [`sound`](Self::sound) described.
    pub fn sound_packets(
        &self,
        sound: &Track,
        fragments: Fragments<'_>,
        context: &Context,
    ) -> Result<SoundPackets> {
        let mut list = SoundPackets::default();
        let mut entries = if let Codec::Pcm(pcm, _) = sound.codec {
            self.list_pcm((pcm.width() * sound.channels) as u64, &mut list, fragments, context)?
        } else {
            list.packets.is_regular = true;
            let mut first = None;
            self.samples(fragments, context, |Sample { offset, len, duration, .. }| {
                if let Some(previous) = list.last_duration.replace(duration) {
                    list.packets.is_regular &= previous == *first.get_or_insert(previous);
                }
                list.duration = list.duration.saturating_add(duration);
                list.packets.push(offset, len);
                Ok(())
            })?
        };
        entries.insert(1);
        self.sample_entry(&entries, context)?;
        Ok(list)
    }

    /// PCM has a sample of `row_len` bytes for every instant, so a chunk or a run is one packet.
    fn list_pcm(
        &self,
        row_len: u64,
        list: &mut SoundPackets,
        fragments: Fragments<'_>,
        context: &Context,
    ) -> Result<BTreeSet<u32>> {
        let (mut entries, mut count) = (BTreeSet::new(), 0);
        let mut push = |offset, len: u64, entry| {
            let too_long = |_| Error::unsupported("a chunk of audio is over 4 GiB");
            list.packets.push(offset, len.try_into().map_err(too_long)?);
            entries.insert(entry);
            count += 1;
            self.check_count(count, context)
        };
        table::chunks(&self.stbl, Sizes::read(&self.stbl, context)?.count, context, |chunk| {
            push(chunk.offset, row_len * u64::from(chunk.samples), chunk.entry)
        })?;
        for (count, duration) in self.durations(context)? {
            list.duration = list.duration.saturating_add(i64::from(count) * duration);
        }
        self.runs(fragments, context, |run| {
            list.duration = list.duration.saturating_add_unsigned(run.total_duration()?);
            push(run.offset, run.total_len()?, run.entry())
        })?;
        Ok(entries)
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
