//! Lossless frames (annex H), through jpeg-decoder.
//!
//! That crate decodes on past the end of the data, and mishandles restart intervals and point
//! transforms. So the codes are counted here, and it gets each interval as a plain picture.

use std::io::Read;

use zt_core::{Context, Error, Result};

use super::bits::Bits;
use super::color::{Level, Mixing};
use super::cursor::corrupt;
use super::header::{Class, Frame, Header, Scan};
use super::huffman::Huffman;
use super::scans::{ScanEnd, Scans, Step};
use super::segments::{self, DHT, EOI, SOF3, SOI, SOS};
use super::view::Progress;

/// The bytes that jpeg-decoder holds for a sample: its difference, its value and two copies.
const WORKING_BYTES: u64 = 8;

pub(super) fn decode<T: Level>(
    scans: &Scans<'_>,
    mixing: Mixing,
    pixels: &mut [T],
    progress: &mut Progress,
    context: &Context,
) -> Result<()> {
    let frame = &scans.frame;
    if frame.components.iter().any(|component| component.across * component.down > 1) {
        return Err(Error::unsupported("subsampled lossless JPEG is not read"));
    }
    let mut decoded = vec![false; frame.components.len()];
    let mut intact = 0;
    let outcome = scans.for_each(context, |header, scan, data| {
        let repeats =
            scan.components.iter().any(|c| std::mem::replace(&mut decoded[c.index], true));
        if repeats || !(1..=7).contains(&scan.first) || u32::from(scan.low_bit) >= frame.precision {
            return Err(Error::damaged("a scan header is malformed"));
        }
        let mut rows = 0;
        let end = LosslessScan { frame, header, scan }.decode(data, pixels, &mut rows, context);
        if decoded.contains(&false) {
            return end.map(Step::Continue);
        }
        intact = rows;
        end.map(Step::Finish)
    });
    mixing.mix_in_place(&mut pixels[..intact * frame.width * frame.components.len()]);
    *progress = Progress { exact_rows: intact, written_rows: intact, finished_scans: 0 };
    outcome
}

struct LosslessScan<'a> {
    frame: &'a Frame,
    header: &'a Header,
    scan: &'a Scan,
}

impl LosslessScan<'_> {
    /// Counts in `intact` the rows whose samples of this scan are right.
    fn decode<T: Level>(
        &self,
        data: &[u8],
        pixels: &mut [T],
        intact: &mut usize,
        context: &Context,
    ) -> Result<ScanEnd> {
        let Frame { height, width, .. } = *self.frame;
        // H.1.2.1: prediction starts afresh in each interval, as at the top of a picture.
        let interval_rows = match self.header.restart_interval {
            0 => height,
            interval if interval % width == 0 => interval / width,
            _ => {
                return Err(Error::unsupported(
                    "lossless JPEG that restarts within a row is not read",
                ));
            }
        };
        let tables = self.scan.components.iter();
        let tables =
            tables.map(|component| Huffman::new(self.header, Class::Dc, component.dc_table));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let row_len = width * self.frame.components.len();

        let mut bits = Bits::new(data, 0);
        let mut end = ScanEnd { len: 0, is_exact: true };
        for (interval, pixels) in pixels.chunks_mut(interval_rows * row_len).enumerate() {
            let mut start = 0;
            if interval > 0 {
                (bits, start) = (bits.restart(interval - 1)?, end.len + 2);
            }
            let rows = pixels.len() / row_len;
            for row in 0..rows {
                context.check_interrupt()?;
                if let Err(error) = pass_row(&mut bits, &tables, width) {
                    if row > 0 && bits.is_drained() {
                        self.decode_interval(row, &data[start..], pixels, context)?;
                        *intact += row;
                    }
                    return Err(error);
                }
            }
            end = bits.finish(|| false)?;
            self.decode_interval(rows, &data[start..end.len], pixels, context)?;
            *intact += rows;
        }
        Ok(end)
    }

    fn decode_interval<T: Level>(
        &self,
        rows: usize,
        data: &[u8],
        pixels: &mut [T],
        context: &Context,
    ) -> Result<()> {
        context.check_decoded_bytes(pixels.len() as u64 * WORKING_BYTES)?;
        // The point transform only takes bits off the precision.
        let precision = self.frame.precision as u8 - self.scan.low_bit;
        let header = self.plain_header(rows, precision)?;
        let plain = header.chain(data).chain(&[0xFF, EOI][..]);
        let bytes = jpeg_decoder::Decoder::new(plain).decode().map_err(|error| match error {
            jpeg_decoder::Error::Unsupported(_) => Error::unsupported(error),
            _ => Error::damaged(error),
        })?;
        let sample_len = if precision == 8 { 1 } else { 2 };
        let decoded = bytes.chunks_exact(sample_len * self.scan.components.len());
        for (pixel, decoded) in pixels.chunks_exact_mut(self.frame.components.len()).zip(decoded) {
            for (component, bytes) in self.scan.components.iter().zip(decoded.chunks(sample_len)) {
                let value = match *bytes {
                    [first, second] => u16::from_ne_bytes([first, second]),
                    _ => bytes[0].into(),
                };
                pixel[component.index] = T::new(value << self.scan.low_bit);
            }
        }
        Ok(())
    }

    /// The headers of a picture of `rows` rows that has only this scan's components.
    fn plain_header(&self, rows: usize, precision: u8) -> Result<Vec<u8>> {
        let count = self.scan.components.len() as u8;
        let size = [rows as u16, self.frame.width as u16].map(u16::to_be_bytes);
        let mut frame = [&[precision], size.as_flattened(), &[count]].concat();
        let mut scan = vec![count];
        let mut stream = vec![0xFF, SOI];
        for (id, component) in (0..).zip(&self.scan.components) {
            let (counts, symbols) = self.header.huffman(Class::Dc, component.dc_table)?;
            segments::push(&mut stream, DHT, &[&[id], counts, symbols].concat());
            frame.extend([id, 0x11, 0]);
            scan.extend([id, id << 4]);
        }
        scan.extend([self.scan.first, 0, 0]);
        segments::push(&mut stream, SOF3, &frame);
        segments::push(&mut stream, SOS, &scan);
        Ok(stream)
    }
}

fn pass_row(bits: &mut Bits<'_>, tables: &[Huffman], width: usize) -> Result<()> {
    for table in tables.iter().cycle().take(width * tables.len()) {
        bits.refill();
        if table.decode(bits).is_invalid() {
            return Err(corrupt());
        }
    }
    bits.check()
}
