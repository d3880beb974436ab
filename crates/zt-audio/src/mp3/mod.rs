//! MPEG audio of layers I, II and III (ISO/IEC 11172-3 and 13818-3).

mod decode;
mod frames;
mod header;
mod xing;

use std::sync::Arc;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Result, Source};

pub(crate) use self::decode::Mpeg;
pub(crate) use self::frames::Frames;
use self::header::Header;
use self::xing::Summary;
use crate::ahead::ReadAhead;
use crate::entry::Audio;
use crate::index::{Coder, Indexed};
use crate::stream::Trim;
use crate::tags::Tags;
use crate::{Sampling, id3};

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
        if id3::content_matches(head, source, |content| frames::begin(content, is_tagged)) {
            return Confidence::Likely;
        }
        Confidence::IfNamed
            .when(is_tagged || head.starts_with(&[0]) || str::from_utf8(head).is_err())
    }

    fn parse(&self, source: &Source, _context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let content = id3::read_trailing(&id3::read_leading(source, &mut tags)?, &mut tags)?;
        Ok(tags.attach(open(&content)?.into_entry("audio", self.sampling)?.into()))
    }
}

fn open(content: &Source) -> Result<Audio> {
    let mut ahead = ReadAhead::new(content);
    let (start, first) = frames::find_first(&mut ahead)?.ok_or_else(|| {
        Error::damaged("there is no run of MPEG audio frames with a stated bit rate")
    })?;
    let summary = Summary::parse(&first, ahead.up_to(start, first.len)?);
    let stored_bytes = content.size() - start;
    let summary_len = if summary.is_some() { first.len } else { 0 };
    let frames = content.slice(start + summary_len, stored_bytes.saturating_sub(summary_len))?;
    // The frame that holds a summary need not have the channels of the others.
    let header = Header::parse(ahead.up_to(start + summary_len, 4)?).unwrap_or(first);
    let coder = Arc::new(Mpeg::of(&header)?);

    let len = summary.and_then(|summary| summary.exact_len(stored_bytes));
    let stated_len = summary.and_then(|summary| summary.stated_len(stored_bytes));
    let audio = Audio::lazy(coder.spec().clone(), len, move |context| {
        let Frames { data, index, is_cut } = Frames::scan(&frames, coder.spec(), context)?;
        let found = index.packets() as u64;
        let trim = summary.map_or(Ok(Trim::default()), |summary| summary.trim(found))?;
        if is_cut {
            let present = index.samples().saturating_sub(trim.skip);
            return Err(Error::damaged(format!("cut short in a frame, after {present} samples")));
        }
        Ok(Arc::new(Indexed::new(coder.clone(), data, index, trim)))
    });
    Ok(audio.with_stated_len(stated_len))
}
