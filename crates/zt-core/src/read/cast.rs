//! Reads an entry as another type, a piece at a time.

use std::sync::Arc;

use super::cuts::Cuts;
use super::fetch::units_per_thread;
use super::gather::Gather;
use super::{Content, Session};
use crate::buffer::Buffer;
use crate::cast::{BlockDecoder, Conversion};
use crate::indices::Indices;
use crate::layout::c_strides;
use crate::{DType, Result};

/// The most values that are dequantized at a time in order to pick from them.
const MAX_PICKED_FROM: usize = 1 << 19;

const VALUE_SIZE: usize = size_of::<f32>();

pub(crate) struct Cast {
    pub(crate) source: Arc<Content>,
    conversion: Conversion,
    decoder: Option<BlockDecoder>,
}

impl Cast {
    pub(super) fn new(
        source: Arc<Content>,
        dtype: &DType,
        decoder: Option<BlockDecoder>,
    ) -> Result<Self> {
        Ok(Self { conversion: Conversion::new(&source.dtype, dtype, decoder)?, source, decoder })
    }

    /// Fills `output` with the elements at `axes`, through `session`, a pass over the source.
    pub(super) fn read(
        &self,
        session: &mut Session,
        dtype: &DType,
        axes: &[Indices],
        output: &mut [u8],
    ) -> Result<()> {
        let shape = self.source.exact_shape(session.entry.context())?;
        if let Some(blocks) = self.source.whole_blocks(axes, shape) {
            return convert(session, blocks, &self.conversion, output);
        }
        let picker = Picker {
            shape,
            block_len: self.source.dtype.block_len(),
            dequantize: Conversion::new(&self.source.dtype, &DType::F32, self.decoder)?,
            finish: Conversion::new(&DType::F32, dtype, None)?,
        };
        picker.read(session, axes, output)
    }
}

/// Reads and converts whole elements or blocks.
fn convert(
    session: &mut Session,
    axes: Vec<Indices>,
    conversion: &Conversion,
    mut output: &mut [u8],
) -> Result<()> {
    if session.convert_run(&axes, conversion, output)? {
        return Ok(());
    }
    let (from, to) = conversion.unit();
    for piece in Cuts::new(session, axes)? {
        let input = session.read(&piece)?;
        let (filled, rest) = output.split_at_mut(input.len() / from * to);
        let context = session.entry.context();
        let units = units_per_thread(input.len() / from, conversion, context);
        let parts = input.chunks(units * from).zip(filled.chunks_mut(units * to));
        context.for_each(parts, |(input, output)| conversion.apply(input, output))?;
        output = rest;
    }
    Ok(())
}

/// Reads a selection that splits blocks: it dequantizes those that are touched, and picks.
struct Picker<'a> {
    shape: &'a [usize],
    block_len: usize,
    dequantize: Conversion,
    /// Comes after picking, so that a value which is not wanted cannot fail it.
    finish: Conversion,
}

impl Picker<'_> {
    fn read(&self, session: &mut Session, axes: &[Indices], output: &mut [u8]) -> Result<()> {
        let divisible = axes.iter().position(|axis| axis.len() > 1);
        let Some(axis) = divisible.filter(|_| self.cost(axes) > MAX_PICKED_FROM) else {
            return self.pick(session, axes, output);
        };
        let len = axes[axis].len();
        let (front, back) = output.split_at_mut(output.len() / len * (len / 2));
        for (slots, output) in [(0..len / 2, front), (len / 2..len, back)] {
            let mut half = axes.to_vec();
            half[axis] = axes[axis].pick(&Indices::span(slots));
            self.read(session, &half, output)?;
        }
        Ok(())
    }

    /// Whether blocks run through the whole array rather than along each row.
    fn straddles_rows(&self) -> bool {
        self.shape.last().is_some_and(|len| !len.is_multiple_of(self.block_len))
    }

    /// The first and last wanted element, counted through the whole array.
    fn extremes(&self, axes: &[Indices]) -> (usize, usize) {
        let (mut first, mut last) = (0, 0);
        for (axis, len) in axes.iter().zip(self.shape) {
            let bounds = axis.sorted().0.bounds();
            (first, last) = (first * len + bounds.start, last * len + bounds.end - 1);
        }
        (first, last)
    }

    /// About how many values [`pick`](Self::pick) would hold.
    fn cost(&self, axes: &[Indices]) -> usize {
        let wanted: usize = axes.iter().map(Indices::len).product();
        match axes.last() {
            Some(last) if !self.straddles_rows() => {
                let spanned = last.sorted().0.bounds().len() + self.block_len;
                let in_row = spanned.min(last.len().saturating_mul(self.block_len));
                in_row.saturating_mul(wanted / last.len()).max(wanted)
            }
            _ => {
                let (first, last) = self.extremes(axes);
                (last - first).max(wanted)
            }
        }
    }

    fn pick(&self, session: &mut Session, axes: &[Indices], output: &mut [u8]) -> Result<()> {
        let block_len = self.block_len;
        let (blocks, mut gather, start) = match axes.split_last() {
            Some((last, outer)) if !self.straddles_rows() => {
                let (touched, slots) =
                    Indices::listed(last.iter().map(|at| at / block_len)).sorted();
                let within = last.iter().zip(slots.iter());
                let mut picks: Vec<_> =
                    outer.iter().map(|axis| Indices::span(0..axis.len())).collect();
                let mut shape: Vec<_> = outer.iter().map(Indices::len).collect();
                picks.push(Indices::listed(
                    within.map(|(at, slot)| slot * block_len + at % block_len),
                ));
                shape.push(touched.len() * block_len);
                let gather = Gather::new(&picks, &c_strides(&shape, VALUE_SIZE), 0, VALUE_SIZE);
                ([outer, &[touched]].concat(), gather, 0)
            }
            _ => {
                let (first, last) = self.extremes(axes);
                let gather = Gather::new(axes, &c_strides(self.shape, VALUE_SIZE), 0, VALUE_SIZE);
                let touched = first / block_len..last / block_len + 1;
                (
                    vec![Indices::span(touched.clone())],
                    gather,
                    touched.start * block_len * VALUE_SIZE,
                )
            }
        };
        let count = |axes: &[Indices]| axes.iter().map(Indices::len).product::<usize>();
        let mut values = Buffer::zeroed(count(&blocks) * block_len * VALUE_SIZE)?;
        convert(session, blocks, &self.dequantize, &mut values)?;
        let mut picked = Buffer::zeroed(count(axes) * VALUE_SIZE)?;
        gather.copy(&values, start as u64, &mut picked)?;
        self.finish.apply(&picked, output)
    }
}
