//! A container's list of a track's packets.

use zt_core::{Context, Error, Result};

use super::time::Time;
use crate::spans::Spans;

/// Where a track's packets lie, in decoding order, and when they sound.
#[derive(Debug, Default)]
pub struct Packets {
    pub(super) spans: Spans,
    pub(super) lens: Vec<u32>,
    /// The packets themselves, if they do not lie in the source.
    pub(super) held: Vec<u8>,
    pub(super) tick: Option<Time>,
    /// The timed packets: their offsets with all packets end to end, and their ticks.
    pub(super) times: Vec<(u64, i64)>,
    pub(super) cut: Option<Error>,
    pub(super) padding: Option<Time>,
    pub(super) length: Option<Time>,
    /// The length that the container states, before trimming.
    pub(crate) duration: Option<Time>,
    /// How much of the last packet is audio.
    pub(crate) last_duration: Option<Time>,
    /// Whether the container vouches that all packets but the last have one duration.
    pub(super) is_regular: bool,
    /// Whether the file was written as it went, so that it may stop anywhere.
    pub(crate) is_open_ended: bool,
}

impl Packets {
    /// No packets, of a container that keeps no times.
    pub fn new() -> Self {
        Self::default()
    }

    /// No packets, of a container that counts time in units of `tick`.
    pub fn timed(tick: Time) -> Self {
        Self { tick: Some(tick), ..Self::default() }
    }

    /// Adds the packet of `len` bytes at `offset` of the track's source. It follows on from the
    /// one before.
    pub fn push(&mut self, offset: u64, len: u32) {
        if len > 0 {
            self.spans.push(offset, len.into());
            self.lens.push(len);
        }
    }

    /// Adds a packet that sounds at `ticks`. The first packet's time is that of the first sample,
    /// and a gap before a later one becomes silence. A time that is repeated counts once.
    pub fn push_at(&mut self, offset: u64, len: u32, ticks: i64) {
        if len > 0 && self.times.last().is_none_or(|&(_, last)| last != ticks) {
            self.times.push((self.spans.len(), ticks));
        }
        self.push(offset, len);
    }

    /// Adds a packet that lies nowhere in one piece, and so is held in memory. A list takes either
    /// these or the other kind.
    ///
    /// # Errors
    /// If the packets together are over the limit on decoded bytes.
    pub fn push_bytes(
        &mut self,
        bytes: &[u8],
        ticks: Option<i64>,
        context: &Context,
    ) -> Result<()> {
        let offset = self.held.len() as u64;
        context.check_decoded_bytes(offset + bytes.len() as u64)?;
        let len = u32::try_from(bytes.len())
            .map_err(|_| Error::unsupported("a packet of audio is over 4 GiB"))?;
        self.held.extend_from_slice(bytes);
        match ticks {
            Some(ticks) => self.push_at(offset, len, ticks),
            None => self.push(offset, len),
        }
        Ok(())
    }

    /// Adds `len` bytes that a header states and the file does not have.
    pub(crate) fn add_missing(&mut self, len: u64) {
        self.spans.push(u64::MAX, len);
    }

    /// Says that the packets after these are lost, and why. A read that reaches them fails with
    /// `error`, or under salvage ends early. Packets beyond the end of the source need no such word.
    pub fn set_cut(&mut self, error: Error) {
        self.cut = Some(error);
    }

    /// Drops `padding` from the end of the decoded samples.
    pub fn set_padding(&mut self, padding: Time) {
        self.padding = Some(padding);
    }

    /// Keeps no more than `length` of the samples after those that are skipped.
    pub fn set_length(&mut self, length: Time) {
        self.length = Some(length);
    }
}
