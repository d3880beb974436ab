//! MPEG audio of layers I, II and III (ISO/IEC 11172-3 and 13818-3).

mod decode;
mod header;
mod layer3;
mod xing;

use std::sync::Arc;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Integrity, Result, Source};

pub(crate) use self::decode::Mpeg;
use self::header::{FRAMING, Header};
use self::xing::Summary;
use crate::ahead::ReadAhead;
use crate::coder::Coder;
use crate::entry::Audio;
use crate::frames::Frames;
use crate::id3;
use crate::indexed::Indexed;
use crate::sampling::Sampling;
use crate::stream::{Cut, Opened, warn_of_cut_frame};
use crate::tags::Tags;
use crate::timeline::{Timeline, Trim};

/// MP3 files, and those of layers I and II. The delay and padding that a LAME tag states are
/// removed. The length is known on opening if that tag matches the size of the file; otherwise
/// the frames are counted when it is first needed.
#[derive(Clone, Debug, Default)]
pub struct Mp3 {
    sampling: Sampling,
}

impl Mp3 {
    /// Reads all of the audio, as it is stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window, rate and mix that are read.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling }
    }
}

impl Format for Mp3 {
    fn name(&self) -> &'static str {
        "mp3"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["mp3", "mp2", "mp1", "mpga"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        let is_tagged = head.starts_with(b"ID3");
        // There is no signature, and junk before the first frame is common.
        if id3::content_matches(head, source, |content| has_frames(content, is_tagged)) {
            return Confidence::Likely;
        }
        Confidence::IfNamed
            .when(is_tagged || head.starts_with(&[0]) || str::from_utf8(head).is_err())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let content = id3::read_trailing(&id3::read_leading(source, &mut tags)?, &mut tags)?;
        let audio = open(&content, self.sampling.mono, context)?;
        Ok(tags.attach(audio.into_entry("audio", self.sampling)?.into()))
    }
}

/// Whether `head` starts with frames, or, after a tag, has them anywhere.
fn has_frames(head: &[u8], is_tagged: bool) -> bool {
    let is_other_format = head.starts_with(b"fLaC") || head.starts_with(b"RIFF");
    let starts = if is_tagged && !is_other_format { head.len() } else { 1 };
    (0..starts).any(|start| FRAMING.run_at(&head[start..]).is_some())
}

fn open(content: &Source, mixes: bool, context: &Context) -> Result<Audio> {
    let mut ahead = ReadAhead::new(content);
    let start = FRAMING.find_first(&mut ahead)?.map_or(content.size(), |(start, _)| start);
    let first = Header::parse(ahead.up_to(start, header::LEN)?).ok_or_else(|| {
        Error::damaged("there is no run of MPEG audio frames with a stated bit rate")
    })?;
    if start > 0 {
        context.remark(format_args!("{start} bytes before the first frame are not audio"));
    }
    let summary = Summary::parse(&first, ahead.up_to(start, first.len)?);
    let stored_bytes = content.size() - start;
    let summary_len = if summary.is_some() { first.len } else { 0 };
    let frames = content.slice(start + summary_len, stored_bytes.saturating_sub(summary_len))?;
    // The frame that holds a summary need not have the channels of the others.
    let header = Header::parse(ahead.up_to(start + summary_len, header::LEN)?).unwrap_or(first);
    let coder = Arc::new(Mpeg::of(&header, mixes)?);

    let len = summary.and_then(|summary| summary.exact_len(stored_bytes));
    let stated_len = summary.and_then(|summary| summary.stated_len(stored_bytes));
    let len = len.filter(|_| !context.salvages());
    let audio = Audio::lazy(coder.spec().clone(), len, move |context| {
        let stated = summary.and_then(|summary| summary.frames);
        let Frames { spans, index, stops_short, cut } =
            coder.framing().scan(&frames, stated, context)?;
        let (found, data) = (index.packets() as u64, spans.join(&frames)?);
        coder.inspect(&data, &index)?;
        let mut trim = summary.map_or(Trim::default(), |summary| summary.trim(found));
        // The padding may be longer than the frames that are lost.
        trim.most = summary.and_then(|summary| summary.len_before_loss(found, stored_bytes));
        let timeline = Timeline::new(index.samples(), &[], trim);
        let cut = match (cut, trim.most) {
            (Some(error), declared) => Some(Cut { error, declared }),
            (None, Some(declared)) => Cut::short(declared, timeline.len()),
            (None, None) => None,
        };
        if cut.is_none() && (stops_short || trim.most.is_some()) {
            warn_of_cut_frame(timeline.len(), context)?;
        }
        let (coder, integrity, context) = (coder.clone(), Integrity::Decoded, context.clone());
        let stream = Indexed { coder, data, index, timeline, integrity, context }.into_stream();
        Ok(Opened { stream, cut })
    });
    Ok(audio.with_stated_len(stated_len))
}
