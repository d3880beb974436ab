//! The packets of one stream, end to end, as a source that can be read anywhere.
//!
//! In these containers a packet lies in pieces all over the file, and seeking is approximate. So a
//! first pass notes the length and CRC of each, and a stretch of them is found again by its content:
//! whatever a seek lands on, only the same bytes are accepted.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use zt_avcodec::{Container, Demuxer, Packet};
use zt_core::{Context, Error, ErrorKind, ReadAt, Result, Source};

/// The bytes that are demuxed at a time.
pub(super) const STRETCH_LEN: usize = 2 << 20;

const MAX_HELD_STRETCHES: usize = 8;
const MAX_IDLE_DEMUXERS: usize = 4;

/// How many packets ahead of a stretch a seek aims, since the first ones after it may be partial.
const LEAD: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    len: usize,
    crc: u32,
}

impl Fingerprint {
    fn of(bytes: &[u8]) -> Self {
        Self { len: bytes.len(), crc: crc32fast::hash(bytes) }
    }
}

struct Stretch {
    /// Where it starts in the spool, and its first packet.
    offset: u64,
    first: usize,
    /// A place in the file from which reading meets that packet.
    position: Option<u64>,
}

pub(super) struct Spool {
    file: Source,
    container: Container,
    context: Context,
    stretch_len: usize,
    packets: Vec<Fingerprint>,
    stretches: Vec<Stretch>,
    size: u64,
    /// The positions of the last packets that had one.
    recent: VecDeque<u64>,
    /// The stretches last used, and demuxers with the stretch that each would read next. Neither
    /// list is ever waited for, so a forked child cannot hang on it.
    held: Mutex<Vec<(usize, Arc<Vec<u8>>)>>,
    idle: Mutex<Vec<(usize, Demuxer)>>,
}

impl Spool {
    pub(super) fn new(
        file: &Source,
        container: Container,
        stretch_len: usize,
        context: &Context,
    ) -> Self {
        Self {
            file: file.clone(),
            container,
            context: context.clone(),
            stretch_len,
            packets: Vec::new(),
            stretches: Vec::new(),
            size: 0,
            recent: VecDeque::new(),
            held: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Adds the next packet, and returns its offset. A short stream stays in memory whole.
    pub(super) fn push(&mut self, packet: &Packet) -> u64 {
        let offset = self.size;
        if self.stretches.last().is_none_or(|last| offset - last.offset >= self.stretch_len as u64)
        {
            let position = self.recent.front().copied().filter(|_| self.recent.len() == LEAD);
            self.stretches.push(Stretch { offset, first: self.packets.len(), position });
        }
        if let (Ok(held), count @ ..=MAX_HELD_STRETCHES) =
            (self.held.get_mut(), self.stretches.len())
        {
            held.resize_with(count, || (count - 1, Arc::default()));
            Arc::make_mut(&mut held[count - 1].1).extend_from_slice(&packet.bytes);
        }
        self.recent.extend(packet.position);
        if self.recent.len() > LEAD {
            self.recent.pop_front();
        }
        self.packets.push(Fingerprint::of(&packet.bytes));
        self.size += packet.bytes.len() as u64;
        offset
    }

    fn stretch(&self, number: usize) -> Result<Arc<Vec<u8>>> {
        let known = self.held.try_lock().ok().and_then(|mut held| {
            let position = held.iter().position(|&(own, _)| own == number)?;
            held[position..].rotate_left(1);
            held.last().map(|(_, bytes)| bytes.clone())
        });
        if let Some(bytes) = known {
            return Ok(bytes);
        }
        let bytes = Arc::new(self.demux(number)?);
        keep(&self.held, (number, bytes.clone()), MAX_HELD_STRETCHES);
        Ok(bytes)
    }

    fn demux(&self, number: usize) -> Result<Vec<u8>> {
        let open = || Demuxer::open(&self.file, self.container, &self.context);
        let nearest = self.idle.try_lock().ok().and_then(|mut idle| {
            let behind = (0..idle.len()).filter(|&place| idle[place].0 <= number);
            let place = behind.max_by_key(|&place| idle[place].0)?;
            Some(idle.remove(place))
        });
        let (next, mut demuxer) = nearest.map_or_else(|| open().map(|new| (0, new)), Ok)?;
        let can_seek = !matches!(self.container, Container::Asf | Container::Ogg);
        if let Some(position) =
            self.stretches[number].position.filter(|_| can_seek && next < number)
        {
            demuxer.seek_to_byte(position)?;
        }
        let mut found = self.collect(&mut demuxer, number)?;
        if found.is_none() {
            demuxer = open()?;
            found = self.collect(&mut demuxer, number)?;
        }
        keep(&self.idle, (number + 1, demuxer), MAX_IDLE_DEMUXERS);
        found.ok_or_else(|| Error::new(ErrorKind::Io, "the file has changed since it was opened"))
    }

    /// Reads on until every packet of a stretch has come by, in order.
    fn collect(&self, demuxer: &mut Demuxer, number: usize) -> Result<Option<Vec<u8>>> {
        let end = self.stretches.get(number + 1).map_or(self.packets.len(), |next| next.first);
        let mut bytes = Vec::new();
        for &wanted in &self.packets[self.stretches[number].first..end] {
            loop {
                self.context.check_interrupt()?;
                let Some(packet) = demuxer.read()? else { return Ok(None) };
                if packet.bytes.len() == wanted.len && Fingerprint::of(&packet.bytes) == wanted {
                    bytes.extend_from_slice(&packet.bytes);
                    break;
                }
            }
        }
        Ok(Some(bytes))
    }
}

/// Adds to a list of the last `limit` items, unless it is in use.
fn keep<T>(list: &Mutex<Vec<T>>, item: T, limit: usize) {
    if let Ok(mut list) = list.try_lock() {
        if list.len() == limit {
            list.remove(0);
        }
        list.push(item);
    }
}

impl ReadAt for Spool {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        while !buffer.is_empty() {
            let number = self.stretches.partition_point(|stretch| stretch.offset <= offset) - 1;
            let stretch = self.stretch(number)?;
            let bytes = &stretch[(offset - self.stretches[number].offset) as usize..];
            let (part, rest) = buffer.split_at_mut(buffer.len().min(bytes.len()));
            part.copy_from_slice(&bytes[..part.len()]);
            (offset, buffer) = (offset + part.len() as u64, rest);
        }
        Ok(())
    }
}

#[cfg(all(test, any(feature = "ffmpeg", feature = "ffmpeg-bundled")))]
#[allow(clippy::unwrap_used)]
mod tests {
    use super::*;

    #[test]
    fn packets_that_are_no_longer_held_are_found_again_in_any_order() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/video");
        for (name, container) in [
            ("needs_ffmpeg_h264.ts", Container::MpegTs),
            ("needs_ffmpeg_mpeg2.mpg", Container::MpegPs),
            ("needs_ffmpeg_h264.flv", Container::Flv),
            ("needs_ffmpeg_wmv2.wmv", Container::Asf),
            ("needs_ffmpeg_theora.ogv", Container::Ogg),
        ] {
            let (file, context) =
                (Source::open(format!("{folder}/{name}")).unwrap(), Context::new());
            let mut demuxer = Demuxer::open(&file, container, &context).unwrap();
            let mut spool = Spool::new(&file, container, 1, &context);
            let packets = std::iter::from_fn(|| demuxer.read().unwrap());
            let video = packets.filter(|packet| packet.stream == 0 && !packet.bytes.is_empty());
            let listed: Vec<_> = video.map(|packet| (spool.push(&packet), packet.bytes)).collect();
            assert_eq!(listed.len(), 40, "{name}");
            for (offset, expected) in listed.iter().rev().chain(listed.iter().step_by(3)) {
                let mut bytes = vec![0; expected.len()];
                spool.read_at(*offset, &mut bytes).unwrap();
                assert!(bytes == *expected, "{name} at {offset}");
            }
        }
    }
}
