//! How a frame is divided into MCUs and blocks (A.1.1, A.2).

use super::header::Frame;

/// Where one component lies in a strip: the blocks of one row of MCUs.
#[derive(Clone, Copy)]
pub(super) struct Area {
    /// The sampling factors.
    pub(super) across: usize,
    pub(super) down: usize,
    /// The first of its `down` rows of blocks, and the blocks in each.
    pub(super) start: usize,
    pub(super) stride: usize,
    /// How many blocks cover the picture. Interleaved scans add more, to fill their MCUs.
    pub(super) columns: usize,
    pub(super) rows: usize,
}

pub(super) struct Layout {
    pub(super) areas: Vec<Area>,
    /// The largest sampling factors.
    pub(super) across: usize,
    pub(super) down: usize,
    pub(super) mcus_in_strip: usize,
    pub(super) blocks_in_strip: usize,
    pub(super) strips: usize,
}

impl Layout {
    pub(super) fn new(frame: &Frame) -> Self {
        let across = frame.components.iter().fold(1, |most, c| c.across.max(most));
        let down = frame.components.iter().fold(1, |most, c| c.down.max(most));
        let mcus_in_strip = frame.width.div_ceil(8 * across);
        let mut areas = Vec::new();
        let mut blocks_in_strip = 0;
        for component in &frame.components {
            let stride = mcus_in_strip * component.across;
            areas.push(Area {
                across: component.across,
                down: component.down,
                start: blocks_in_strip,
                stride,
                columns: (frame.width * component.across).div_ceil(8 * across),
                rows: (frame.height * component.down).div_ceil(8 * down),
            });
            blocks_in_strip += stride * component.down;
        }
        let strips = frame.height.div_ceil(8 * down);
        Self { areas, across, down, mcus_in_strip, blocks_in_strip, strips }
    }

    /// Every how many strips a restart interval of so many MCUs starts with a strip, if any does.
    pub(super) fn restart_period(&self, interval: usize) -> Option<usize> {
        (1..self.strips)
            .take(interval)
            .find(|strips| (strips * self.mcus_in_strip).is_multiple_of(interval))
    }
}
