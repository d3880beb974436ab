//! The entry of a page, or of a stack of them.

use std::sync::Arc;

use zt_core::codec::{Decoder, Layout, Output, Verification};
use zt_core::{Attributes, Context, Entry, Integrity, Result};
use zt_picture::{Conversion, Model, PutRows, Request, Stack, Transform};

use super::embedded;
use super::page::{Page, Table};
use super::photometry::Photometry;
use super::window::{Windows, split};
use crate::losses::{Area, Losses};

/// The most strips whose offsets are read on opening, to see whether they lie in one piece.
const MAX_PROBED_STRIPS: usize = 256;

/// Smaller selections of pages are decoded before another thread would have started.
const PARALLEL_BYTES: usize = 256 << 10;

/// How much of a huge page is decoded at a time, if its blocks are no taller.
const BAND_BYTES: usize = 16 << 20;

/// A page, and what is to be made of it.
#[derive(Clone)]
pub(super) struct Frame {
    page: Page,
    photometry: Arc<Photometry>,
    conversion: Arc<Conversion>,
    /// Whether the caller asks for no change. A palette is expanded even then.
    is_untransformed: bool,
}

impl Frame {
    pub(super) fn new(page: Page, transform: Transform, is_array: bool) -> Result<Self> {
        let photometry = Photometry::read(&page, Request::of(transform).color, is_array)?;
        let conversion = Conversion::new(&photometry.picture, transform)?;
        let is_untransformed = transform == Transform::new();
        Ok(Self {
            page,
            photometry: photometry.into(),
            conversion: conversion.into(),
            is_untransformed,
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

    fn is_unconverted(&self) -> bool {
        self.is_untransformed && !matches!(self.photometry.picture.model, Model::Palette(_))
    }

    /// Fills `pixels` with `window` of the page, but for what is lost.
    fn decode(&self, window: &Area, pixels: &mut [u8], context: &Context) -> Result<Losses> {
        match self.page.table(context) {
            Ok(table) => self.windows(&table).decode(window, pixels, context),
            Err(error) => {
                let mut losses = Losses::within(window.clone());
                losses.add(window.clone(), error).map(|()| losses)
            }
        }
    }

    /// Gives `window` of the page a band of whole blocks at a time.
    fn stream(&self, window: &Area, put: &mut PutRows<'_>, context: &Context) -> Result<()> {
        let table = self.page.table(context)?;
        let row_len = window.columns.len() * self.photometry.picture.pixel_len();
        let height = (BAND_BYTES / row_len).max(1).next_multiple_of(self.page.granule());
        let mut room = context.allocate(height.min(window.rows.len()) * row_len)?;
        for rows in split(window.rows.clone(), height) {
            let pixels = &mut room[..rows.len() * row_len];
            let band = Area { rows, columns: window.columns.clone() };
            let losses = self.windows(&table).decode(&band, pixels, context)?;
            losses.report_rows(pixels, &mut (0..0), context)?;
            put(pixels)?;
        }
        Ok(())
    }

    /// The conversion that starts from no more of the page than it needs, and that part.
    fn narrowed(&self) -> Result<(Conversion, Area)> {
        let needed = self.conversion.needed();
        let window = Area { rows: needed.rows(), columns: needed.columns() };
        Ok(((*self.conversion).clone().with_input(needed)?, window))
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
        let as_stored = self.photometry.is_identity() && self.is_unconverted();
        let plain = page.has_seekable_rows()
            && !(page.planar || page.reversed_bits || page.samples.is_packed());
        let offset =
            (as_stored && plain).then(|| page.contiguous_offset(&page.table(context).ok()?))??;
        // What is left of a page that is cut takes a decoder to salvage.
        let len = page.stored_len(page.height) as u64;
        page.directory.source.slice(offset, len).is_ok().then_some(offset)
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
    let obstacle = embedded::obstacle(&first.page);
    let stack = Stack { conversion: (*first.conversion).clone(), count: frames.len() };
    let entry = match (raw(&frames, context), frames.len()) {
        (Some(entry), _) => entry,
        (None, 1) if first.is_unconverted() => stack.entry(Still(first))?,
        (None, 1) => {
            let (conversion, window) = first.narrowed()?;
            let streamed = (first.clone(), window.clone());
            conversion.streamed_still(
                move |pixels, intact, context| {
                    first.decode(&window, pixels, context)?.report_rows(pixels, intact, context)
                },
                true,
                move |put, context| streamed.0.stream(&streamed.1, put, context),
            )?
        }
        _ => stack.entry(Pages { stack: stack.clone(), frames })?,
    };
    let entry = entry.with_attributes(attributes);
    Ok(match obstacle {
        Some(error) => entry.with_obstacle(error),
        None => entry,
    })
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
    let axes = conversion.frame_axes();
    let [first, second, ..] = offsets[..] else {
        let rank = if channels == 1 { 2 } else { 3 };
        let entry = Entry::raw("image", dtype, &[height, width, channels][..rank], layout).ok()?;
        return Some(entry.with_axes(&axes[1..=rank]));
    };
    let stride = second.checked_sub(first)?;
    if offsets.windows(2).any(|pair| pair[1].checked_sub(pair[0]) != Some(stride)) {
        return None;
    }
    let within = [page.block_row_len(), page.pixel_len(), dtype.size()].map(|len| len as u64);
    let layout = layout.strides([&[stride], &within[..]].concat());
    let shape = [frames.len(), height, width, channels];
    Some(Entry::raw("image", dtype, &shape, layout).ok()?.with_axes(axes))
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
            let (conversion, window) = frame.narrowed()?;
            let mut lost = None;
            conversion.fill(slot, context, |pixels| {
                let losses = lost.insert(frame.decode(&window, pixels, context)?);
                losses.salvage(pixels, Some(index), context)
            })?;
            // A palette has given a colour to the zeros.
            if let Some(losses) = lost.filter(|_| frame.is_untransformed) {
                losses.erase(slot);
            }
            Ok(())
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
            let losses = windows.decode(&Area { rows, columns }, bytes, context)?;
            losses.salvage(bytes, None, context)?;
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
                let area = Area { rows: band.clone(), columns: span.clone() };
                windows.decode(&area, &mut window, context)?.salvage(&mut window, None, context)?;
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
