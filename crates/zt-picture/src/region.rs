//! Rectangles of pixels.

use std::ops::Range;

use crate::picture::Picture;

/// A rectangle of pixels, counted from the top left corner of a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The first row.
    pub top: usize,
    /// The first column.
    pub left: usize,
    /// The number of rows.
    pub height: usize,
    /// The number of columns.
    pub width: usize,
}

impl Region {
    /// The region of these rows and columns.
    pub fn new(rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { top: rows.start, left: columns.start, height: rows.len(), width: columns.len() }
    }

    /// All of `picture`.
    pub fn whole(picture: &Picture) -> Self {
        Self::new(0..picture.height, 0..picture.width)
    }

    /// Its rows.
    pub fn rows(self) -> Range<usize> {
        self.top..self.top.saturating_add(self.height)
    }

    /// Its columns.
    pub fn columns(self) -> Range<usize> {
        self.left..self.left.saturating_add(self.width)
    }

    /// Whether no pixel of `other` lies outside it.
    pub fn contains(self, other: Self) -> bool {
        covers(&self.rows(), &other.rows()) && covers(&self.columns(), &other.columns())
    }

    /// `part`, which is counted from this region's corner, counted as this region is.
    pub(crate) fn part(self, part: Self) -> Self {
        Self { top: self.top + part.top, left: self.left + part.left, ..part }
    }

    /// This region, counted from the corner of `outer`.
    pub(crate) fn within(self, outer: Self) -> Self {
        Self { top: self.top - outer.top, left: self.left - outer.left, ..self }
    }

    /// The pixels that cover it in a picture that is `factor` times smaller.
    pub(crate) fn reduced(self, factor: usize) -> Self {
        let reduce = |span: Range<usize>| span.start / factor..span.end.div_ceil(factor);
        Self::new(reduce(self.rows()), reduce(self.columns()))
    }

    pub(crate) fn transposed_if(self, transposes: bool) -> Self {
        if transposes { Self::new(self.columns(), self.rows()) } else { self }
    }
}

pub(crate) fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
