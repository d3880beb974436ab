//! Huffman-coded DCT frames: their scans into coefficients, and those into pixels.

use std::slice::ChunksExactMut;

use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

use super::block::Block;
use super::color::Level;
use super::header::{Coding, Header, Scan};
use super::layout::Layout;
use super::render::{Renderer, Style};
use super::scan::ScanReader;
use super::scans::{ScanEnd, Scans, Step};
use super::segments;
use super::view::Progress;

const BAND_LEN: usize = 16 << 20;

/// With `scan_limit`, the picture is made of so many scans although it lacks the others.
pub(super) fn decode<T: Level>(
    scans: &Scans<'_>,
    scan_limit: Option<usize>,
    style: Style<'_>,
    pixels: &mut [T],
    progress: &mut Progress,
    context: &Context,
) -> Result<()> {
    let layout = Layout::new(&scans.frame);
    let renderer = Renderer::new(&scans.frame, &layout, style, pixels);
    let known = vec![Known([None; 64]); scans.frame.components.len()];
    let mut decoder = FrameDecoder { scans, layout: &layout, renderer, known, context };
    if scans.is_single() {
        decoder.single_scan(progress)
    } else {
        decoder.several_scans(scan_limit, progress)
    }
}

struct FrameDecoder<'a, T> {
    scans: &'a Scans<'a>,
    layout: &'a Layout,
    renderer: Renderer<'a, T>,
    known: Vec<Known>,
    context: &'a Context,
}

/// How far the last scan of a frame came, in strips.
#[derive(Default)]
struct Reach {
    read: usize,
    /// Up to here, those that were read are known to be right.
    vouched: usize,
}

impl<T: Level> FrameDecoder<'_, T> {
    /// Renders each strip as soon as it is read, and so holds only one.
    fn single_scan(&mut self, progress: &mut Progress) -> Result<()> {
        let Self { scans, layout, context, .. } = *self;
        let wanted = self.renderer.strips();
        let mut strip = vec![[0; 64]; layout.blocks_in_strip];
        let mut reach = Reach::default();
        let outcome = scans.for_each(context, |header, scan, data| {
            self.admit(header, scan)?;
            let mut reader = ScanReader::new(scans.frame.coding, layout, header, scan, data)?;
            for index in 0..wanted.end {
                context.check_interrupt()?;
                // Strips above the view are read only because nothing says where they end.
                if index >= wanted.start {
                    strip.as_flattened_mut().fill(0);
                }
                let read = reader.read_strip(index, &mut strip);
                read.inspect_err(|_| reach.vouched = reader.vouched_strips())?;
                if index >= wanted.start {
                    self.renderer.render_strip(index, &strip);
                }
                reach.read += 1;
            }
            if wanted.end < layout.strips {
                return Ok(Step::Stop);
            }
            reach.vouched = reader.restarted_strips();
            reader.finish().map(Step::Finish)
        });
        progress.written_rows = self.renderer.rows_in(reach.read);
        progress.exact_rows = self.renderer.rows_in(reach.read.min(reach.vouched));
        outcome
    }

    /// Gathers the coefficients of all scans, down to the end of the view, and then renders them.
    fn several_scans(&mut self, limit: Option<usize>, progress: &mut Progress) -> Result<()> {
        let Self { scans, layout, context, .. } = *self;
        let wanted = self.renderer.strips();
        let mut bands = allocate_bands(layout, wanted.end, context)?;
        let (mut finished, mut exact_strips) = (0, 0);
        let outcome = scans.for_each(context, |header, scan, data| {
            self.admit(header, scan)?;
            let is_last = self.known.iter().all(Known::is_complete);
            let mut reader = ScanReader::new(scans.frame.coding, layout, header, scan, data)?;
            for (index, strip) in bands.iter_mut().flat_map(|band| strips(layout, band)).enumerate()
            {
                context.check_interrupt()?;
                if let Err(error) = reader.read_strip(index, strip) {
                    exact_strips = if is_last { index.min(reader.vouched_strips()) } else { 0 };
                    return Err(error);
                }
            }
            let is_partial = wanted.end < layout.strips;
            let end = if is_partial {
                ScanEnd { len: segments::scan_len(data), is_exact: true }
            } else {
                reader.finish()?
            };
            finished += 1;
            Ok(match is_last {
                _ if limit == Some(finished) => Step::Stop,
                true if is_partial => Step::Stop,
                true => Step::Finish(end),
                false => Step::Continue(end),
            })
        });
        let shown = wanted.start..if outcome.is_ok() { wanted.end } else { exact_strips };
        let mut index = 0;
        for mut band in bands {
            for strip in strips(layout, &mut band) {
                if shown.contains(&index) {
                    self.renderer.render_strip(index, strip);
                }
                index += 1;
            }
        }
        let exact_rows = self.renderer.rows_in(shown.end);
        *progress = Progress { exact_rows, written_rows: exact_rows, finished_scans: finished };
        outcome
    }

    /// Notes what `scan` adds to the frame.
    fn admit(&mut self, header: &Header, scan: &Scan) -> Result<()> {
        let frame = &self.scans.frame;
        for component in &scan.components {
            let index = component.index;
            // B.2.2: the table in force at a component's first scan is the one that counts.
            if self.known[index].is_empty() {
                let table = header.quantization(&frame.components[index])?;
                self.renderer.set_quantization(index, table);
            }
            self.known[index].add(frame.coding, scan)?;
        }
        Ok(())
    }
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
        // G.1.1.1.1: DC comes alone and first, and an AC band is of one component.
        let valid_band = match first {
            0 => last == 0 || coding != Coding::Progressive,
            _ => (first..64).contains(&last) && scan.components.len() == 1 && !self.is_empty(),
        };
        // G.1.1.1.2: each later scan of a band adds the one bit below those that are known.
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
