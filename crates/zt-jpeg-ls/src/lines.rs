//! Walking a scan line by line (T.87 A.2.1 and annex B).

use multiversion::multiversion;

use crate::model::Model;

/// The latest two lines of the components that are coded together, sample by sample, with one
/// more pixel at each end.
pub(crate) struct Lines {
    components: usize,
    above: Vec<i32>,
    current: Vec<i32>,
    run_index: usize,
}

impl Lines {
    pub(crate) fn new(width: usize, components: usize) -> Self {
        let line = vec![0; (width + 2) * components];
        Self { components, above: line.clone(), current: line, run_index: 0 }
    }

    /// Decodes the next line. `None` for an impossible code.
    pub(crate) fn advance(&mut self, model: &mut Model<'_>) -> Option<&[i32]> {
        std::mem::swap(&mut self.above, &mut self.current);
        let step = self.components;
        let end = self.current.len() - step;
        self.above.copy_within(end - step..end, end);
        self.current[..step].copy_from_slice(&self.above[step..2 * step]);
        match step {
            1 => decode_grey(self, model),
            2 => self.decode::<2>(model),
            3 => self.decode::<3>(model),
            _ => self.decode::<4>(model),
        }?;
        Some(&self.current[step..end])
    }

    #[inline(always)]
    fn decode<const N: usize>(&mut self, model: &mut Model<'_>) -> Option<()> {
        let (above, _) = self.above.as_chunks::<N>();
        let (current, _) = self.current.as_chunks_mut::<N>();
        let end = current.len() - 1;
        let mut x = 1;
        while x < end {
            let (left, corner) = (current[x - 1], above[x - 1]);
            let contexts: [i32; N] = std::array::from_fn(|c| {
                model.parameters.context(left[c], corner[c], above[x][c], above[x + 1][c])
            });
            if contexts != [0; N] {
                for c in 0..N {
                    current[x][c] = model.regular(contexts[c], left[c], corner[c], above[x][c])?;
                }
            } else {
                let length = model.run(end - x, &mut self.run_index)?;
                current[x..x + length].fill(left);
                x += length;
                if x == end {
                    break;
                }
                for c in 0..N {
                    current[x][c] =
                        model.interruption(left[c], above[x][c], N == 1, self.run_index)?;
                }
                self.run_index = self.run_index.saturating_sub(1);
            }
            x += 1;
        }
        Some(())
    }
}

/// Each sample counts leading zeros three times, which baseline x86-64 does slowly.
#[multiversion(targets("x86_64+lzcnt+bmi2"))]
#[allow(clippy::needless_lifetimes, reason = "the macro cannot elide it")]
fn decode_grey<'a>(lines: &mut Lines, model: &mut Model<'a>) -> Option<()> {
    lines.decode::<1>(model)
}
