//! The stored samples of a JPEG 2000 image, for the format itself and for those that embed it.

use std::ops::Range;

use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::boxes::{self, Header, space};
use super::markers::{Component, Size};
use super::openjpeg::{self, Tile};
use super::tile_parts::TileParts;
use crate::losses::{Area, Losses};

/// A.4.2: a tile-part names its tile in 16 bits.
const MAX_TILES: u64 = 1 << 16;

/// What OpenJPEG allocates for each component of each tile before it reads any.
const TILE_COMPONENT_BYTES: u64 = 1100;

/// A JPEG 2000 or HTJ2K codestream, bare or in a JP2 container, whose header has been read.
#[derive(Clone, Debug)]
pub struct Jpeg2000Stream {
    codestream: Source,
    size: Size,
    pub(super) header: Header,
    /// The component that each channel is taken from.
    order: Vec<usize>,
}

impl Jpeg2000Stream {
    /// Reads the header.
    ///
    /// # Errors
    /// If it is damaged, the samples have over 31 bits, or the first component is subsampled.
    pub fn parse(source: &Source, context: &Context) -> Result<Self> {
        let (header, codestream) = if source.array(0)? == boxes::SIGNATURE {
            boxes::read(source, context)?
        } else {
            (Header::default(), source.clone())
        };
        let size = Size::read(&codestream)?;
        if size.components[0].step != [1, 1] {
            return Err(Error::unsupported(
                "JPEG 2000 whose first component is subsampled is not read",
            ));
        }
        let stored: Vec<usize> = (0..size.components.len()).collect();
        let mut listed = header.order.clone();
        listed.sort_unstable();
        let order = if listed == stored { header.order.clone() } else { stored };
        Ok(Self { codestream, size, header, order })
    }

    /// The height, the width and the number of channels.
    pub fn shape(&self) -> [usize; 3] {
        [self.size.rows.len(), self.size.columns.len(), self.order.len()]
    }

    /// The precision of the deepest channel.
    pub fn bits(&self) -> u32 {
        self.channels().map(|component| component.bits).max().unwrap_or(0)
    }

    /// Whether any channel is signed.
    pub fn is_signed(&self) -> bool {
        self.channels().any(|component| component.signed)
    }

    /// Whether the channels decode to luma and chroma: the container says so, or there is none
    /// and the second and third are subsampled.
    pub fn is_ycbcr(&self) -> bool {
        let first_subsampled = self.channels().position(|component| component.step != [1, 1]);
        matches!(self.order.len(), 3 | 4)
            && self
                .header
                .space
                .map_or(matches!(first_subsampled, Some(1 | 2)), |s| s == space::SYCC)
    }

    pub(super) fn channels(&self) -> impl Iterator<Item = &Component> {
        self.order.iter().map(|&component| &self.size.components[component])
    }

    /// Fills `output` with the stored values, interleaved, as native integers of one, two or four
    /// bytes: its length tells which. Subsampled channels are repeated.
    ///
    /// # Errors
    /// If the codestream is damaged or cut short, or `output` does not fit the samples.
    pub fn decode_into(&self, output: &mut [u8], context: &Context) -> Result<()> {
        self.decode_tiles(output, context)?.into_result()
    }

    /// As [`decode_into`](Self::decode_into), but for the tiles that are lost, unless all are.
    pub(super) fn decode_tiles(&self, output: &mut [u8], context: &Context) -> Result<Losses> {
        let samples = self.shape().into_iter().fold(1, usize::saturating_mul);
        let sample_size = output.len() / samples;
        if !matches!(sample_size, 1 | 2 | 4)
            || output.len() != samples * sample_size
            || self.bits() as usize > 8 * sample_size
        {
            return Err(Error::invalid("the output does not fit the JPEG 2000 samples"));
        }
        let Size { tiles, tile_extent: [across, down], .. } = self.size;
        let parts = TileParts::find(&self.codestream, &self.size)?;
        let lacking = parts
            .breach
            .clone()
            .unwrap_or_else(|| Error::damaged("the JPEG 2000 codestream lacks some of its tiles"));
        if tiles > MAX_TILES || !(0..tiles as usize).any(|tile| parts.is_whole(tile)) {
            return Err(lacking);
        }
        let components = self.order.len() as u64;
        let tile_samples = (across * down).saturating_mul(components);
        context
            .limits()
            .check_header_bytes(tiles.saturating_mul(components * TILE_COMPONENT_BYTES))?;
        context.check_decoded_bytes(tile_samples.saturating_mul(size_of::<i32>() as u64))?;
        let setup_bytes = parts.partition.bytes().saturating_mul(components);
        context.check_decoded_bytes(setup_bytes)?;
        context.check_streamed_bytes(setup_bytes.saturating_mul(tiles))?;

        let mut missing = vec![true; tiles as usize];
        let threads = openjpeg::threads(tile_samples, context);
        let codestream = parts.closed(&self.codestream, context)?;
        let outcome = openjpeg::decode(&codestream, threads, context, |tile| {
            let is_missing = missing.get_mut(tile.index).ok_or_else(misplaced)?;
            match sample_size {
                1 => self.place::<1>(&tile, output.as_chunks_mut().0),
                2 => self.place::<2>(&tile, output.as_chunks_mut().0),
                _ => self.place::<4>(&tile, output.as_chunks_mut().0),
            }?;
            *is_missing = !parts.is_whole(tile.index);
            Ok(())
        });
        let cause = match outcome {
            Err(error) if error.kind() != ErrorKind::Damaged || !missing.contains(&true) => {
                return Err(error);
            }
            Err(error) if parts.breach.is_none() => error,
            _ => lacking,
        };
        if !missing.contains(&false) {
            return Err(cause);
        }
        let [height, width, _] = self.shape();
        let mut losses = Losses::within(Area { rows: 0..height, columns: 0..width });
        for tile in (0..missing.len()).filter(|&tile| missing[tile]) {
            losses.add(self.size.tile(tile), cause.clone())?;
        }
        match parts.trailing_len(&self.codestream) {
            _ if parts.breach.is_some() => context.remark("the JPEG 2000 end marker is missing"),
            // DICOM pads a stream to an even length.
            0 | 1 => {}
            len => context.remark(format_args!(
                "{len} bytes follow the JPEG 2000 end marker, and are not read"
            )),
        }
        Ok(losses)
    }

    /// Copies each sample of a tile to every pixel that it covers.
    fn place<const N: usize>(&self, tile: &Tile<'_>, output: &mut [[u8; N]]) -> Result<()> {
        let [_, width, channels] = self.shape();
        let mut rest = tile.bytes;
        let mut line = Vec::new();
        for (index, component) in self.size.components.iter().enumerate() {
            let channel = self.order.iter().position(|&from| from == index).unwrap_or(index);
            let across = Axis::new(&self.size.columns, &tile.columns, component.step[0])?;
            let down = Axis::new(&self.size.rows, &tile.rows, component.step[1])?;
            let line_len = across.samples.len() * component.sample_size();
            for y in down.samples.clone() {
                let stored = rest.split_off(..line_len).ok_or_else(misplaced)?;
                let samples = widen(stored, component, &mut line);
                for row in down.pixels(y) {
                    let row = &mut output[row * width * channels..][..width * channels];
                    across.spread(samples, row, channel, channels);
                }
            }
        }
        Ok(())
    }
}

fn misplaced() -> Error {
    Error::damaged("a JPEG 2000 tile does not fit the image")
}

/// A line of a component's samples in `N` bytes each, converted in `line` if they have fewer.
fn widen<'a, const N: usize>(
    stored: &'a [u8],
    component: &Component,
    line: &'a mut Vec<[u8; N]>,
) -> &'a [[u8; N]] {
    if component.sample_size() == N {
        return stored.as_chunks().0;
    }
    let low_bytes = if cfg!(target_endian = "big") { 4 - N } else { 0 };
    line.clear();
    line.extend(stored.chunks_exact(component.sample_size()).map(|sample| {
        let value = match (sample, component.signed) {
            (&[a, b], true) => i32::from(i16::from_ne_bytes([a, b])),
            (&[a, b], false) => i32::from(u16::from_ne_bytes([a, b])),
            (_, true) => i32::from(sample[0] as i8),
            (_, false) => i32::from(sample[0]),
        };
        std::array::from_fn(|i| value.to_ne_bytes()[low_bytes + i])
    }));
    line
}

/// The samples of one component of one tile, along one axis of the reference grid (B.2, B.3).
struct Axis {
    image: Range<usize>,
    step: usize,
    samples: Range<usize>,
}

impl Axis {
    fn new(image: &Range<usize>, tile: &Range<usize>, step: usize) -> Result<Self> {
        let sampled = image.start.div_ceil(step) < image.end.div_ceil(step);
        if !sampled || tile.start < image.start || tile.end > image.end {
            return Err(misplaced());
        }
        let samples = tile.start.div_ceil(step)..tile.end.div_ceil(step);
        Ok(Self { image: image.clone(), step, samples })
    }

    /// The pixels that a sample covers. The image's first sample also covers those before it.
    fn pixels(&self, sample: usize) -> Range<usize> {
        let start = sample * self.step - self.image.start;
        (if start < self.step { 0 } else { start })..(start + self.step).min(self.image.len())
    }

    fn spread<T: Copy>(&self, samples: &[T], row: &mut [T], channel: usize, channels: usize) {
        if self.step == 1 {
            let row = &mut row[(self.samples.start - self.image.start) * channels..];
            for (pixel, &sample) in row.chunks_exact_mut(channels).zip(samples) {
                pixel[channel] = sample;
            }
            return;
        }
        for (x, &sample) in self.samples.clone().zip(samples) {
            self.pixels(x).for_each(|column| row[column * channels + channel] = sample);
        }
    }
}
