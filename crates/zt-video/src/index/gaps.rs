//! Holds the places of the frames that a damaged stretch took, so that later positions stay true.

use std::ops::Range;

use zt_core::{Context, Error, Result};

use crate::listing::{Gap, Listing, Packet, check_packet_count};

/// More packets than reordering moves a frame by.
const REACH: usize = 16;

/// The ticks around the break before packet `position`.
fn span(packets: &[Packet], position: usize) -> Range<i64> {
    let (before, after) = packets.split_at(position);
    let start = before.iter().rev().take(REACH).map(|packet| packet.time).min();
    let end = after.iter().take(REACH).map(|packet| packet.time).max();
    start.unwrap_or(i64::MIN)..end.map_or(i64::MAX, |end| end.saturating_add(1))
}

/// The times near the break before packet `position` at which the frame rate wants a frame and
/// there is none.
pub(crate) fn missing_times(
    packets: &[Packet],
    position: usize,
    context: &Context,
) -> Result<Vec<i64>> {
    let near = position.saturating_sub(2 * REACH)..packets.len().min(position + 2 * REACH);
    let mut times: Vec<i64> = packets[near].iter().map(|packet| packet.time).collect();
    times.sort_unstable();
    times.dedup();
    let mut steps: Vec<u64> = times.windows(2).map(|pair| pair[1].abs_diff(pair[0])).collect();
    steps.sort_unstable();
    let Some(&median) = steps.get(steps.len().saturating_sub(1) / 2) else { return Ok(Vec::new()) };
    // Times are rounded to ticks, so the mean of the usual steps is better than any one of them.
    steps.retain(|step| step.abs_diff(median) <= 1);
    let step = steps.iter().map(|&step| step as f64).sum::<f64>() / steps.len() as f64;
    let (span, mut missing) = (span(packets, position), Vec::new());
    for pair in times.windows(2).filter(|pair| pair.iter().all(|time| span.contains(time))) {
        let len = pair[1].abs_diff(pair[0]) as f64;
        // Film that is pulled down alternates steps of one and of one and a half.
        let parts = (len / step + 0.4) as usize;
        check_packet_count(
            packets.len().saturating_add(missing.len()).saturating_add(parts),
            context,
        )?;
        let time = |part| pair[0].saturating_add((len * part as f64 / parts as f64).round() as i64);
        missing.extend((1..parts).map(time));
    }
    Ok(missing)
}

/// Puts a lost packet in each gap for every frame that it seems to have held. Returns the ticks
/// that each gap bears on, and its error.
pub(crate) fn fill_gaps(
    listing: &mut Listing,
    context: &Context,
) -> Result<Vec<(Range<i64>, Error)>> {
    let listed = std::mem::take(&mut listing.packets);
    let (mut spans, mut copied) = (Vec::new(), 0);
    let mut taken = std::collections::HashSet::new();
    for Gap { position, error } in std::mem::take(&mut listing.gaps) {
        let mut times = missing_times(&listed, position, context)?;
        // Gaps that lie close together see the same holes.
        times.retain(|&time| taken.insert(time));
        check_packet_count(listed.len() + taken.len(), context)?;
        // Frames from before the break are exact up to the first that is missing.
        let later = listed[position..].iter().take(REACH).map(|packet| packet.time);
        let span = span(&listed, position);
        let start = times.iter().copied().chain(later).min().filter(|_| position > 0);
        spans.push((start.unwrap_or(span.start)..span.end, error));

        listing.packets.extend(&listed[copied.min(position)..position]);
        copied = copied.max(position);
        let lost = |time| Packet { is_lost: true, ..Packet::new(0, 0, time, false) };
        listing.packets.extend(times.iter().copied().map(lost));
        // At an uneven rate a loss may not show in the times, yet the next frame may refer to it.
        if let Some(next) = listed.get(position).filter(|next| times.is_empty() && !next.is_key)
            && copied == position
        {
            listing.packets.push(lost(next.time));
            copied += 1;
        }
    }
    listing.packets.extend(&listed[copied..]);
    Ok(spans)
}
