//! Decodes the chunks of one part, a band of rows at a time.

use std::io::{Seek, SeekFrom};
use std::ops::Range;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::header::Header;
use zt_core::codec::Reader;
use zt_core::{Context, Error, ErrorKind, Result};

use crate::file::{File, classify};

/// A thread takes about this much at once, so that it reads neighbouring chunks in one go.
const TASK_BYTES: usize = 256 << 10;

/// Which of the eleven counters that start a DWA chunk give the size of a section once expanded.
const DWA_EXPANDED_SIZES: [usize; 5] = [1, 6, 7, 8, 9];

pub(crate) struct Blocks<'a> {
    file: &'a File,
    part: usize,
    header: &'a Header,
    /// The size of a block that the picture's edges do not cut.
    size: Vec2<usize>,
    across: usize,
}

impl<'a> Blocks<'a> {
    /// For a part that has passed [`File::check_part`].
    pub(crate) fn new(file: &'a File, part: usize) -> Self {
        let header = &file.meta.headers[part];
        let size = header.max_block_pixel_size().min(header.layer_size);
        let across = header.layer_size.width().div_ceil(size.width());
        Self { file, part, header, size, across }
    }

    /// Interleaves `channels` of the largest level into `pixels`. After damage, `intact` holds
    /// rows that are right.
    pub(crate) fn decode(
        &self,
        channels: &[usize],
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let offsets = self.file.offsets(self.part, context)?;
        let row_len = pixels.len() / self.header.layer_size.height();
        let band_len = row_len * self.size.height();
        let bands_per_task = (TASK_BYTES / band_len).max(1);
        let tasks = pixels.chunks_mut(band_len * bands_per_task).enumerate();
        let losses = context.map(tasks, |(task, rows)| {
            let mut reader = self.file.source.reader();
            let mut lost = Vec::new();
            for (number, band) in (task * bands_per_task..).zip(rows.chunks_mut(band_len)) {
                let first = number * self.across;
                let outcome = (0..self.across).try_for_each(|column| {
                    let block = self.read(&mut reader, offsets.get(first + column), context)?;
                    self.place(&block, Vec2(column, number), channels, band)
                });
                match outcome {
                    Err(error) if error.kind() == ErrorKind::Damaged => {
                        band.fill(0);
                        let top = number * self.size.height();
                        lost.push((top..top + band.len() / row_len, error));
                    }
                    outcome => outcome?,
                }
            }
            Ok(lost)
        })?;
        report(losses.into_iter().flatten(), self.header.layer_size.height(), intact, context)
    }

    /// No entry holds the smaller levels of a mipmap, so verifying decodes them here.
    pub(crate) fn check_smaller_levels(&self, context: &Context) -> Result<()> {
        let largest = self.across * self.header.layer_size.height().div_ceil(self.size.height());
        let mut reader = self.file.source.reader();
        for offset in self.file.offsets(self.part, context)?.iter().skip(largest) {
            context.check_interrupt()?;
            self.read(&mut reader, Some(offset), context)?;
        }
        Ok(())
    }

    fn read(
        &self,
        reader: &mut Reader,
        offset: Option<&u64>,
        context: &Context,
    ) -> Result<UncompressedBlock> {
        let pixel_len = self.header.channels.bytes_per_pixel as u64;
        context.check_decoded_bytes(pixel_len.saturating_mul(self.size.area() as u64))?;
        // A writer fills in the table last, so one that was stopped leaves zeros.
        let offset = *offset
            .filter(|&&offset| offset != 0)
            .ok_or_else(|| Error::damaged("a chunk was never written"))?;
        if offset >= self.file.source.size() {
            return Err(Error::damaged("the file is cut short"));
        }
        reader.seek(SeekFrom::Start(offset))?;
        let chunk = Chunk::read(reader, &self.file.meta).map_err(classify)?;
        if chunk.layer_index != self.part {
            return Err(misplaced());
        }
        if matches!(self.header.compression, Compression::DWAA(_) | Compression::DWAB(_)) {
            self.check_dwa_sizes(&chunk.compressed_block)?;
        }
        UncompressedBlock::decompress_chunk(chunk, &self.file.meta, false).map_err(classify)
    }

    /// The library allocates what a DWA chunk says that its sections expand to, however much.
    fn check_dwa_sizes(&self, block: &CompressedBlock) -> Result<()> {
        let bytes = match block {
            CompressedBlock::ScanLine(lines) => &lines.compressed_pixels_le,
            CompressedBlock::Tile(tile) => &tile.compressed_pixels_le,
            _ => return Ok(()),
        };
        let cell = self.header.get_block_data_indices(block).map_err(classify)?;
        let size = self.header.get_absolute_block_pixel_coordinates(cell).map_err(classify)?.size;
        let pixel_len = self.header.channels.bytes_per_pixel;
        // A block that would not shrink is stored raw.
        if bytes.len() == size.area() * pixel_len {
            return Ok(());
        }
        // The transform works on whole squares of 8, and run-length coding can double its input.
        let most = 2 * (size.width() as u64 + 8) * (size.height() as u64 + 8) * pixel_len as u64;
        let (counters, _) = bytes.as_chunks();
        let mut sizes = DWA_EXPANDED_SIZES.iter().filter_map(|&at| counters.get(at));
        if sizes.any(|size| u64::from_le_bytes(*size) > most) {
            return Err(Error::damaged("a DWA chunk claims more data than its pixels can hold"));
        }
        Ok(())
    }

    /// A block holds its rows in order, and each row holds one channel after another.
    fn place(
        &self,
        block: &UncompressedBlock,
        cell: Vec2<usize>,
        channels: &[usize],
        band: &mut [u8],
    ) -> Result<()> {
        let (list, whole) = (&self.header.channels.list, self.header.layer_size);
        let position = cell * self.size;
        let size = self.size.min(whole - position);
        let line_len = size.width() * self.header.channels.bytes_per_pixel;
        let index = block.index;
        if (index.level, index.pixel_position, index.pixel_size) != (Vec2(0, 0), position, size)
            || block.data.len() != line_len * size.height()
        {
            return Err(misplaced());
        }
        let sample_len = |at: usize| list[at].sample_type.bytes_per_sample();
        let pixel_len = channels.len() * sample_len(channels[0]);
        let start = |&at: &usize| size.width() * (0..at).map(sample_len).sum::<usize>();
        let starts: Vec<usize> = channels.iter().map(start).collect();
        let rows = band.chunks_exact_mut(whole.width() * pixel_len);
        for (row, line) in rows.zip(block.data.chunks_exact(line_len)) {
            let row = &mut row[position.x() * pixel_len..][..size.width() * pixel_len];
            match sample_len(channels[0]) {
                2 => interleave::<2>(line, &starts, row),
                _ => interleave::<4>(line, &starts, row),
            }
        }
        Ok(())
    }
}

fn misplaced() -> Error {
    Error::damaged("a chunk is not the one that the table lists in its place")
}

fn interleave<const LEN: usize>(line: &[u8], starts: &[usize], row: &mut [u8]) {
    let (row, _) = row.as_chunks_mut::<LEN>();
    for (channel, &start) in starts.iter().enumerate() {
        let (samples, _) = line[start..].as_chunks::<LEN>();
        for (pixel, sample) in row.chunks_exact_mut(starts.len()).zip(samples) {
            pixel[channel] = *sample;
        }
    }
}

/// Under salvage, gives one warning for each run of lost bands. Otherwise it fails, with the
/// longest run of good rows: those at the top of a cut file, or at its bottom if it runs upwards.
fn report(
    lost: impl Iterator<Item = (Range<usize>, Error)>,
    height: usize,
    intact: &mut Range<usize>,
    context: &Context,
) -> Result<()> {
    let (mut lost, mut good, mut failure) = (lost.peekable(), Vec::new(), None);
    let mut top = 0;
    while let Some((mut rows, error)) = lost.next() {
        while let Some((next, _)) = lost.next_if(|(next, _)| next.start == rows.end) {
            rows.end = next.end;
        }
        good.push(top..rows.start);
        top = rows.end;
        if context.salvages() {
            context.salvage(error, format_args!("rows {} to {} are zeros", rows.start, top - 1))?;
        } else {
            failure.get_or_insert(error);
        }
    }
    good.push(top..height);
    *intact = good.into_iter().max_by_key(Range::len).unwrap_or_default();
    failure.map_or(Ok(()), Err)
}
