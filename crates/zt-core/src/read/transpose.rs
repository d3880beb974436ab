//! Transposing a plane whose columns are contiguous into one whose rows are.

/// The side of a tile, in elements. Each line that is read or written fills a cache line or more
/// at once, so strides that are powers of two, which all fall in one set of the cache, cost little.
const TILE: usize = 32;

type Kernel = fn(&Plane, &[u8], &mut [u8]);

pub(super) struct Plane {
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// The bytes between two columns of the input.
    pub(super) column_stride: usize,
    /// The bytes between two rows of the output.
    pub(super) row_stride: usize,
}

impl Plane {
    /// The function that transposes elements of `size` bytes, if there is one.
    pub(super) fn kernel(size: usize) -> Option<Kernel> {
        match size {
            1 => Some(Self::transpose::<1>),
            2 => Some(Self::transpose::<2>),
            4 => Some(Self::transpose::<4>),
            8 => Some(Self::transpose::<8>),
            _ => None,
        }
    }

    /// `input` and `output` start at the plane's first element.
    fn transpose<const N: usize>(&self, input: &[u8], output: &mut [u8]) {
        let mut tile = [[[0; N]; TILE]; TILE];
        for left in (0..self.columns).step_by(TILE) {
            let width = TILE.min(self.columns - left);
            for top in (0..self.rows).step_by(TILE) {
                let height = TILE.min(self.rows - top);
                for (column, line) in tile[..width].iter_mut().enumerate() {
                    let start = (left + column) * self.column_stride + top * N;
                    line.as_flattened_mut()[..height * N]
                        .copy_from_slice(&input[start..][..height * N]);
                }
                for row in 0..height {
                    let start = (top + row) * self.row_stride + left * N;
                    let slots = output[start..][..width * N].as_chunks_mut().0;
                    slots.iter_mut().zip(&tile).for_each(|(slot, line)| *slot = line[row]);
                }
            }
        }
    }
}
