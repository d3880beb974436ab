//! The packets of a track as its container lists them, and what is missing from that list.

use zt_audio::track::{Packets, Time};
use zt_core::{Bytes, Context, Error, Result, Source};

/// One coded frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) offset: u64,
    pub(crate) len: u32,
    /// The presentation time in ticks, before edits.
    pub(crate) time: i64,
    /// Whether the container claims that decoding can start here.
    pub(crate) is_key: bool,
    /// Whether it only holds the place of a frame that damage took.
    pub(crate) is_lost: bool,
}

impl Packet {
    pub(crate) fn new(offset: u64, len: u32, time: i64, is_key: bool) -> Self {
        Self { offset, len, time, is_key, is_lost: false }
    }

    /// As much of its start as any codec's header takes.
    pub(crate) fn head(&self, source: &Source) -> Result<Bytes> {
        source.bytes(self.offset, self.len.min(64 << 10).into())
    }

    pub(crate) fn lies_within(&self, source: &Source) -> bool {
        self.offset.saturating_add(self.len.into()) <= source.size()
    }
}

/// Checks that an index of `count` packets fits the limit on headers.
pub(crate) fn check_packet_count(count: usize, context: &Context) -> Result<()> {
    context.limits().check_header_bytes((count as u64).saturating_mul(size_of::<Packet>() as u64))
}

/// How a list of packets ends.
#[derive(Clone, Debug, Default)]
pub(crate) enum Ending {
    #[default]
    Whole,
    /// The file states no length and stops short, as a recording that was cut off does.
    Stopped(Error),
    /// The file says that there is more.
    Cut(Error),
}

impl Ending {
    /// Sound asks for salvage itself, once a read reaches the cut.
    pub(crate) fn end_sound(self, packets: &mut Packets, context: &Context) -> Result<()> {
        match self {
            Self::Whole => {}
            Self::Stopped(error) => context.warn(error.message())?,
            Self::Cut(error) => packets.set_cut(error),
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Whole => Ok(()),
            Self::Stopped(error) | Self::Cut(error) => Err(error.clone()),
        }
    }
}

/// A stretch of the file that could not be parsed.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    /// How many packets were listed before it.
    pub(crate) position: usize,
    pub(crate) error: Error,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    /// In decoding order.
    pub(crate) packets: Vec<Packet>,
    /// What their offsets count in, if not the file.
    pub(crate) source: Option<Source>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) ending: Ending,
    /// Whether only decoding the last packet can tell that the file ends inside it.
    pub(crate) may_end_inside_packet: bool,
}

impl Listing {
    /// The packets of a sound track, whose times are in ticks of that length if it has any.
    pub(crate) fn into_sound(mut self, tick: Option<Time>, context: &Context) -> Result<Packets> {
        for Gap { position, error } in std::mem::take(&mut self.gaps) {
            if !context.salvages() {
                self.packets.truncate(position);
                self.ending = Ending::Cut(error);
                break;
            }
            context.salvage(error, "the sound there is silence")?;
        }
        let mut packets = tick.map_or_else(Packets::new, Packets::timed);
        for packet in self.packets.iter().filter(|packet| packet.len > 0) {
            match tick {
                Some(_) => packets.push_at(packet.offset, packet.len, packet.time),
                None => packets.push(packet.offset, packet.len),
            }
        }
        self.ending.end_sound(&mut packets, context)?;
        Ok(packets)
    }
}
