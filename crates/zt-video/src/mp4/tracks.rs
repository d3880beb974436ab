//! The `trak` boxes of a movie (ISO 14496-12, section 8.3).

use std::sync::Arc;

use zt_audio::codec::{Packets, Time};
use zt_core::{Context, Error, Result};

use super::boxes::{Boxes, FullBox};
use super::fragments::Run;
use super::samples::{Samples, chunks};
use super::{Headers, description};
use crate::audio::{AudioTrack, push_span};
use crate::track::{Edit, Listing, Timeline, VideoTrack, check_packet_count};

/// The ticks in a second and the duration in seconds, from an `mvhd` or `mdhd` box.
pub(super) fn clock(body: &[u8]) -> Result<(u32, Option<f64>)> {
    let FullBox { time_len, mut fields, .. } = FullBox::parse(body)?;
    // As FFmpeg, take the zero that some writers leave for 1.
    let timescale = fields.skip(2 * time_len)?.u32()?.max(1);
    let duration = fields.uint(time_len)?;
    let is_known = duration != 0 && duration != u64::MAX >> (64 - 8 * time_len);
    Ok((timescale, is_known.then(|| duration as f64 / f64::from(timescale))))
}

pub(super) struct Track<'a> {
    headers: &'a Arc<Headers>,
    /// The track's place among the `trak` boxes.
    position: usize,
    id: u32,
    matrix: [i32; 4],
    timescale: u32,
    edits: Vec<Edit>,
    tables: Boxes<'a>,
    is_external: bool,
}

/// What a track holds: `vide`, `soun` and so on.
pub(super) fn handler(trak: &[u8]) -> Result<[u8; 4]> {
    let media = Boxes::parse(trak)?.child(b"mdia")?;
    FullBox::parse(media.require(b"hdlr")?)?.fields.skip(4)?.array()
}

impl<'a> Track<'a> {
    pub(super) fn parse(headers: &'a Arc<Headers>, position: usize) -> Result<Self> {
        let movie = Boxes::parse(&headers.movie)?;
        let boxes = Boxes::parse(movie.all(b"trak").nth(position).unwrap_or_default())?;
        let FullBox { time_len, mut fields, .. } = FullBox::parse(boxes.require(b"tkhd")?)?;
        let id = fields.skip(2 * time_len)?.u32()?;
        fields.skip(20 + time_len)?;
        let matrix = [fields.i32()?, fields.i32()?, fields.skip(4)?.i32()?, fields.i32()?];
        let media = boxes.child(b"mdia")?;
        let timescale = clock(media.require(b"mdhd")?)?.0;
        let list = Boxes::parse(boxes.find(b"edts").unwrap_or_default())?.find(b"elst");
        let movie_timescale = clock(movie.require(b"mvhd")?)?.0;
        let edits = list.map_or(Ok(Vec::new()), |list| edits(list, timescale, movie_timescale))?;
        let information = media.child(b"minf")?;
        let (tables, is_external) = (information.child(b"stbl")?, is_external(&information));
        Ok(Self { headers, position, id, matrix, timescale, edits, tables, is_external })
    }

    fn runs(&self) -> Result<Vec<Run<'a>>> {
        if self.is_external {
            return Err(Error::unsupported("the track's data is in another file"));
        }
        let mut runs = Vec::new();
        if !self.headers.fragments.is_empty() {
            let extends = Boxes::parse(&self.headers.movie)?.child(b"mvex")?;
            for fragment in &self.headers.fragments {
                runs.extend(fragment.runs(&extends, self.id)?);
            }
        }
        Ok(runs)
    }

    fn samples(&self, context: &Context) -> Result<Samples> {
        let check_count = |count: usize| {
            if count as u64 > self.headers.file_size {
                return Err(Error::damaged(format!("{count} samples cannot fit the file")));
            }
            check_packet_count(count, context)
        };
        let mut samples = Samples::parse(&self.tables, &check_count)?;
        self.runs()?.into_iter().try_for_each(|run| run.append_to(&mut samples, &check_count))?;
        Ok(samples)
    }

    pub(super) fn video(mut self, context: &Context) -> Result<VideoTrack> {
        let mut samples = self.samples(context)?;
        let (tag, body) = description::choose(&self.tables, &samples.descriptions)?;
        let (coding, pixel_aspect) = description::video(tag, body)?;
        // The edit list of a fragmented file is written before its length is known. Like FFmpeg,
        // let it move the frames in time but hide none.
        if !self.headers.fragments.is_empty()
            && let Some(edit) = std::mem::take(&mut self.edits).first()
        {
            let shift = edit.shown_at.saturating_sub(edit.start);
            samples.packets.iter_mut().for_each(|p| p.time = p.time.saturating_add(shift));
        }
        let shown = |edit: &Edit| (edit.end - edit.start).min(samples.duration) as f64;
        let ticks = self.edits.iter().map(shown).reduce(|a, b| a + b);
        let timescale = f64::from(self.timescale);
        start_on_frames(&mut self.edits, &samples);
        Ok(VideoTrack {
            coding,
            orientation: orientation(self.matrix),
            pixel_aspect,
            fps: Some(samples.packets.len() as f64 * timescale / samples.duration as f64),
            duration: Some(ticks.unwrap_or(samples.duration as f64) / timescale),
            timeline: Timeline { tick: (1, self.timescale.into()), edits: self.edits },
            listing: Listing::Table(samples.packets),
        })
    }

    pub(super) fn audio(self) -> Result<AudioTrack> {
        let (tag, body) = description::choose(&self.tables, &[])?;
        let coding = description::audio(tag, body, self.timescale)?;
        if self.edits.len() > 1 {
            return Err(Error::unsupported("audio with more than one edit; re-encode it"));
        }
        let edit =
            self.edits.first().copied().unwrap_or(Edit { start: 0, end: i64::MAX, shown_at: 0 });
        let is_all_fragments = chunks(&self.tables)?.is_empty();
        let first_run = self.runs()?.first().and_then(|run| run.time);
        let first = first_run.filter(|_| is_all_fragments).unwrap_or(0);
        let skip = edit.start.saturating_sub(first);
        let timescale = self.timescale;
        let start = edit.shown_at.saturating_sub(skip.min(0)) as f64 / f64::from(timescale);
        let time = move |ticks: i64| Time::new(ticks.max(0).unsigned_abs(), timescale.into());
        let is_bounded = edit.end < i64::MAX && self.headers.fragments.is_empty();
        let (headers, position) = (self.headers.clone(), self.position);
        let frame_len = coding.pcm_frame_len();
        Ok(AudioTrack {
            coding,
            skip: (!self.edits.is_empty()).then(|| time(skip)),
            start: Box::new(move |_| Ok(start)),
            packets: Box::new(move |context| {
                let mut packets =
                    Track::parse(&headers, position)?.audio_packets(frame_len, context)?;
                if is_bounded {
                    packets.set_length(time(edit.end - edit.start));
                }
                Ok(packets)
            }),
        })
    }

    /// PCM has a sample for every instant, so it is listed by the chunk.
    fn audio_packets(&self, pcm_frame_len: Option<u64>, context: &Context) -> Result<Packets> {
        let mut packets = Packets::new();
        if let Some(frame_len) = pcm_frame_len {
            for chunk in chunks(&self.tables)? {
                push_span(
                    &mut packets,
                    chunk.offset,
                    frame_len.saturating_mul(chunk.samples.into()),
                )?;
            }
            self.runs()?.iter().try_for_each(|run| push_span(&mut packets, run.offset, run.len))?;
        } else {
            let samples = self.samples(context)?;
            description::choose(&self.tables, &[&[1], &samples.descriptions[..]].concat())?;
            samples.packets.iter().for_each(|packet| packets.push(packet.offset, packet.len));
        }
        Ok(packets)
    }
}

/// Reads an edit list into the track's ticks (section 8.6.6).
fn edits(list: &[u8], timescale: u32, movie_timescale: u32) -> Result<Vec<Edit>> {
    let list = FullBox::parse(list)?;
    let time_len = list.time_len;
    let (mut edits, mut shown_at) = (Vec::new(), 0_i64);
    for mut row in list.table(2 * time_len + 4)? {
        let scaled = u128::from(row.uint(time_len)?) * u128::from(timescale);
        let rounded = (scaled + u128::from(movie_timescale / 2)) / u128::from(movie_timescale);
        let duration = i64::try_from(rounded).unwrap_or(i64::MAX);
        let start = if time_len == 4 { row.i32()?.into() } else { row.uint(8)?.cast_signed() };
        // A negative start marks a pause.
        if start >= 0 {
            edits.push(Edit { start, end: start.saturating_add(duration), shown_at });
        }
        shown_at = shown_at.saturating_add(duration);
    }
    // A lone edit of no duration was written before the length was known.
    if let [only] = &mut edits[..]
        && only.end == only.start
    {
        only.end = i64::MAX;
    }
    Ok(edits)
}

/// An edit that starts between two frames shows the later one at once, as in FFmpeg.
fn start_on_frames(edits: &mut [Edit], samples: &Samples) {
    let mut times: Vec<i64> = samples.packets.iter().map(|packet| packet.time).collect();
    times.sort_unstable();
    for edit in edits {
        let first = times.get(times.partition_point(|&time| time < edit.start));
        edit.start = first.map_or(edit.start, |&time| time.min(edit.end));
    }
}

/// Whether the first data reference names a file other than this one (section 8.7.2).
fn is_external(information: &Boxes<'_>) -> bool {
    let first = || {
        let references = information.child(b"dinf").ok()?.find(b"dref")?.get(8..)?;
        let (_, body) = Boxes::parse(references).ok()?.iter().next()?;
        FullBox::parse(body).ok()
    };
    first()
        .is_some_and(|entry| entry.flags & 1 == 0 && entry.fields.0.iter().any(|&byte| byte != 0))
}

/// The EXIF orientation nearest to a matrix that takes (x, y) to (ax + cy, bx + dy).
fn orientation([a, b, c, d]: [i32; 4]) -> u8 {
    if a.unsigned_abs() >= b.unsigned_abs() {
        [[1, 4], [2, 3]][usize::from(a < 0)][usize::from(d < 0)]
    } else {
        [[5, 6], [8, 7]][usize::from(b < 0)][usize::from(c < 0)]
    }
}
