//! From the frames of a full decode to those on axis 0: edits, overlaps, and the caller's choice.

use zt_core::{Context, Error, Result};

use crate::listing::check_packet_count;
use crate::options::{Choice, Spacing};
use crate::track::Timeline;

/// Far below any tick, and far above what rounding does to a sum of seconds.
const SLACK: f64 = 1e-9;

/// One position on axis 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// Its place among the frames of a full decode. Edits may skip, repeat and swap ranks.
    pub(crate) rank: u32,
    pub(crate) seconds: f64,
}

/// The frames that a track presents, from the time of each rank.
pub(super) fn frames(
    mut timed: Vec<(i64, u32)>,
    timeline: &Timeline,
    context: &Context,
) -> Result<Vec<Frame>> {
    if timeline.may_overlap {
        drop_overlaps(&mut timed, context)?;
    }
    let frame = |(time, rank)| Frame { rank, seconds: timeline.seconds(time) };
    if timeline.edits.is_empty() {
        return Ok(timed.into_iter().map(frame).collect());
    }
    timed.sort_unstable();
    let mut shown = Vec::new();
    for edit in &timeline.edits {
        let before = |bound| timed.partition_point(|&(time, _)| time < bound);
        let kept = &timed[before(edit.start)..before(edit.end)];
        check_packet_count(shown.len() + kept.len(), context)?;
        let shift = |time: i64| (time - edit.start).saturating_add(edit.shown_at);
        shown.extend(kept.iter().map(|&(time, rank)| frame((shift(time), rank))));
    }
    Ok(shown)
}

/// Shows each instant once, from the first fragment that has it, as FFmpeg does. The repeats are
/// still decoded, since the frames after them refer to them.
fn drop_overlaps(timed: &mut Vec<(i64, u32)>, context: &Context) -> Result<()> {
    let Some(&(first, _)) = timed.first() else { return Ok(()) };
    let starts_again = timed[1..].iter().any(|&(time, _)| time <= first);
    let (listed, mut latest) = (timed.len(), None);
    timed.retain(|&(time, _)| Some(time) > latest && latest.replace(time) != Some(time));
    match listed - timed.len() {
        0 => {}
        // These are more likely another recording than the same one twice.
        count if starts_again => context.warn(format_args!(
            "the fragments' times start again, and {count} frames are left out; split the file"
        ))?,
        count => context.remark(format_args!("fragments overlap by {count} frames, shown once")),
    }
    Ok(())
}

pub(super) fn choose(
    mut frames: Vec<Frame>,
    choice: &Choice,
    context: &Context,
) -> Result<Vec<Frame>> {
    if let Spacing::Rate(rate) = choice.spacing {
        return at_rate(&frames, rate, choice, context);
    }
    frames.retain(|frame| choice.window.contains(&frame.seconds));
    let Spacing::Count(count) = choice.spacing else { return Ok(frames) };
    check_packet_count(count, context)?;
    let last = frames.len().checked_sub(1).ok_or_else(|| {
        Error::invalid(format!("there is no frame to take {count} of; widen the time window"))
    })?;
    // The arithmetic of NumPy's `linspace` and `round`, so that ties fall the same way.
    let step = last as f64 / (count - 1).max(1) as f64;
    let position = |place: usize| ((place as f64 * step).round_ties_even() as usize).min(last);
    Ok((0..count).map(|place| frames[position(place)]).collect())
}

/// The frame on screen at each multiple of `1 / rate` from the start of the window.
fn at_rate(frames: &[Frame], rate: f64, choice: &Choice, context: &Context) -> Result<Vec<Frame>> {
    let (Some(first), Some(last)) = (frames.first(), frames.last()) else { return Ok(Vec::new()) };
    let start = if choice.window.start.is_finite() { choice.window.start } else { first.seconds };
    // The last frame lasts as long as the one before it.
    let before_last = frames[frames.len().saturating_sub(2)].seconds;
    let end = last.seconds + (last.seconds - before_last).max(2.0 * SLACK);
    let count = ((end.min(choice.window.end) - SLACK - start) * rate).ceil() as usize;
    check_packet_count(count, context)?;
    let mut shown = 0;
    let on_screen = |place: usize| {
        let now = start + place as f64 / rate + SLACK;
        shown += frames[shown + 1..].iter().take_while(|next| next.seconds <= now).count();
        frames[shown]
    };
    Ok((0..count).map(on_screen).collect())
}
