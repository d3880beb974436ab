//! Pixels that lie within a larger frame, so that a crop costs no copy.

use crate::picture::Picture;
use crate::region::Region;

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) frame: &'a [u8],
    /// The number of pixels from one row of `frame` to the next.
    pub(super) stride: usize,
    pub(super) pixel_len: usize,
    pub(super) region: Region,
}

impl<'a> View<'a> {
    pub(super) fn whole(picture: &Picture, frame: &'a [u8]) -> Self {
        let region = Region::whole(picture);
        Self { frame, stride: picture.width, pixel_len: picture.pixel_len(), region }
    }

    pub(super) fn part(self, part: Region) -> Self {
        Self { region: self.region.part(part), ..self }
    }

    pub(super) fn row_len(self) -> usize {
        self.region.width * self.pixel_len
    }

    pub(super) fn len(self) -> usize {
        self.region.height * self.row_len()
    }

    pub(super) fn row(self, y: usize) -> &'a [u8] {
        &self.onward(y)[..self.row_len()]
    }

    /// The frame from the start of row `y` on.
    pub(super) fn onward(self, y: usize) -> &'a [u8] {
        let start = (self.region.top + y) * self.stride + self.region.left;
        &self.frame[start * self.pixel_len..]
    }

    pub(super) fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.region.height).map(move |y| self.row(y))
    }

    /// Copies the pixels into the frame `target`, which is `width` pixels wide, from `corner` on.
    pub(super) fn copy_to(self, target: &mut [u8], width: usize, (top, left): (usize, usize)) {
        let rows = target.chunks_exact_mut(width * self.pixel_len).skip(top);
        for (source, target) in self.rows().zip(rows) {
            target[left * self.pixel_len..][..source.len()].copy_from_slice(source);
        }
    }
}
