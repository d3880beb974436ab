//! Temporal noise shaping: all-pole filters along the spectrum (section 4.6.9).

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use super::layout::Layout;
use super::{Fault, LINES, SHORT_LINES, ensure};
use crate::entropy::Reader;

const MAX_ORDER: usize = 12;

pub(super) struct Filter {
    lines: Range<usize>,
    is_downward: bool,
    order: usize,
    weights: [f32; MAX_ORDER],
}

impl Filter {
    /// Appends the filters of `tns_data`.
    pub(super) fn read_all(
        reader: &mut Reader<'_>,
        layout: &Layout,
        filters: &mut Vec<Self>,
    ) -> Result<(), Fault> {
        let (windows, [count_bits, length_bits, order_bits]) =
            if layout.is_short() { (LINES / SHORT_LINES, [1, 4, 3]) } else { (1, [2, 6, 5]) };
        let reach = layout.bands.shaped.min(layout.coded);
        for window in 0..windows {
            let count = reader.take(count_bits);
            let resolution = 3 + reader.take((count > 0).into()) as u32;
            let mut top = layout.bands.edges.len() - 1;
            for _ in 0..count {
                let bottom = top.saturating_sub(reader.take(length_bits));
                let lines = layout.lines(window, bottom.min(reach)..top.min(reach));
                top = bottom;
                let order = reader.take(order_bits);
                ensure(order <= MAX_ORDER)?;
                if order > 0 {
                    let is_downward = reader.take(1) == 1;
                    let weights = read_weights(reader, order, resolution);
                    filters.push(Self { lines, is_downward, order, weights });
                }
            }
        }
        Ok(())
    }

    pub(super) fn apply(&self, lines: &mut [f32; LINES]) {
        let lines = &mut lines[self.lines.clone()];
        if self.is_downward {
            lines.reverse();
        }
        for at in 1..lines.len() {
            let earlier = lines[..at].iter().rev().zip(&self.weights[..self.order]);
            // The latest line comes last, so that the other products need not wait for it.
            lines[at] =
                earlier.rev().fold(lines[at], |line, (earlier, weight)| line - earlier * weight);
        }
        if self.is_downward {
            lines.reverse();
        }
    }
}

/// Reads reflection coefficients, and turns them into those of a direct filter.
fn read_weights(reader: &mut Reader<'_>, order: usize, resolution: u32) -> [f32; MAX_ORDER] {
    let len = resolution - reader.take(1) as u32;
    let mut weights = [0.0; MAX_ORDER];
    for known in 0..order {
        let code = (reader.take(len) as i32) << (32 - len) >> (32 - len);
        let steps = f64::from(1 << (resolution - 1)) + if code < 0 { 0.5 } else { -0.5 };
        let reflection = (f64::from(code) / steps * FRAC_PI_2).sin() as f32;
        let before = weights;
        for at in 0..known {
            weights[at] += reflection * before[known - 1 - at];
        }
        weights[known] = reflection;
    }
    weights
}
