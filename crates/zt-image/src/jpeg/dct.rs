//! Huffman-coded DCT frames: their scans into coefficients, and those into pixels.

use std::slice::ChunksExactMut;

use zt_core::codec::Buffer;
use zt_core::{Context, ErrorKind, Result};

use super::block::Block;
use super::color::Level;
use super::header::{Header, Scan};
use super::known::Known;
use super::layout::Layout;
use super::render::{Renderer, Style};
use super::scan::ScanReader;
use super::scans::{ScanEnd, Scans, Step};
use super::segments;
use super::view::{Progress, View};

const BAND_LEN: usize = 16 << 20;

/// The fewest samples that repay a thread of their own.
const MIN_SHARE_SAMPLES: usize = 512 << 10;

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
    if !scans.is_single() {
        let mut decoder = FrameDecoder::new(scans, &layout, style, pixels, context);
        return decoder.several_scans(scan_limit, progress);
    }
    if let Some(rows) = share_rows(scans, &layout, style.view, pixels.len(), context) {
        match in_shares(scans, &layout, style, rows, pixels, context) {
            // Damage is located by one reader from the top, so that what is said of it is the same
            // with any number of threads.
            Err(error) if error.kind() == ErrorKind::Damaged && !error.is_panic() => {}
            outcome => return outcome,
        }
    }
    FrameDecoder::new(scans, &layout, style, pixels, context).single_scan(progress)
}

/// How many rows of `view` each thread is to take, if restart markers let several begin at once.
fn share_rows(
    scans: &Scans<'_>,
    layout: &Layout,
    view: &View,
    samples: usize,
    context: &Context,
) -> Option<usize> {
    let period = layout.restart_period(scans.header.restart_interval)?;
    let strips = view.rows.len() * view.reduction / (8 * layout.down);
    // A share reads up to a period of strips that are not its own, on either side.
    let shares = (samples * view.reduction.pow(2) / MIN_SHARE_SAMPLES).min(strips / (4 * period));
    let shares = shares.min(context.threads());
    (shares > 1).then(|| view.rows.len().div_ceil(shares))
}

fn in_shares<T: Level>(
    scans: &Scans<'_>,
    layout: &Layout,
    style: Style<'_>,
    rows: usize,
    pixels: &mut [T],
    context: &Context,
) -> Result<()> {
    let all = &style.view.rows;
    let shares = pixels.chunks_mut(pixels.len() / all.len() * rows);
    context.for_each(all.clone().step_by(rows).zip(shares), |(top, pixels)| {
        let view = View { rows: top..all.end.min(top + rows), ..style.view.clone() };
        FrameDecoder::new(scans, layout, Style { view: &view, ..style }, pixels, context)
            .single_scan(&mut Progress::default())
    })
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

impl<'a, T: Level> FrameDecoder<'a, T> {
    fn new(
        scans: &'a Scans<'a>,
        layout: &'a Layout,
        style: Style<'_>,
        pixels: &'a mut [T],
        context: &'a Context,
    ) -> Self {
        let renderer = Renderer::new(&scans.frame, layout, style, pixels);
        let known = vec![Known::NOTHING; scans.frame.components.len()];
        Self { scans, layout, renderer, known, context }
    }

    /// Renders each strip as soon as it is read, and so holds only one.
    fn single_scan(&mut self, progress: &mut Progress) -> Result<()> {
        let Self { scans, layout, context, .. } = *self;
        let wanted = self.renderer.strips();
        // A vector that straddles two cache lines takes twice as long to load and to store.
        let mut room = vec![0_i16; 64 * (layout.blocks_in_strip + 1)];
        let aligned = room.as_ptr().addr().wrapping_neg() % size_of::<Block>() / size_of::<i16>();
        let strip = room[aligned..].as_chunks_mut().0;
        let mut reach = Reach::default();
        let outcome = scans.for_each(context, |header, scan, data| {
            self.admit(header, scan)?;
            let mut reader = ScanReader::new(scans.frame.coding, layout, header, scan, data)?;
            reach.read = reader.skip_towards(wanted.start);
            for index in reach.read..layout.strips {
                // Below the view, reading goes on only to a restart marker, which vouches for it.
                let is_past = index >= wanted.end;
                if is_past
                    && (header.restart_interval == 0 || reader.restarted_strips() >= wanted.end)
                {
                    return Ok(Step::Stop);
                }
                context.check_interrupt()?;
                // Strips above the view are read only because nothing says where they end.
                let mcus = if wanted.contains(&index) { self.renderer.mcus() } else { 0..0 };
                if let Err(error) = reader.read_strip(index, mcus, strip) {
                    reach.vouched = reader.vouched_strips();
                    let is_spared = is_past && reach.vouched >= wanted.end;
                    return if is_spared { Ok(Step::Stop) } else { Err(error) };
                }
                if wanted.contains(&index) {
                    self.renderer.render_strip(index, strip);
                }
                reach.read += 1;
            }
            reach.vouched = reader.restarted_strips();
            if reach.vouched >= wanted.end && wanted.end < layout.strips {
                return Ok(Step::Stop);
            }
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
                if let Err(error) = reader.read_strip(index, 0..layout.mcus_in_strip, strip) {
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
