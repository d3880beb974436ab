//! Inflates one image, checks all of its checksums, and tells which rows damage has spared.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use zt_core::codec::Buffer;
use zt_core::{Context, Error, ErrorKind, Result, Source};
use zt_deflate::{End, Inflater, Stream, Wrapper};
use zt_picture::PutRows;

use super::data::{Data, Place};
use super::header::Header;
use super::rows::Rows;

/// An image up to this size is inflated in one call, which is twice as fast but cannot be
/// interrupted. A larger one is streamed.
const MAX_WHOLE_LEN: usize = 256 << 20;

/// That call holds the stream and the filtered image. Past this size, the first may be only half as
/// long as the second, and the second must be freed as the pixels are written.
const SMALL_LEN: usize = 32 << 20;

/// Inflating is slow on pieces as short as a row.
const WINDOW_LEN: usize = 128 << 10;

/// Decodes the image at `place`, `width` pixels wide, into all of `pixels`.
pub(crate) fn read_image(
    source: &Source,
    place: Place,
    (header, width): (&Header, usize),
    pixels: &mut [u8],
    intact: &mut Range<usize>,
    context: &Context,
) -> Result<()> {
    let height = pixels.len() / (width * header.pixel_len());
    read(source, place, Rows { header, width, height, pixels, put: None, intact, context })
}

/// As [`read_image`], holding one row at a time. The rows of an interlaced image are of no use.
pub(crate) fn stream_image(
    source: &Source,
    place: Place,
    (header, height, width): (&Header, usize, usize),
    put: &mut PutRows<'_>,
    context: &Context,
) -> Result<()> {
    let (pixels, intact) = (&mut context.allocate(width * header.pixel_len())?, &mut (0..0));
    read(source, place, Rows { header, width, height, pixels, put: Some(put), intact, context })
}

fn read(source: &Source, place: Place, mut rows: Rows<'_, '_>) -> Result<()> {
    // Rows that have been handed on cannot be decoded a second time.
    let (context, can_repeat) = (rows.context, rows.put.is_none());
    let mut data = Data::new(source, place, context);
    let outcome = if can_repeat && inflate_whole(&mut data, &mut rows)? {
        Ok(())
    } else {
        data = Data::new(source, place, context);
        inflate_streamed(&mut data, &mut rows)
    };
    if let Err(Stop::Failed(error)) = outcome {
        return Err(error);
    }
    data.finish()?;
    if let Some((error, trusted_len)) = data.fault {
        // A changed byte may show many rows later, so only what precedes its chunk is believed.
        if can_repeat && outcome.is_err() {
            let trusted = Data::new(source, place, context).take(trusted_len);
            if let Err(Stop::Failed(error)) = inflate_streamed(trusted, &mut rows) {
                return Err(error);
            }
        }
        return Err(error);
    }
    match (outcome, data.break_off) {
        (Ok(()), None) => {}
        (Ok(()), Some(error)) => {
            context.remark(format_args!("there is no whole IEND chunk: {}", error.message()));
        }
        (Err(Stop::Cut), Some(_)) if rows.are_complete() => {
            context.remark("the file is cut short in the checksums that follow its last pixel");
        }
        (Err(Stop::Cut), error) => {
            return Err(error.unwrap_or_else(|| Error::damaged("the image data ends too soon")));
        }
        (Err(Stop::Corrupt(error) | Stop::Failed(error)), _) => return Err(error),
    }
    Ok(())
}

/// Whether the stream of the image at `place` reaches its end.
#[cfg(feature = "apng")]
pub(crate) fn has_whole_stream(source: &Source, place: Place, context: &Context) -> Result<bool> {
    let stream = Stream::new(Wrapper::Zlib, Data::new(source, place, context));
    match drain(stream, context) {
        Err(Stop::Failed(error)) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

/// Why a stream did not reach its end.
enum Stop {
    /// It ran out. The rows before are right.
    Cut,
    Corrupt(Error),
    /// For no fault of the file's.
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error.io_error().map(io::Error::kind) {
            _ if error.kind() != ErrorKind::Damaged => Self::Failed(error),
            Some(io::ErrorKind::UnexpectedEof) => Self::Cut,
            _ => Self::Corrupt(error),
        }
    }
}

/// Returns whether it succeeded. What is wrong otherwise is left for the streamed way to find.
fn inflate_whole(data: &mut Data<'_>, rows: &mut Rows<'_, '_>) -> Result<bool> {
    let len = rows.filtered_len();
    let is_short = data.file_len() <= SMALL_LEN.max(len / 2) as u64;
    // The first pass of an interlaced image touches all of its pages, and only Unix takes any back.
    let can_free = cfg!(unix) && !rows.header.interlaced;
    let max_len = if is_short && can_free { MAX_WHOLE_LEN } else { SMALL_LEN };
    if len > max_len || rows.context.check_decoded_bytes(len as u64).is_err() {
        return Ok(false);
    }
    // No sane stream is much longer than its image, and the file may hold many more frames.
    let most = len + len / 4 + 1024;
    let mut deflated = Buffer::zeroed(data.file_len().min(most as u64) as usize)?;
    let mut filled = 0;
    loop {
        let piece = data.fill_buf()?;
        let piece_len = piece.len();
        if piece_len == 0 {
            break;
        }
        let Some(room) = deflated.get_mut(filled..filled + piece_len) else { return Ok(false) };
        room.copy_from_slice(piece);
        filled += piece_len;
        data.consume(piece_len);
    }
    let mut filtered = rows.context.allocate(len)?;
    let inflated = Inflater::new().inflate(Wrapper::Zlib, &deflated[..filled], &mut filtered);
    // The pixels take no memory until they are written, so freeing it first lowers the peak.
    drop(deflated);
    Ok((inflated.end, inflated.len) == (End::Whole, len) && rows.read(&mut Spent(filtered)).is_ok())
}

/// Bytes whose memory is freed as they are read.
struct Spent(Buffer);

impl Read for Spent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (&self.0[..]).read(buffer)?;
        self.0.advance(len);
        Ok(len)
    }
}

fn inflate_streamed(data: impl BufRead, rows: &mut Rows<'_, '_>) -> std::result::Result<(), Stop> {
    let mut stream = BufReader::with_capacity(WINDOW_LEN, Stream::new(Wrapper::Zlib, data));
    if let Err(stop) = rows.read(&mut stream).map_err(Stop::from) {
        // Nothing tells where a corrupt stream began to go wrong.
        if matches!(stop, Stop::Corrupt(_)) {
            *rows.intact = 0..0;
        }
        return Err(stop);
    }
    // Data beyond the last row is harmless, once the checksum has shown that it was written so.
    if drain(stream, rows.context)? > 0 {
        rows.context.remark("the image data goes on past the last row");
    }
    Ok(())
}

fn drain(mut stream: impl Read, context: &Context) -> std::result::Result<u64, Stop> {
    let mut total = 0;
    loop {
        context.check_interrupt()?;
        let mut piece = stream.by_ref().take(WINDOW_LEN as u64);
        match io::copy(&mut piece, &mut io::sink()).map_err(Error::from_codec)? {
            0 => return Ok(total),
            len => total += len,
        }
    }
}
