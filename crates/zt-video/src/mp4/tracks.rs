//! The `trak` boxes of a movie (ISO 14496-12, section 8.3).

use std::sync::Arc;

use zt_audio::track::{Packets, Time, Track as AudioCoding};
use zt_bmff::{Fragments, Mp4Box, Mp4Track, Sample};
use zt_core::{Context, Error, Result};

use super::description;
use super::headers::{Headers, timescale};
use crate::audio::AudioTrack;
use crate::listing::{Ending, Listing, Packet, check_packet_count};
use crate::track::{Display, Edit, Lister, Timeline, VideoTrack};

pub(super) struct Track {
    headers: Arc<Headers>,
    boxes: Mp4Track,
    timescale: u32,
    edits: Vec<Edit>,
}

impl Track {
    pub(super) fn new(headers: &Arc<Headers>, trak: Mp4Box, context: &Context) -> Result<Self> {
        let boxes = Mp4Track::new(&headers.file, &headers.moov, trak)?;
        let timescale = timescale(boxes.clock);
        let edits = edits(&boxes.edits(context)?, timescale, headers.timescale);
        Ok(Self { headers: headers.clone(), boxes, timescale, edits })
    }

    fn fragments(&self) -> Fragments<'_> {
        Fragments::Listed(&self.headers.fragments)
    }

    pub(super) fn video(mut self, context: &Context) -> Result<VideoTrack> {
        let (mut packets, mut total) = (Vec::new(), 0_i64);
        let mut instants = 0;
        let entries = self.boxes.samples(self.fragments(), context, |sample| {
            let Sample { offset, len, time, duration, is_key } = sample;
            packets.push(Packet::new(offset, len, time, is_key));
            instants += usize::from(duration == 0);
            total = total.saturating_add(duration);
            check_packet_count(packets.len(), context)
        })?;
        let entry = self.boxes.sample_entry(&entries, context)?;
        let (coding, display) = description::video(&entry, context)?;
        // The edit list of a fragmented file is written before its length is known. Like FFmpeg,
        // let it move the frames in time but hide none.
        if !self.headers.fragments.is_empty()
            && let Some(edit) = std::mem::take(&mut self.edits).first()
        {
            let shift = edit.shown_at.saturating_sub(edit.start);
            packets.iter_mut().for_each(|p| p.time = p.time.saturating_add(shift));
        }
        let shown = |edit: &Edit| (edit.end - edit.start).min(total) as f64;
        let ticks = self.edits.iter().map(shown).reduce(|a, b| a + b);
        let timescale = f64::from(self.timescale);
        start_on_frames(&mut self.edits, &packets);
        let fps = Some(packets.len() as f64 * timescale / total as f64);
        let is_fragmented = !self.headers.fragments.is_empty();
        let mut ending = self.headers.ending.clone();
        // A fragment's header is written ahead of its samples.
        let whole =
            packets.iter().take_while(|packet| packet.lies_within(&self.headers.file.body)).count();
        if is_fragmented && whole < packets.len() {
            packets.truncate(whole);
            if let Ending::Whole = ending {
                ending = Ending::Stopped(Error::damaged("cut short inside a fragment"));
            }
        }
        // Frames that last no time share it with the next; the very last often states none.
        let may_overlap = is_fragmented && instants <= 1;
        Ok(VideoTrack {
            coding,
            display: Display {
                orientation: self.headers.orientation(&self.boxes.trak)?,
                ..display
            },
            fps,
            duration: Some(ticks.unwrap_or(total as f64) / timescale),
            timeline: Timeline { tick: (1, self.timescale.into()), edits: self.edits, may_overlap },
            lister: Lister::Table(Listing { packets, ending, ..Listing::default() }),
        })
    }

    pub(super) fn audio(self, context: &Context) -> Result<AudioTrack> {
        let coding = AudioCoding::from_mp4(&self.boxes, self.fragments(), context)?;
        if self.edits.len() > 1 {
            return Err(Error::unsupported("audio with more than one edit; re-encode it"));
        }
        let edit =
            self.edits.first().copied().unwrap_or(Edit { start: 0, end: i64::MAX, shown_at: 0 });
        let first = self.boxes.first_time(&self.headers.fragments, context)?;
        let skip = edit.start.saturating_sub(first);
        let timescale = self.timescale;
        let start = edit.shown_at.saturating_sub(skip.min(0)) as f64 / f64::from(timescale);
        let time = move |ticks: i64| Time::new(ticks.max(0).unsigned_abs(), timescale.into());
        let is_bounded = edit.end < i64::MAX && self.headers.fragments.is_empty();
        Ok(AudioTrack {
            coding: coding.clone(),
            skip: (!self.edits.is_empty()).then(|| time(skip)),
            start: Box::new(move |_| Ok(start)),
            packets: Box::new(move |context| {
                let mut packets =
                    Packets::from_mp4(&self.boxes, &coding, self.fragments(), context)?;
                self.headers.ending.clone().end_sound(&mut packets, context)?;
                if is_bounded {
                    packets.set_length(time(edit.end - edit.start));
                }
                Ok(packets)
            }),
        })
    }
}

/// The parts that an edit list shows, in the track's ticks.
fn edits(list: &[zt_bmff::Edit], timescale: u32, movie_timescale: u32) -> Vec<Edit> {
    let (mut edits, mut shown_at) = (Vec::new(), 0_i64);
    for &zt_bmff::Edit { duration, start, .. } in list {
        let scaled = u128::from(duration) * u128::from(timescale);
        let rounded = (scaled + u128::from(movie_timescale / 2)) / u128::from(movie_timescale);
        let duration = i64::try_from(rounded).unwrap_or(i64::MAX);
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
    edits
}

/// An edit that starts between two frames shows the later one at once, as in FFmpeg.
fn start_on_frames(edits: &mut [Edit], packets: &[Packet]) {
    let mut times: Vec<i64> = packets.iter().map(|packet| packet.time).collect();
    times.sort_unstable();
    for edit in edits {
        let first = times.get(times.partition_point(|&time| time < edit.start));
        edit.start = first.map_or(edit.start, |&time| time.min(edit.end));
    }
}
