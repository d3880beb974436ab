//! The `video` and `timestamps` entries of a track, and the index that they share.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use zt_core::codec::{Decoder, Output};
use zt_core::{Attributes, Context, DType, Entry, Result, Source};

use crate::bitstream::Parser;
use crate::codec::Codec;
use crate::frames::Frames;
use crate::index::{Index, Stream};
use crate::movie::Options;
use crate::track::{Coding, Listing, Timeline, VideoTrack};

/// What the tracks of one file share.
pub(crate) struct Opening<'a> {
    pub(crate) source: &'a Source,
    pub(crate) options: &'a Options,
    /// The presentation times to keep.
    pub(crate) window: Range<f64>,
    pub(crate) is_checksummed: Arc<OnceLock<bool>>,
    pub(crate) context: &'a Context,
}

impl Opening<'_> {
    /// The entries of frames and of timestamps, with those names.
    pub(crate) fn entries(&self, track: VideoTrack, names: &[String; 2]) -> Result<[Entry; 2]> {
        let mut attributes = attributes(&track);
        let VideoTrack { coding, listing, timeline, orientation, .. } = track;
        let parser = Parser::new(&coding)?;
        let size = parser.size(&coding);
        let video = Arc::new(Video {
            source: self.source.clone(),
            coding: Arc::new(coding),
            listing,
            timeline,
            window: self.window.clone(),
            index: OnceLock::new(),
            indexing: Mutex::new(()),
        });
        let count = video.index_from_table(&parser, self.context)?;
        let frames = Frames::new(video.clone(), size, orientation, self).and_then(|frames| {
            for (name, value) in frames.conversion().attributes().iter() {
                attributes.insert(name, value.clone());
            }
            let (dtype, shape) = (frames.conversion().dtype().clone(), frames.conversion().shape());
            entry(&names[0], dtype, count, &shape, frames)
        });
        let frames = frames.unwrap_or_else(|error| Entry::unreadable(&names[0], error));
        let timestamps = entry(&names[1], DType::F64, count, &[], Timestamps(video))?;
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

fn attributes(track: &VideoTrack) -> Attributes {
    let mut attributes = Attributes::new();
    attributes.insert("codec", track.coding.codec.name());
    let (numerator, denominator) = track.timeline.tick;
    let (mut divisor, mut rest) = (denominator, numerator);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    attributes.insert("time_base", format!("{}/{}", numerator / divisor, denominator / divisor));
    // Clockwise, after the mirroring that orientations 2, 4, 5 and 7 ask for.
    attributes
        .insert("rotation", [0, 0, 180, 180, 270, 90, 90, 270][usize::from(track.orientation - 1)]);
    let pixel_aspect = track.pixel_aspect.filter(|&aspect| aspect != 1.0);
    for (name, value) in
        [("fps", track.fps), ("duration", track.duration), ("pixel_aspect", pixel_aspect)]
    {
        if let Some(value) = value.filter(|value| value.is_finite() && *value > 0.0) {
            attributes.insert(name, value);
        }
    }
    attributes
}

/// A track whose index is built when it is first needed.
pub(crate) struct Video {
    source: Source,
    coding: Arc<Coding>,
    listing: Listing,
    timeline: Timeline,
    window: Range<f64>,
    index: OnceLock<Index>,
    /// Keeps two readers from scanning the file at once.
    indexing: Mutex<()>,
}

impl Video {
    /// Builds the index and counts the frames, if the headers are enough for that.
    fn index_from_table(&self, parser: &Parser, context: &Context) -> Result<Option<usize>> {
        let Listing::Table(packets) = &self.listing else { return Ok(None) };
        if parser.may_hide(packets) {
            return Ok(None);
        }
        let stream = Stream::new(self.source.clone(), self.coding.clone(), packets.clone());
        let shows = vec![true; stream.packets.len()];
        let index = Index::new(stream, &shows, &self.timeline, &self.window, context)?;
        Ok(index.starts_cleanly().then(|| self.index.get_or_init(|| index).frames.len()))
    }

    pub(crate) fn index(&self, context: &Context) -> Result<&Index> {
        let _indexing = self.indexing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = self.scan(context)?;
        Ok(self.index.get_or_init(|| index))
    }

    fn scan(&self, context: &Context) -> Result<Index> {
        let packets = match &self.listing {
            Listing::Table(packets) => packets.clone(),
            Listing::Scan(scan) => scan(context)?,
        };
        let mut stream = Stream::new(self.source.clone(), self.coding.clone(), packets);
        stream.start_at_keyframe(context)?;
        let mut shows = stream.examine(context)?;
        if self.coding.codec == Codec::Mpeg4 && shows.contains(&false) {
            stream.unpack_mpeg4(&shows, context)?;
            shows = stream.examine(context)?;
        }
        let mut index = Index::new(stream, &shows, &self.timeline, &self.window, context)?;
        index.drop_leading_frames()?;
        Ok(index)
    }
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
