//! The entry of a page, or of a stack of them.

use std::sync::Arc;

use zt_core::codec::{Decoder, Layout, Output, Verification};
use zt_core::{Attributes, Context, Entry, Integrity, Result};
use zt_picture::Request;

use super::page::{Page, Table};
use super::photometry::Photometry;
use super::window::{Windows, split};
use zt_picture::Model;
use zt_picture::Stack;
use zt_picture::{Conversion, Transform};

/// The most strips whose offsets are read on opening, to see whether they lie in one piece.
const MAX_PROBED_STRIPS: usize = 256;

/// Smaller selections of pages are decoded before another thread would have started.
const PARALLEL_BYTES: usize = 256 << 10;

/// A page, and what is to be made of it.
#[derive(Clone)]
pub(super) struct Frame {
    page: Page,
    photometry: Arc<Photometry>,
    conversion: Arc<Conversion>,
    is_unconverted: bool,
}

impl Frame {
    pub(super) fn new(page: Page, transform: Transform, is_array: bool) -> Result<Self> {
        let photometry = Photometry::read(&page, Request::of(transform).color, is_array)?;
        let conversion = Conversion::new(&photometry.picture, transform)?;
        let is_unconverted =
            transform == Transform::new() && !matches!(photometry.picture.model, Model::Palette(_));
        Ok(Self {
            page,
            photometry: photometry.into(),
            conversion: conversion.into(),
            is_unconverted,
        })
    }

    /// The like frame that lies `shift` bytes further on.
    pub(super) fn shifted(&self, shift: u64) -> Self {
        let mut frame = self.clone();
        frame.page.shift = shift;
        frame
    }

    /// A change of colour lets pages of other models stack, but not of other depths.
    pub(super) fn stacks_with(&self, other: &Self) -> bool {
        let key = |Self { page, conversion, .. }: &Self| {
            let depth = page.samples.dtype.size();
            (page.height, page.width, depth, conversion.shape(), conversion.dtype().clone())
        };
        key(self) == key(other)
    }

    fn attributes(&self) -> Attributes {
        let converted = self.conversion.attributes();
        let all = converted.iter().chain(self.photometry.attributes.iter());
        all.map(|(name, value)| (name, value.clone())).collect()
    }

    fn windows<'a>(&'a self, table: &'a Table) -> Windows<'a> {
        Windows { page: &self.page, photometry: &self.photometry, table }
    }

    /// Where the array lies, if the file holds it as it is.
    fn raw_offset(&self, context: &Context) -> Option<u64> {
        let page = &self.page;
        let as_stored = self.photometry.is_identity() && self.is_unconverted;
        let plain = page.has_seekable_rows()
            && !(page.planar || page.reversed_bits || page.samples.is_packed());
        (as_stored && plain).then(|| page.contiguous_offset(&page.table(context).ok()?))?
    }
}

/// Makes the entry of frames that stack, with the attributes that all of them share.
pub(super) fn describe(frames: Vec<Frame>, context: &Context) -> Result<Entry> {
    let first = frames[0].clone();
    let mut attributes = first.attributes();
    for frame in &frames {
        let (one, other) = (&first.photometry, &frame.photometry);
        if (&one.picture, &one.attributes) != (&other.picture, &other.attributes) {
            let own = frame.attributes();
            let shared = attributes.iter().filter(|&(name, value)| own.get(name) == Some(value));
            attributes = shared.map(|(name, value)| (name, value.clone())).collect();
        }
    }
    let stack = Stack { conversion: (*first.conversion).clone(), count: frames.len() };
    let entry = match raw(&frames, context) {
        Some(entry) => entry,
        None if frames.len() == 1 && first.is_unconverted => stack.entry(Still(first))?,
        None => stack.entry(Pages { stack: stack.clone(), frames })?,
    };
    Ok(entry.with_attributes(attributes))
}

/// The entry of evenly spaced, uncompressed frames, which a mapped file lends without a copy.
fn raw(frames: &[Frame], context: &Context) -> Option<Entry> {
    let Frame { page, conversion, .. } = &frames[0];
    let most_strips = (MAX_PROBED_STRIPS / frames.len()).max(1);
    let offset =
        |frame: &Frame| (frame.page.blocks() <= most_strips).then(|| frame.raw_offset(context))?;
    let offsets: Vec<u64> = frames.iter().map(offset).collect::<Option<_>>()?;
    let layout = Layout::new(page.directory.source.clone())
        .offset(offsets[0])
        .byte_order(page.samples.order);
    let (dtype, [height, width, channels]) = (conversion.dtype().clone(), conversion.shape());
    let [first, second, ..] = offsets[..] else {
        let shape = &[height, width, channels][..if channels == 1 { 2 } else { 3 }];
        return Entry::raw("image", dtype, shape, layout).ok();
    };
    let stride = second.checked_sub(first)?;
    if offsets.windows(2).any(|pair| pair[1].checked_sub(pair[0]) != Some(stride)) {
        return None;
    }
    let within = [page.block_row_len(), page.pixel_len(), dtype.size()].map(|len| len as u64);
    let layout = layout.strides([&[stride], &within[..]].concat());
    Entry::raw("image", dtype, &[frames.len(), height, width, channels], layout).ok()
}

fn verify(frames: &[Frame], verification: &Verification<'_>) -> Result<Integrity> {
    verification.decode_all()?;
    let checksummed = frames.iter().all(|frame| frame.photometry.picture.checksummed);
    Ok(if checksummed { Integrity::Checksummed } else { Integrity::Decoded })
}

/// Decodes whole pages.
struct Pages {
    stack: Stack,
    frames: Vec<Frame>,
}

impl Decoder for Pages {
    fn selectable_axes(&self) -> usize {
        self.stack.selectable_axes()
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let decode = |(index, slot): (usize, &mut [u8])| {
            let frame = &self.frames[index];
            let Page { height, width, .. } = frame.page;
            let table = frame.page.table(context)?;
            let windows = frame.windows(&table);
            frame
                .conversion
                .fill(slot, context, |pixels| windows.decode(0..height, 0..width, pixels, context))
        };
        let mut slots = self.stack.slots(output)?;
        if self.stack.conversion.stored().byte_len()?.saturating_mul(slots.len()) < PARALLEL_BYTES {
            slots.try_for_each(decode)
        } else {
            context.for_each(slots, decode)
        }
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verify(&self.frames, verification)
    }
}

/// Decodes only the blocks that a selection of rows and columns touches.
struct Still(Frame);

impl Decoder for Still {
    fn selectable_axes(&self) -> usize {
        2
    }

    fn granule(&self) -> usize {
        self.0.page.granule()
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let Frame { page, photometry, .. } = &self.0;
        let table = output.resume().map_or_else(|| page.table(context), Ok)?;
        let windows = self.0.windows(&table);
        let (rows, columns) = (output.rows(), &output.axes()[1]);
        let bytes = output.bytes()?;
        if let (Some(rows), Some(columns)) = (rows.as_range(), columns.as_range()) {
            windows.decode(rows, columns, bytes, context)?;
        } else {
            let (pixel_len, span) = (photometry.picture.pixel_len(), columns.bounds());
            let mut rest = bytes;
            let bands = split(rows.bounds(), page.granule()).map(|band| rows.slots(band));
            let bands = bands.filter(|slots| !slots.is_empty()).map(|slots| {
                let part = rest.split_off_mut(..slots.len() * columns.len() * pixel_len);
                (slots, part.unwrap_or_default())
            });
            context.for_each(bands, |(slots, part)| {
                let band = rows.get(slots.start)..rows.get(slots.end - 1) + 1;
                let mut window = context.allocate(band.len() * span.len() * pixel_len)?;
                windows.decode(band.clone(), span.clone(), &mut window, context)?;
                let wanted = slots.flat_map(|slot| {
                    let row = (rows.get(slot) - band.start) * span.len();
                    columns.iter().map(move |column| row + column - span.start)
                });
                for (pixel, from) in part.chunks_exact_mut(pixel_len).zip(wanted) {
                    pixel.copy_from_slice(&window[from * pixel_len..][..pixel_len]);
                }
                Ok(())
            })?;
        }
        output.suspend(table);
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verify(std::slice::from_ref(&self.0), verification)
    }
}
