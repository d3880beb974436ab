//! The codecs between a chunk's elements and its stored bytes.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};

use zt_chunks::{Fault, Reused, Scratch, TextWidth};
use zt_core::{Context, Error, Result, Source};

use crate::block;
use crate::filter::Filter;
use crate::shard::Sharding;

/// The first guess at how much a chunk of no stated size grows.
const GUESSED_EXPANSION: usize = 8;

pub(crate) struct Chain {
    /// The shape of a chunk.
    pub(crate) shape: Vec<usize>,
    /// The chunk's axes in the order in which they are stored.
    pub(crate) order: Vec<usize>,
    pub(crate) serial: Serial,
    /// In the order of writing.
    pub(crate) filters: Vec<Filter>,
}

/// How elements become bytes.
pub(crate) enum Serial {
    /// As they are, but for their byte order.
    Plain(Swap),
    /// A count, and then each string after its length.
    Strings,
    Sharded(Sharding, Box<Chain>),
}

/// Which bytes of each element to reverse.
#[derive(Clone)]
pub(crate) enum Swap {
    /// Words of this many bytes, which changes nothing if that is one.
    Words(usize),
    /// Parts of records of this many bytes.
    Fields(Vec<(std::ops::Range<usize>, Swap)>, usize),
}

impl Swap {
    pub(crate) fn apply(&self, bytes: &mut [u8]) {
        match self {
            Self::Words(width) => zt_chunks::swap_words(bytes, *width),
            Self::Fields(fields, size) => {
                for record in bytes.chunks_exact_mut(*size) {
                    fields.iter().for_each(|(range, swap)| swap.apply(&mut record[range.clone()]));
                }
            }
        }
    }
}

/// What decoding any chunk of one array needs.
pub(crate) struct Job<'a> {
    pub(crate) key: &'a str,
    /// The element of chunks that are not stored, which also tells the size of one.
    pub(crate) fill: &'a [u8],
    pub(crate) width: TextWidth,
    /// Set once a chunk has had no checksum.
    pub(crate) is_unchecked: &'a AtomicBool,
    pub(crate) context: &'a Context,
}

impl Job<'_> {
    fn fail(&self, fault: Fault) -> Error {
        fault.about(format_args!("the chunk {:?}", self.key))
    }
}

impl Chain {
    /// The sharding and the inner codecs, if each chunk of a shard can be read on its own.
    pub(crate) fn as_shards(&self) -> Option<(&Sharding, &Self)> {
        match &self.serial {
            Serial::Sharded(sharding, inner)
                if self.filters.is_empty() && self.order.is_sorted() =>
            {
                Some((sharding, inner))
            }
            _ => None,
        }
    }

    pub(crate) fn holds_strings(&self) -> bool {
        match &self.serial {
            Serial::Plain(_) => false,
            Serial::Strings => true,
            Serial::Sharded(_, inner) => inner.holds_strings(),
        }
    }

    /// Fills `output` with the chunk's elements, in C order and native byte order.
    pub(crate) fn decode(
        &self,
        stored: &Source,
        output: &mut [u8],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<()> {
        let size = job.fill.len();
        let shape: Vec<usize> = self.order.iter().map(|&axis| self.shape[axis]).collect();
        if self.order.is_sorted() {
            return self.deserialize(stored, &shape, output, scratch, job);
        }
        let mut transposed = job.context.allocate(output.len())?;
        self.deserialize(stored, &shape, &mut transposed, scratch, job)?;
        let mut from = vec![0; shape.len()];
        for (&axis, stride) in self.order.iter().zip(block::strides(&shape, size)) {
            from[axis] = stride;
        }
        let to = block::strides(&self.shape, size);
        block::copy(&self.shape, size, (&transposed, &from), (output, &to));
        Ok(())
    }

    /// Fills `output` with the elements in the order, and the `shape`, in which they are stored.
    fn deserialize(
        &self,
        stored: &Source,
        shape: &[usize],
        output: &mut [u8],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<()> {
        let size = job.fill.len();
        match &self.serial {
            Serial::Plain(swap) => {
                self.unfilter_into(stored, output, scratch, job)?;
                swap.apply(output);
                Ok(())
            }
            Serial::Strings => {
                let mut elements = output.chunks_exact_mut(size);
                self.each_string(stored, scratch, job, &mut |string| {
                    let written = elements.next().and_then(|slot| job.width.write(string, slot));
                    written.ok_or_else(|| Error::damaged("the strings changed after opening"))
                })
            }
            Serial::Sharded(sharding, inner) => {
                let shard =
                    sharding.open(self.unfilter(stored, scratch, job)?, job.key, job.context)?;
                let (from, to) = (block::strides(&inner.shape, size), block::strides(shape, size));
                let mut chunk = job.context.allocate(output.len() / sharding.grid.chunk_count())?;
                for number in 0..sharding.grid.chunk_count() {
                    job.context.check_interrupt()?;
                    match shard.chunk(number, job.key)? {
                        Some(stored) => inner.decode(&stored, &mut chunk, scratch, job)?,
                        None => chunk.chunks_mut(size).for_each(|it| it.copy_from_slice(job.fill)),
                    }
                    let corner = sharding.grid.axes.iter().zip(&to);
                    let start: usize = corner.map(|(axis, to)| axis.span(number).start * to).sum();
                    block::copy(&inner.shape, size, (&chunk, &from), (&mut output[start..], &to));
                }
                Ok(())
            }
        }
    }

    /// Gives `visit` each string of a chunk, in the order in which they are stored.
    pub(crate) fn each_string(
        &self,
        stored: &Source,
        scratch: &mut Scratch,
        job: &Job<'_>,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let plain = self.unfilter(stored, scratch, job)?;
        if let Serial::Sharded(sharding, inner) = &self.serial {
            let shard = sharding.open(plain, job.key, job.context)?;
            for number in 0..sharding.grid.chunk_count() {
                job.context.check_interrupt()?;
                if let Some(stored) = shard.chunk(number, job.key)? {
                    inner.each_string(&stored, scratch, job, visit)?;
                }
            }
            return Ok(());
        }
        job.context.check_decoded_bytes(plain.size())?;
        let bytes = plain.bytes(0, plain.size())?;
        let (mut rest, misfit) = (&bytes[..], || job.fail(Fault::Size));
        let number = |rest: &mut &[u8]| {
            let word = rest.split_off(..4).and_then(<[u8]>::first_chunk).ok_or_else(misfit)?;
            Ok::<_, Error>(u32::from_le_bytes(*word) as usize)
        };
        let count = number(&mut rest)?;
        if count != self.shape.iter().product::<usize>() {
            return Err(misfit());
        }
        for _ in 0..count {
            let len = number(&mut rest)?;
            visit(rest.split_off(..len).ok_or_else(misfit)?)?;
        }
        Ok(())
    }

    /// Undoes the filters, which must fill `output` exactly. The last one writes straight to it.
    fn unfilter_into(
        &self,
        stored: &Source,
        output: &mut [u8],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<()> {
        let (due, context) = (output.len(), job.context);
        let expect = |len| if len == due { Ok(()) } else { Err(job.fail(Fault::Size)) };
        let mut len = usize::try_from(stored.size()).unwrap_or(usize::MAX);
        let mut is_checked = false;
        if self.filters.is_empty() {
            expect(len)?;
            stored.read_at(0, output)?;
        } else {
            // Between filters a chunk may hold checksums, or be compressed to more than it was.
            let room = due.saturating_add(due / 16 + 256);
            let Scratch { input, spare, codecs } = scratch;
            stored.read_at(0, &mut input.get(len.max(room), context)?[..len])?;
            for (position, filter) in self.filters.iter().enumerate().rev() {
                let filtered = &*input.get(len, context)?;
                let target = if position > 0 { spare.get(room, context)? } else { &mut *output };
                is_checked |= filter.checks(filtered);
                len = filter.undo(filtered, target, codecs).map_err(|fault| job.fail(fault))?;
                if position > 0 {
                    mem::swap(input, spare);
                }
            }
        }
        job.is_unchecked.fetch_or(!is_checked, Ordering::Relaxed);
        expect(len)
    }

    /// Undoes the filters where only they know the length, by trying with ever more room.
    fn unfilter(&self, stored: &Source, scratch: &mut Scratch, job: &Job<'_>) -> Result<Source> {
        let (mut plain, mut is_checked) = (stored.clone(), false);
        for filter in self.filters.iter().rev() {
            job.context.check_decoded_bytes(plain.size())?;
            let input = plain.bytes(0, plain.size())?;
            let growth = if filter.overhead().is_some() { 1 } else { GUESSED_EXPANSION };
            let (mut room, mut output) =
                (input.len().saturating_mul(growth) + 1, Reused::default());
            plain = loop {
                let target = output.get(room, job.context)?;
                match filter.undo(&input, target, &mut scratch.codecs) {
                    Ok(len) => break Source::from_bytes(target[..len].to_vec()),
                    Err(Fault::Size) => room = room.saturating_mul(4),
                    Err(fault) => return Err(job.fail(fault)),
                }
            };
            is_checked |= filter.checks(&input);
        }
        let is_innermost = matches!(self.serial, Serial::Strings);
        job.is_unchecked.fetch_or(is_innermost && !is_checked, Ordering::Relaxed);
        Ok(plain)
    }
}
