//! Reads entries that declare a layout.

use std::sync::Arc;

use super::Target;
use super::fetch::Fetcher;
use super::gather::Gather;
use super::swap::Swap;
use crate::buffer::{Buffer, is_aligned};
use crate::checksum::Checksum;
use crate::indices::Indices;
use crate::layout::{Layout, Storage, Strides, c_strides, fortran_strides};
use crate::{Bytes, Context, DType, Error, Result, Stored};

/// Up to here, a compressed array in Fortran order is worth a second copy in memory, since
/// decompressing in one call is much faster. A larger one is streamed.
const MAX_TURNED_BYTES: usize = 256 << 20;

/// The least that is worth a thread.
const MIN_TURNED_PART: usize = 1 << 20;

/// Shorter runs are read along with the gaps between them, or cost a call each.
const MIN_RUN_BYTES: u64 = 16 << 10;

/// Where elements lie: the address of the first, and the strides.
pub(crate) type Place = ((usize, u64), Vec<u64>);

pub(crate) struct Raw {
    layout: Layout,
    strides: Vec<u64>,
    /// The bytes from the first element to the end of the last.
    pub(super) extent: u64,
    swap: Option<Swap>,
}

impl Raw {
    pub(super) fn new(dtype: &DType, shape: &[usize], mut layout: Layout) -> Result<Self> {
        let strides = match std::mem::take(&mut layout.strides) {
            Strides::C => c_strides(shape, dtype.size()),
            Strides::Fortran => fortran_strides(shape, dtype.size()),
            Strides::Given(strides) => strides,
        };
        if strides.len() != shape.len() {
            return Err(Error::damaged(format!(
                "{} strides do not fit shape {shape:?}",
                strides.len()
            )));
        }
        let widths = shape
            .iter()
            .zip(&strides)
            .map(|(&len, stride)| stride.saturating_mul(len.saturating_sub(1) as u64));
        let extent = if shape.contains(&0) {
            0
        } else {
            widths.fold(dtype.size() as u64, u64::saturating_add)
        };
        let held = layout.storage.size().saturating_sub(layout.offset);
        if extent > held || isize::try_from(extent).is_err() {
            return Err(Error::damaged(format!(
                "cut short: shape {shape:?} of {dtype} needs {extent} bytes, but {held} are there"
            )));
        }
        Ok(Self { swap: Swap::plan(dtype, &layout.orders), layout, strides, extent })
    }

    pub(crate) fn has_checksum(&self) -> bool {
        self.layout.checksum.is_some()
    }

    pub(super) fn is_compressed(&self) -> bool {
        matches!(self.layout.storage, Storage::Compressed { .. })
    }

    /// Whether reading in C order moves through the storage in one direction.
    pub(super) fn is_sequential(&self) -> bool {
        self.strides.is_sorted_by(|a, b| a >= b)
    }

    /// How many positions of `axis` cost little more to read together than one of them does.
    pub(super) fn granule(&self, axes: &[Indices], axis: usize) -> usize {
        let stride = self.strides[axis];
        let is_interleaved =
            axes.iter().zip(&self.strides).any(|(other, &wider)| other.len() > 1 && wider > stride);
        if self.is_compressed() && (is_interleaved || !axes.iter().all(Indices::is_ascending)) {
            // Every step back starts the stream again.
            return usize::MAX;
        }
        if is_interleaved && stride > 0 { MIN_RUN_BYTES.div_ceil(stride) as usize } else { 1 }
    }

    fn is_most_of_storage(&self) -> bool {
        self.extent >= self.layout.storage.size() / 2
    }

    pub(super) fn stored(&self) -> Option<Stored> {
        let byte_order = *self.layout.orders.first()?;
        let bytes = self.layout.storage.share(self.layout.offset, self.extent)?;
        let is_uniform = self.layout.orders.iter().all(|order| *order == byte_order);
        is_uniform.then(|| Stored { bytes, strides: self.strides.clone(), byte_order })
    }

    pub(super) fn place(&self) -> Place {
        let address = match &self.layout.storage {
            Storage::Plain(source) => source.address(self.layout.offset),
            Storage::Compressed { stream, .. } => (Arc::as_ptr(stream).addr(), self.layout.offset),
        };
        (address, self.strides.clone())
    }

    /// The offset of the selection, if it is one run of bytes in this machine's order.
    pub(super) fn native_run(&self, dtype: &DType, axes: &[Indices]) -> Option<u64> {
        let gather = Gather::new(axes, &self.strides, self.layout.offset, dtype.size());
        gather.contiguous().filter(|_| self.swap.is_none())
    }

    pub(super) fn fetcher(&self, is_whole: bool) -> Fetcher {
        let is_due = |checksum: &&Checksum| {
            is_whole && (self.is_most_of_storage() || !checksum.has_passed())
        };
        Fetcher::new(
            self.layout.storage.clone(),
            self.layout.checksum.as_ref().filter(is_due).map(Checksum::start),
        )
    }

    /// With `trust_mapping`, bytes lent from a mapping are not touched, so their checksum is skipped.
    pub(super) fn read(
        &self,
        dtype: &DType,
        axes: &[Indices],
        mut target: Target<'_>,
        fetcher: &mut Fetcher,
        trust_mapping: bool,
        context: &Context,
    ) -> Result<Bytes> {
        let len = target.len();
        let mut gather = Gather::new(axes, &self.strides, self.layout.offset, dtype.size());
        let lendable = gather.contiguous().filter(|_| target.is_pending());
        if let Some(offset) = lendable.filter(|_| self.swap.is_none())
            && let Some(shared) = self.layout.storage.share(offset, len as u64)
            && is_aligned(&shared, dtype.alignment())
            && (shared.is_mapped() && trust_mapping || *dtype != DType::BOOL)
        {
            if shared.is_mapped() && trust_mapping {
                fetcher.skip_checksum();
            }
            fetcher.share(offset, len as u64)?;
            return Ok(shared);
        }
        if target.is_pending() {
            context.check_decoded_bytes(len as u64)?;
        }
        if let Some(offset) = lendable
            && self.is_compressed()
            && len as u64 == self.extent
            && self.is_most_of_storage()
            && offset.is_multiple_of(dtype.alignment() as u64)
        {
            // Decompressing all in one call is much faster, and costs only the bytes around the array.
            let mut whole = context
                .allocate(usize::try_from(self.layout.storage.size()).unwrap_or(usize::MAX))?;
            fetcher.read(0, &mut whole, context)?;
            let range = offset as usize..offset as usize + len;
            self.normalize(dtype, &mut whole[range.clone()]);
            return Bytes::from(whole)
                .slice(range)
                .ok_or_else(|| Error::damaged("the array leaves its stream"));
        }
        let output = target.bytes()?;
        let is_all = len as u64 == self.extent && self.is_most_of_storage();
        if self.is_compressed() && is_all && !self.is_sequential() && len <= MAX_TURNED_BYTES {
            let mut whole = Buffer::zeroed(self.layout.storage.size() as usize)?;
            fetcher.read(0, &mut whole, context)?;
            self.turn(dtype, axes, &whole, output, context)?;
            return target.finish();
        }
        gather.fetch(fetcher, output, &mut Buffer::zeroed(0)?, context)?;
        self.normalize(dtype, output);
        target.finish()
    }

    /// Copies out of all the storage, on all threads, for an order other than C's.
    fn turn(
        &self,
        dtype: &DType,
        axes: &[Indices],
        whole: &[u8],
        output: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let row_len = output.len() / axes[0].len();
        let rows = axes[0].len().div_ceil(context.threads()).max(MIN_TURNED_PART / row_len);
        context.for_each(output.chunks_mut(rows * row_len).enumerate(), |(index, part)| {
            let mut axes = axes.to_vec();
            axes[0] = axes[0].pick(&Indices::stepped(index * rows, 1, part.len() / row_len));
            Gather::new(&axes, &self.strides, self.layout.offset, dtype.size())
                .copy(whole, 0, part)?;
            self.normalize(dtype, part);
            Ok(())
        })
    }

    fn normalize(&self, dtype: &DType, bytes: &mut [u8]) {
        if let Some(swap) = &self.swap {
            swap.apply(bytes);
        }
        // NumPy takes any nonzero byte as true, and arrays made by Pillow hold 255.
        if *dtype == DType::BOOL {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
    }
}
