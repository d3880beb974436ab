//! Finds where a track's timestamps leave out time.

use zt_core::Context;

use super::time::Time;
use crate::timeline::Gap;

/// Recorders stamp packets by a clock other than the sound's, so a lateness under this many
/// milliseconds is no gap. One packet of the usual codecs takes longer.
const TOLERANCE_MS: u64 = 15;

/// A gap delays all the packets after it, jitter only a few: so many must be late in a row.
const LATE_PACKETS: usize = 16;

/// A packet's position by the decoder's count, and its time in ticks.
pub(super) struct Stamp {
    pub(super) position: u64,
    pub(super) ticks: i64,
}

/// The silence that puts each packet at its time. `slack` is the codec's own, in samples.
pub(super) fn find(
    stamps: &[Stamp],
    tick: Time,
    rate: u32,
    slack: u64,
    context: &Context,
) -> Vec<Gap> {
    let Some(first) = stamps.first() else { return Vec::new() };
    let late_by = |stamp: &Stamp| {
        let time = i128::from(tick.times(stamp.ticks.abs_diff(first.ticks), rate));
        let time = if stamp.ticks < first.ticks { -time } else { time };
        time - i128::from(stamp.position - first.position)
    };
    let lateness: Vec<i128> = stamps.iter().map(late_by).collect();
    let rounding = i128::from(tick.samples(rate)) + 1;
    let tolerance =
        i128::from(u64::from(rate) * TOLERANCE_MS / 1000 + slack).max(rounding.saturating_mul(2));

    let falling_behind = lateness.windows(2).filter(|pair| pair[1] - pair[0] > rounding).count();
    if falling_behind >= LATE_PACKETS && falling_behind * 10 > lateness.len() * 9 {
        context.remark("the audio's timestamps do not keep to its sample rate, and are ignored");
        return Vec::new();
    }
    let (mut gaps, mut silence, mut overlaps) = (Vec::new(), 0, false);
    for (number, stamp) in stamps.iter().enumerate() {
        let following = &lateness[number..lateness.len().min(number + LATE_PACKETS)];
        let len = following.iter().min().map_or(0, |least| least - silence);
        if len > tolerance {
            gaps.push(Gap { before: stamp.position, len: u64::try_from(len).unwrap_or(u64::MAX) });
            silence += len;
        }
        overlaps |= silence - lateness[number] > tolerance + i128::from(rate / 10);
    }
    if overlaps {
        context.remark(
            "the audio's timestamps overlap; every sample is kept, so later ones sound late",
        );
    }
    gaps
}
