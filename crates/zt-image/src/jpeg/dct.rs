//! Huffman-coded DCT frames: their scans into coefficients, and those into pixels.

use std::slice::ChunksExactMut;

use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

use super::blocks::Block;
use super::color::{Level, Mixing};
use super::header::{Coding, Next, Scan};
use super::layout::Layout;
use super::render::Renderer;
use super::scan::ScanReader;
use super::stream::JpegStream;

const BAND_LEN: usize = 16 << 20;

pub(super) fn decode<T: Level>(
    stream: &JpegStream<'_>,
    mixing: Mixing,
    reduction: usize,
    pixels: &mut [T],
    context: &Context,
) -> Result<Next> {
    let frame = &stream.frame;
    let layout = Layout::new(frame);
    let mut renderer = Renderer::new(stream, &layout, mixing, reduction, pixels);
    let single_scan = stream.has_single_scan();
    let strips_held = if single_scan { 1 } else { layout.strips };
    let mut bands = allocate_bands(&layout, strips_held, context)?;

    let mut known = vec![Known([None; 64]); frame.components.len()];
    let end = stream.for_each_scan(|header, scan, data| {
        for component in &scan.components {
            let index = component.index;
            // B.2.2: the table in force at a component's first scan is the one that counts.
            if known[index].is_empty() {
                renderer.set_quantization(index, header.quantization(&frame.components[index])?);
            }
            known[index].add(frame.coding, scan)?;
        }
        let mut reader = ScanReader::new(frame.coding, &layout, header, scan, data)?;
        let mut held = bands.iter_mut().flat_map(|band| strips(&layout, band));
        if !single_scan {
            for (index, strip) in held.enumerate() {
                context.check_interrupt()?;
                reader.read_strip(index, strip)?;
            }
        } else if let Some(strip) = held.next() {
            for index in 0..layout.strips {
                context.check_interrupt()?;
                reader.read_strip(index, strip)?;
                renderer.render_strip(strip);
                strip.as_flattened_mut().fill(0);
            }
        }
        reader.finish()
    })?;
    if !known.iter().all(Known::is_complete) {
        return Err(Error::damaged("cut short: some of its scans are missing"));
    }
    if !single_scan {
        for mut band in bands {
            strips(&layout, &mut band).for_each(|strip| renderer.render_strip(strip));
        }
    }
    Ok(end)
}

/// Room for `count` strips, in parts that can be freed one by one as pixels take their place.
fn allocate_bands(layout: &Layout, count: usize, context: &Context) -> Result<Vec<Buffer>> {
    let strip_len = layout.blocks_in_strip * size_of::<Block>();
    context.check_decoded_bytes(count as u64 * strip_len as u64)?;
    let in_band = BAND_LEN.div_ceil(strip_len);
    let band = |first: usize| Buffer::zeroed(in_band.min(count - first) * strip_len);
    (0..count).step_by(in_band).map(band).collect()
}

fn strips<'a>(layout: &Layout, band: &'a mut [u8]) -> ChunksExactMut<'a, Block> {
    bytemuck::cast_slice_mut(band).as_chunks_mut().0.chunks_exact_mut(layout.blocks_in_strip)
}

/// For each coefficient of a component, the lowest bit that scans have given.
#[derive(Clone)]
struct Known([Option<u8>; 64]);

impl Known {
    fn is_empty(&self) -> bool {
        self.0[0].is_none()
    }

    fn is_complete(&self) -> bool {
        self.0 == [Some(0); 64]
    }

    /// Checks that `scan` goes on from the earlier ones (G.1.1.1), which also bounds their number.
    fn add(&mut self, coding: Coding, scan: &Scan) -> Result<()> {
        // Some writers leave these fields zero in sequential scans, where they mean nothing.
        let (first, last, high_bit, low_bit) = match coding {
            Coding::Progressive => (scan.first, scan.last, scan.high_bit, scan.low_bit),
            _ => (0, 63, 0, 0),
        };
        let valid_band = match first {
            0 => last == 0 || coding != Coding::Progressive,
            _ => (first..64).contains(&last) && scan.components.len() == 1 && !self.is_empty(),
        };
        let earlier = (high_bit > 0).then_some(high_bit);
        if valid_band && low_bit <= 13 && earlier.is_none_or(|bit| bit == low_bit + 1) {
            let band = &mut self.0[first.into()..=last.into()];
            if band.iter().all(|known| *known == earlier) {
                band.fill(Some(low_bit));
                return Ok(());
            }
        }
        Err(Error::damaged("a scan does not follow from those before it"))
    }
}
