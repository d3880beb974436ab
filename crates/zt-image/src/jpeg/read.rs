//! The entry of a JPEG file, and what is salvaged from a damaged one.

use std::ops::Range;

use zt_core::{Context, DType, Entry, Result, Source};
use zt_picture::{Conversion, Model, Picture, Transform};

use super::color::JpegColor;
use super::header::{Coding, Header};
use super::stream::JpegStream;
use super::view::{Progress, View};

/// A block of 8 by 8 shrinks to its mean, and no further.
const MAX_REDUCTION: usize = 8;

pub(super) fn entry(source: &Source, transform: Transform) -> Result<Entry> {
    let mut header = Header::default();
    let (frame, _) = header.read_to_first_scan(&mut source.reader())?;
    let model = match frame.components.len() {
        1 => Model::Gray,
        3 => Model::Rgb,
        4 => Model::Cmyk,
        channels => Model::Other { name: "multichannel", channels },
    };
    let dtype = if frame.precision > 8 { DType::U16 } else { DType::U8 };
    let mut picture = Picture::new(frame.height, frame.width, dtype, model);
    picture.bits = frame.precision;
    picture.orientation = header.orientation();

    let mut conversion = Conversion::new(&picture, transform)?;
    let mut view = View::whole(&frame);
    if matches!(frame.coding, Coding::Sequential | Coding::Progressive) {
        let reduction = 1 << conversion.max_reduction().clamp(1, MAX_REDUCTION).ilog2();
        conversion = conversion.reduced(reduction)?;
        let needed = conversion.needed();
        view = View { reduction, rows: needed.rows(), columns: needed.columns() };
        conversion = conversion.with_input(needed)?;
    }
    let source = source.clone();
    conversion.still_by_rows(move |pixels, intact, context| {
        decode(&source.bytes(0, source.size())?, &view, pixels, intact, context)
    })
}

fn decode(
    file: &[u8],
    view: &View,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
    context: &Context,
) -> Result<()> {
    let stream = JpegStream::of_file(file)?;
    let (color, mut progress) = (JpegColor::Declared, Progress::default());
    let Err(error) = stream.decode_view(color, view, pixels, &mut progress, context) else {
        return Ok(());
    };
    let Progress { exact_rows, written_rows, finished_scans } = progress;
    if context.salvages() && finished_scans > 0 {
        let outcome = format_args!("no row is exact: the picture stops at scan {finished_scans}");
        context.salvage(error, outcome)?;
        // The scan that failed has changed some coefficients, so the others are read afresh.
        let finished = stream.first_scans(finished_scans);
        return finished.decode_view(color, view, pixels, &mut progress, context);
    }
    if context.salvages() && written_rows > exact_rows {
        let stored = |row: usize| (view.rows.start + row) * view.reduction;
        let span = |rows: Range<usize>| {
            let end = stored(rows.end).min(stream.height());
            format!("rows {} to {}", stored(rows.start), end - 1)
        };
        let mut outcome = format!("{} may be wrong", span(exact_rows..written_rows));
        if written_rows < view.rows.len() {
            outcome += &format!(", and {} are zeros", span(written_rows..view.rows.len()));
        }
        let row_len = pixels.len() / view.rows.len();
        pixels[written_rows * row_len..].fill(0);
        return context.salvage(error, outcome);
    }
    *intact = 0..exact_rows;
    Err(error)
}
