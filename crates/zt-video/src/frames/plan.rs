//! Groups the wanted frames by the keyframe that they are decoded from.

use zt_core::{Context, Result};

use crate::cursor::{Run, Target};
use crate::index::Index;

/// `wanted` holds a rank for each slot of the output that is to be filled.
pub(super) fn plan(
    index: &Index,
    mut wanted: Vec<(u32, usize)>,
    context: &Context,
) -> Result<Vec<Run>> {
    wanted.sort_unstable();
    let mut runs: Vec<Run> = Vec::new();
    for repeats in wanted.chunk_by(|a, b| a.0 == b.0) {
        context.check_interrupt()?;
        let rank = repeats[0].0;
        let (packet, keyframe) = index.locate(rank)?;
        let target =
            Target { rank, packet, slots: repeats.iter().map(|&(_, slot)| slot).collect() };
        match runs.last_mut() {
            Some(run) if run.keyframe == keyframe => run.targets.push(target),
            _ => runs.push(Run { keyframe, targets: vec![target], is_continued: true }),
        }
    }
    // The last run may go on in the next call. The others go on only into an open group that they
    // have entered already, and only if no other thread could take that group.
    for next in 1..runs.len() {
        let overlaps = runs[next].keyframe <= runs[next - 1].last_packet();
        runs[next - 1].is_continued = overlaps && context.threads() == 1;
    }
    Ok(runs)
}
