//! The part of a frame that is wanted, and how much of it a decoder has delivered.

use std::ops::Range;

use super::header::Frame;

/// A rectangle of the picture at a half, a quarter or an eighth of its size, or at full size.
#[derive(Clone, Debug)]
pub(super) struct View {
    pub(super) reduction: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl View {
    pub(super) fn whole(frame: &Frame) -> Self {
        Self { reduction: 1, rows: 0..frame.height, columns: 0..frame.width }
    }
}

/// What a decoder that met damage leaves behind. Rows count from the top of the view.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// The rows that are as in the undamaged file.
    pub(super) exact_rows: usize,
    /// Those, and the rows among which the damage lies: codes go on making sense for a while
    /// after it.
    pub(super) written_rows: usize,
    /// The scans that ended as they should, in a frame that has several.
    pub(super) finished_scans: usize,
}
