//! Reads an entry as another type, a piece at a time.

use super::content::{Cast, Content};
use super::cuts::Cuts;
use super::fetch::units_per_thread;
use super::gather::Gather;
use crate::buffer::Buffer;
use crate::cast::Conversion;
use crate::indices::Indices;
use crate::layout::c_strides;
use crate::{Bytes, Context, DType, Result};

/// The most values that are dequantized at a time in order to pick from them.
const MAX_PICKED_FROM: usize = 1 << 19;

const VALUE_SIZE: usize = size_of::<f32>();

/// A pass over what a cast reads from, which may itself be a cast.
pub(super) trait Pass {
    fn read_piece(&mut self, axes: &[Indices]) -> Result<Bytes>;

    /// Casts the selection straight from its storage, if it is one run there; else returns false.
    fn convert_run(
        &mut self,
        axes: &[Indices],
        conversion: &Conversion,
        output: &mut [u8],
    ) -> Result<bool>;
}

/// Fills `output` with the elements at `axes`, as `dtype`.
pub(super) fn read_cast(
    cast: &Cast,
    pass: &mut dyn Pass,
    dtype: &DType,
    axes: &[Indices],
    output: &mut [u8],
    context: &Context,
) -> Result<()> {
    let content = &*cast.source;
    let shape = content.exact_shape(context)?;
    let mut input = Input { content, pass, context };
    if let Some(blocks) = content.whole_blocks(axes, shape) {
        return input.convert(blocks, &cast.conversion, output);
    }
    let picker = Picker {
        shape,
        block_len: content.dtype.block_len(),
        dequantize: Conversion::new(&content.dtype, &DType::F32, cast.decoder)?,
        finish: Conversion::new(&DType::F32, dtype, None)?,
    };
    picker.read(&mut input, axes, output)
}

struct Input<'a> {
    content: &'a Content,
    pass: &'a mut dyn Pass,
    context: &'a Context,
}

impl Input<'_> {
    /// Reads and converts whole elements or blocks.
    fn convert(
        &mut self,
        axes: Vec<Indices>,
        conversion: &Conversion,
        mut output: &mut [u8],
    ) -> Result<()> {
        if self.pass.convert_run(&axes, conversion, output)? {
            return Ok(());
        }
        let (from, to) = conversion.unit();
        for piece in Cuts::new(self.content, axes, self.context)? {
            let input = self.pass.read_piece(&piece)?;
            let (filled, rest) = output.split_at_mut(input.len() / from * to);
            let units = units_per_thread(input.len() / from, conversion, self.context);
            let parts = input.chunks(units * from).zip(filled.chunks_mut(units * to));
            self.context.for_each(parts, |(input, output)| conversion.apply(input, output))?;
            output = rest;
        }
        Ok(())
    }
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
    fn read(&self, input: &mut Input<'_>, axes: &[Indices], output: &mut [u8]) -> Result<()> {
        let divisible = axes.iter().position(|axis| axis.len() > 1);
        let Some(axis) = divisible.filter(|_| self.cost(axes) > MAX_PICKED_FROM) else {
            return self.pick(input, axes, output);
        };
        let len = axes[axis].len();
        let (front, back) = output.split_at_mut(output.len() / len * (len / 2));
        for (slots, output) in [(0..len / 2, front), (len / 2..len, back)] {
            let mut half = axes.to_vec();
            half[axis] = axes[axis].pick(&Indices::span(slots));
            self.read(input, &half, output)?;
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

    fn pick(&self, input: &mut Input<'_>, axes: &[Indices], output: &mut [u8]) -> Result<()> {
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
        input.convert(blocks, &self.dequantize, &mut values)?;
        let mut picked = Buffer::zeroed(count(axes) * VALUE_SIZE)?;
        gather.copy(&values, start as u64, &mut picked)?;
        self.finish.apply(&picked, output)
    }
}
