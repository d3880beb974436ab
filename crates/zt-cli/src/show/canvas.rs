//! An RGB picture to draw on.

use zt::{Result, Tensor};

pub(super) type Rgb = [u8; 3];

pub(super) const BACKGROUND: Rgb = [32, 32, 36];

const GAP: usize = 4;

pub(super) struct Canvas {
    height: usize,
    width: usize,
    pixels: Vec<Rgb>,
}

/// The columns of the squarest grid.
pub(super) fn columns(tiles: usize) -> usize {
    tiles.saturating_sub(1).isqrt() + 1
}

impl Canvas {
    pub(super) fn from_fn(
        height: usize,
        width: usize,
        pixel: impl Fn(usize, usize) -> Rgb,
    ) -> Self {
        Self {
            height,
            width,
            pixels: (0..height * width).map(|at| pixel(at / width, at % width)).collect(),
        }
    }

    /// Lays tiles out row by row, each in the middle of its cell.
    pub(super) fn sheet(tiles: &[Self]) -> Self {
        let columns = columns(tiles.len());
        let cell = |side: fn(&Self) -> usize| tiles.iter().map(side).max().unwrap_or(0) + GAP;
        let (height, width) = (cell(|tile| tile.height), cell(|tile| tile.width));
        let mut sheet = Self::from_fn(
            tiles.len().div_ceil(columns) * height - GAP,
            columns * width - GAP,
            |_, _| BACKGROUND,
        );
        for (index, tile) in tiles.iter().enumerate() {
            let top = index / columns * height + (height - GAP - tile.height) / 2;
            let left = index % columns * width + (width - GAP - tile.width) / 2;
            for (y, row) in tile.pixels.chunks_exact(tile.width).enumerate() {
                sheet.pixels[(top + y) * sheet.width + left..][..tile.width].copy_from_slice(row);
            }
        }
        sheet
    }

    pub(super) fn into_tensor(self) -> Result<Tensor> {
        Tensor::from_vec(&[self.height, self.width, 3], self.pixels.into_flattened())
    }
}
