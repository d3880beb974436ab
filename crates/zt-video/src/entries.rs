//! The `video` and `timestamps` entries of a track.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use zt_core::codec::{Decoder, Output};
use zt_core::{Attributes, Axis, Context, DType, Entry, Result, Source, Value};
use zt_picture::{Request, chosen_frame};

use crate::bitstream::Parser;
use crate::decode;
use crate::frames::{Frames, Painter};
use crate::options::{Choice, Options, Spacing};
use crate::track::{Display, VideoTrack};
use crate::video::Video;

/// What the tracks of one file share.
pub(crate) struct Opening<'a> {
    pub(crate) source: &'a Source,
    /// The same file, for the packets that are decoded.
    pub(crate) checked: &'a Source,
    pub(crate) options: &'a Options,
    pub(crate) choice: Choice,
    pub(crate) is_checksummed: Arc<AtomicBool>,
    pub(crate) context: &'a Context,
}

impl Opening<'_> {
    /// The entries of frames and of timestamps, with those names.
    pub(crate) fn entries(&self, track: VideoTrack, names: &[String; 2]) -> Result<[Entry; 2]> {
        let Options { transform, builtin_only, .. } = *self.options;
        let parser = Parser::new(&track.coding)?;
        let mut attributes = attributes(&track, &parser);
        // Writers play an entry at its `fps`.
        if let Spacing::Rate(fps) = self.choice.spacing {
            attributes.insert("fps", fps);
        }
        let obstacle = decode::check(&track.coding, &parser, builtin_only).err();
        let painter = Painter::new(parser.size(&track.coding), &track, transform);
        let video = Arc::new(Video::new(track, self.source, self.checked, self.choice.clone()));
        let count = video.index_from_table(&parser, self.context)?;

        let frames = painter.and_then(|painter| {
            let conversion = painter.conversion();
            for (name, value) in conversion.attributes().iter() {
                attributes.insert(name, value.clone());
            }
            let (dtype, shape) = (conversion.dtype().clone(), conversion.frame_shape());
            let axes = conversion.frame_axes();
            let (checksummed, threads) = (self.is_checksummed.clone(), self.context.threads());
            let frames = Frames::new(video.clone(), painter, builtin_only, checksummed, threads);
            Ok(entry(&names[0], dtype, count, &shape, frames)?.with_axes(axes))
        });
        let frames = frames.and_then(|frames| chosen_frame(frames, transform));
        let frames = match (frames, obstacle) {
            (Ok(frames), None) => frames,
            (Ok(frames), Some(obstacle)) => frames.with_obstacle(obstacle),
            (Err(error), _) => Entry::unreadable(&names[0], error),
        };

        let mut timestamps =
            entry(&names[1], DType::F64, count, &[], Timestamps(video))?.with_axes(&[Axis::Frame]);
        if let Some(frame) = Request::of(transform).frame {
            let all = timestamps;
            timestamps = Entry::deferred(&names[1], move || all.select(frame as i64));
        }
        Ok([frames.with_attributes(attributes), timestamps])
    }
}

fn entry(
    name: &str,
    dtype: DType,
    count: Option<usize>,
    row_shape: &[usize],
    decoder: impl Decoder + 'static,
) -> Result<Entry> {
    match count {
        Some(count) => Entry::decoded(name, dtype, &[&[count], row_shape].concat(), decoder),
        None => Entry::counted(name, dtype, row_shape, decoder),
    }
}

fn attributes(track: &VideoTrack, parser: &Parser) -> Attributes {
    let VideoTrack { coding, display: Display { orientation, pixel_aspect, crop }, .. } = track;
    let mut attributes = Attributes::new();
    attributes.insert("codec", coding.codec.name());
    let (numerator, denominator) = track.timeline.tick;
    let (mut divisor, mut rest) = (denominator, numerator);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    attributes.insert("time_base", format!("{}/{}", numerator / divisor, denominator / divisor));
    // Clockwise, after the mirroring that orientations 2, 4, 5 and 7 ask for.
    attributes.insert("rotation", [0, 0, 180, 180, 270, 90, 90, 270][usize::from(orientation - 1)]);
    let pixel_aspect = pixel_aspect.filter(|&aspect| aspect != 1.0);
    for (name, value) in
        [("fps", track.fps), ("duration", track.duration), ("pixel_aspect", pixel_aspect)]
    {
        if let Some(value) = value.filter(|value| value.is_finite() && *value > 0.0) {
            attributes.insert(name, value);
        }
    }
    let (width, height) = parser.size(coding);
    if let Some(crop @ [top, left, rows, columns]) = *crop
        && crop != [0, 0, height, width]
        && top.saturating_add(rows) <= height
        && left.saturating_add(columns) <= width
        && rows.min(columns) > 0
    {
        attributes.insert("crop", crop.into_iter().collect::<Value>());
    }
    let (depth, color) = parser.samples();
    if let Some(depth) = depth.or(coding.depth).or(coding.codec.depth(coding.variant.0)) {
        attributes.insert("depth", depth);
    }
    let color = color.or(coding.color);
    for (name, value) in [("primaries", color.primaries()), ("transfer", color.transfer())] {
        if let Some(value) = value {
            attributes.insert(name, value);
        }
    }
    attributes
}

struct Timestamps(Arc<Video>);

impl Decoder for Timestamps {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let (frames, rows) = (&self.0.index(context)?.frames, output.rows());
        for (seconds, row) in output.bytes()?.as_chunks_mut().0.iter_mut().zip(rows.iter()) {
            *seconds = frames[row].seconds.to_ne_bytes();
        }
        Ok(())
    }

    fn count(&self, context: &Context) -> Result<usize> {
        Ok(self.0.index(context)?.frames.len())
    }
}
