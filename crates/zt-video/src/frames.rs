//! Plans a read of frames, and shares it among threads by keyframe.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use zt_core::codec::{Decoder, Indices, Output, Verification};
use zt_core::{Context, DType, Error, Integrity, Result};
use zt_picture::{Conversion, Model, Orientation};

use crate::color::ColorTags;
use crate::cursor::{Cursor, Run, Target};
use crate::decode::{self, Picture};
use crate::index::Index;
use crate::movie::Options;
use crate::video::{Opening, Video};

pub(crate) struct Frames {
    video: Arc<Video>,
    /// The width and height that the headers state, and the way from there to the output.
    size: (usize, usize),
    conversion: Conversion,
    orientation: u8,
    options: Options,
    is_checksummed: Arc<OnceLock<bool>>,
}

fn conversion(
    (width, height): (usize, usize),
    orientation: u8,
    options: &Options,
) -> Result<Conversion> {
    let mut picture = zt_picture::Picture::new(height, width, DType::U8, Model::Rgb);
    picture.orientation = Orientation::from_exif(orientation.into());
    Conversion::new(&picture, options.transform)
}

impl Frames {
    pub(crate) fn new(
        video: Arc<Video>,
        size: (u32, u32),
        orientation: u8,
        opening: &Opening<'_>,
    ) -> Result<Self> {
        let (size, options) = ((size.0 as usize, size.1 as usize), *opening.options);
        let conversion = conversion(size, orientation, &options)?;
        let is_checksummed = opening.is_checksummed.clone();
        Ok(Self { video, size, conversion, orientation, options, is_checksummed })
    }

    pub(crate) fn conversion(&self) -> &Conversion {
        &self.conversion
    }

    fn fill(
        &self,
        picture: &dyn Picture,
        tags: ColorTags,
        slot: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let write = |rgb: &mut [u8]| picture.write_rgb(tags, rgb, context);
        if picture.size() == self.size {
            return self.conversion.fill(slot, context, write);
        }
        let own = conversion(picture.size(), self.orientation, &self.options)?;
        if own.shape() != self.conversion.shape() {
            let ((width, height), (usual_width, usual_height)) = (picture.size(), self.size);
            return Err(Error::unsupported(format!(
                "a frame is {height}x{width} in a video of {usual_height}x{usual_width}; ask for a resize"
            )));
        }
        own.fill(slot, context, write)
    }

    fn check_slice_ends(&self, context: &Context) -> Result<()> {
        let stream = &self.video.index(context)?.stream;
        let checker =
            decode::open_checker(&stream.coding, stream.parser()?, self.options.builtin_only);
        let (Some(mut checker), mut bytes) = (checker, Vec::new()) else { return Ok(()) };
        checker.restart()?;
        for packet in 0..stream.packets.len() {
            context.check_interrupt()?;
            stream.read(packet, &mut bytes)?;
            checker.send(packet, &bytes, stream.packets[packet].is_key)?;
            if checker.receive()?.is_some_and(|decoded| !decoded.is_whole) {
                return Err(Error::damaged(format!(
                    "packet {packet}: a slice overruns its picture"
                )));
            }
        }
        Ok(())
    }

    fn cursor(&self, index: &Index) -> Result<Cursor> {
        let parser = index.stream.parser()?;
        let backend = decode::open(&index.stream.coding, parser, self.options.builtin_only)?;
        Ok(Cursor::new(backend, parser.clone()))
    }
}

/// Groups the wanted frames by the keyframe that they are decoded from.
fn plan<'a>(
    index: &Index,
    rows: &Indices,
    output: &'a mut [u8],
    context: &Context,
) -> Result<Vec<Run<'a>>> {
    let slots = output.chunks_exact_mut(output.len() / rows.len());
    let mut wanted: Vec<_> = rows.iter().map(|row| index.frames[row].rank).zip(slots).collect();
    wanted.sort_by_key(|&(rank, _)| rank);
    let mut runs: Vec<Run<'a>> = Vec::new();
    for (rank, slot) in wanted {
        context.check_interrupt()?;
        let (packet, keyframe) = index.locate(rank)?;
        let target = Target { rank, packet, slot, is_filled: false };
        match runs.last_mut() {
            Some(run) if run.keyframe == keyframe => run.targets.push(target),
            _ => runs.push(Run { keyframe, targets: vec![target], is_continued: true }),
        }
    }
    // The last run may go on in the next call of a stream. The others go on only into an open group
    // that they have entered already, and only if no other thread could take that group.
    for next in 1..runs.len() {
        let overlaps = runs[next].keyframe <= runs[next - 1].last_packet();
        runs[next - 1].is_continued = overlaps && context.threads() == 1;
    }
    Ok(runs)
}

impl Decoder for Frames {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let index = self.video.index(context)?;
        context.check_decoded_bytes((self.size.0 as u64 * self.size.1 as u64).saturating_mul(3))?;
        let mut first = Some(output.resume().map_or_else(|| self.cursor(index), Ok)?);
        let runs = plan(index, output.rows(), output.bytes()?, context)?;
        let last = runs.len() - 1;
        let tags = index.stream.coding.color;
        let fill = |picture: &dyn Picture, slot: &mut [u8]| self.fill(picture, tags, slot, context);
        let (idle, suspended) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        let jobs = runs.into_iter().enumerate().map(|(number, run)| (number, run, first.take()));
        context.for_each(jobs, |(number, mut run, cursor): (_, _, Option<Cursor>)| {
            let cursor =
                cursor.or_else(|| idle.lock().unwrap_or_else(PoisonError::into_inner).pop());
            let mut cursor = cursor.map_or_else(|| self.cursor(index), Ok)?;
            cursor.run(index, &mut run, &fill, context)?;
            let place = if number == last { &suspended } else { &idle };
            place.lock().unwrap_or_else(PoisonError::into_inner).push(cursor);
            Ok(())
        })?;
        if let Some(cursor) = suspended.into_inner().unwrap_or_else(PoisonError::into_inner).pop() {
            output.suspend(cursor);
        }
        Ok(())
    }

    fn count(&self, context: &Context) -> Result<usize> {
        Ok(self.video.index(context)?.frames.len())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        self.check_slice_ends(verification.context())?;
        let is_checksummed = self.is_checksummed.get() == Some(&true);
        Ok(if is_checksummed { Integrity::Checksummed } else { Integrity::Decoded })
    }
}
