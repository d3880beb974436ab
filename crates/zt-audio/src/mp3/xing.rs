//! The Xing, Info or VBRI summary that an encoder puts in a first frame with no audio.

use super::header::{self, Header};
use crate::timeline::Trim;

/// The lag of the decoder's filter bank, which a LAME tag leaves out of its figures.
const DECODER_DELAY: u64 = 529;

const VBRI_OFFSET: usize = 36;

#[derive(Clone, Copy)]
pub(super) struct Summary {
    frame_samples: u64,
    /// The frames that follow this one.
    pub(super) frames: Option<u64>,
    /// The bytes of all frames, this one included.
    bytes: Option<u64>,
    /// What a LAME tag states.
    gapless: Option<Trim>,
}

fn take_word(bytes: &mut &[u8]) -> Option<u64> {
    let (word, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u32::from_be_bytes(*word).into())
}

impl Summary {
    pub(super) fn parse(header: &Header, frame: &[u8]) -> Option<Self> {
        let xing = frame.get(header::LEN as usize + header.side_info_len()..)?;
        let (frames, bytes, gapless) =
            if let Some(mut rest) = xing.strip_prefix(b"Xing").or(xing.strip_prefix(b"Info")) {
                let flags = take_word(&mut rest)?;
                let frames = if flags & 1 != 0 { take_word(&mut rest) } else { None };
                let bytes = if flags & 2 != 0 { take_word(&mut rest) } else { None };
                let table_and_quality = (flags >> 2 & 1) * 100 + (flags >> 3 & 1) * 4;
                (frames, bytes, rest.get(table_and_quality as usize..).and_then(lame_trim))
            } else {
                let mut rest = frame.get(VBRI_OFFSET..)?.strip_prefix(b"VBRI\0\x01")?.get(4..)?;
                let bytes = take_word(&mut rest);
                (take_word(&mut rest), bytes, None)
            };
        let [frames, bytes] = [frames, bytes].map(|count| count.filter(|&count| count > 0));
        // With no counts it is a placeholder that was never filled in, and plays as silence.
        frames.or(bytes).map(|_| Self { frame_samples: header.samples, frames, bytes, gapless })
    }

    fn len(&self, frames: u64) -> u64 {
        let kept = self.gapless.unwrap_or_default().kept(frames * self.frame_samples);
        kept.end - kept.start
    }

    /// The length, if the summary describes about `stored_bytes`: encoders differ in what they count.
    pub(super) fn stated_len(&self, stored_bytes: u64) -> Option<u64> {
        let is_close = self.bytes?.abs_diff(stored_bytes) <= header::LONGEST_FRAME;
        self.frames.filter(|_| is_close).map(|frames| self.len(frames))
    }

    /// The length, if a dependable encoder wrote the summary for exactly `stored_bytes`.
    pub(super) fn exact_len(&self, stored_bytes: u64) -> Option<u64> {
        self.stated_len(stored_bytes)
            .filter(|_| self.gapless.is_some() && self.bytes == Some(stored_bytes))
    }

    /// What to drop from the `found` frames.
    pub(super) fn trim(&self, found: u64) -> Trim {
        let trim = self.gapless.unwrap_or_default();
        // If frames have been lost or appended, the end is not the one that was padded.
        if self.frames == Some(found) { trim } else { Trim { padding: 0, ..trim } }
    }

    /// The length that the audio had, if it has lost frames. Some encoders count this frame too,
    /// which shows in that all the bytes are there.
    pub(super) fn len_before_loss(&self, found: u64, stored_bytes: u64) -> Option<u64> {
        let frames = self.frames.filter(|&frames| found < frames)?;
        let counts_itself =
            self.gapless.is_none() && found + 1 == frames && self.bytes == Some(stored_bytes);
        (!counts_itself).then(|| self.len(frames))
    }
}

fn lame_trim(tag: &[u8]) -> Option<Trim> {
    let &[ref encoder @ .., a, b, c] = tag.first_chunk::<24>()?;
    let fields = u64::from(u32::from_be_bytes([0, a, b, c]));
    matches!(&encoder[..4], b"LAME" | b"Lavf" | b"Lavc").then(|| Trim {
        skip: (fields >> 12) + DECODER_DELAY,
        padding: (fields & 0xfff).saturating_sub(DECODER_DELAY),
        most: None,
    })
}
