//! Finds where a container's framing is broken. libavformat skips such bytes without a word, and
//! the frames after them would move up and be predicted from the wrong pictures.

use std::collections::HashMap;

use memchr::memmem;
use zt_avcodec::Container;
use zt_core::codec::Fields;
use zt_core::{Context, Result, Source};

use super::framing::{split_transport, transport_form};
use crate::listing::check_packet_count;

/// The bytes that are read at a time, and the most that checking one unit looks at.
const WINDOW_LEN: u64 = 1 << 20;
const MAX_UNIT_LEN: u64 = 128 << 10;

/// A place in the file just after which data may be missing.
#[derive(Clone, Copy)]
pub(super) struct Break {
    pub(super) offset: u64,
    /// If not, only timestamps can tell: joined segments of a stream break its counters too.
    pub(super) is_certain: bool,
}

/// What the bytes at one offset are.
enum Unit {
    /// Whole, and this long.
    Sound(usize),
    /// Of this length, with a break this far into it.
    Broken {
        len: usize,
        at: usize,
        is_certain: bool,
    },
    Junk,
}

/// The breaks that bear on video, or else on sound, in the file's order.
pub(super) fn find(
    source: &Source,
    container: Container,
    is_video: bool,
    context: &Context,
) -> Result<Vec<Break>> {
    let head = source.bytes(0, source.size().min(MAX_UNIT_LEN))?;
    let walk = |start, end: u64, unit: &mut dyn FnMut(&[u8], bool) -> Unit| {
        walk(source, start, end.min(source.size()), unit, context)
    };
    match container {
        Container::MpegTs => {
            let Some((len, first)) = transport_form(&head) else { return Ok(Vec::new()) };
            let mut counters =
                Counters { len, is_video, last: HashMap::new(), has_met_junk: false };
            walk(first as u64, u64::MAX, &mut |bytes, is_lost| counters.packet(bytes, is_lost))
        }
        Container::MpegPs => walk(0, u64::MAX, &mut |bytes, _| program_packet(bytes)),
        Container::Flv => {
            let start = Fields(&head).skip(5)?.u32()?;
            walk(u64::from(start) + 4, u64::MAX, &mut flv_tag)
        }
        Container::Asf => match asf_data(source, &head) {
            Some((start, end, len)) => walk(start, end, &mut |bytes, _| asf_packet(bytes, len)),
            None => Ok(Vec::new()),
        },
        _ => walk(0, u64::MAX, &mut |bytes, _| ogg_page(bytes)),
    }
}

/// `unit` is told whether the bytes before were junk, and so whether to be hard to convince. A unit
/// that the file ends inside is sound here: the ending has its own check.
fn walk(
    source: &Source,
    mut offset: u64,
    end: u64,
    unit: &mut dyn FnMut(&[u8], bool) -> Unit,
    context: &Context,
) -> Result<Vec<Break>> {
    let (mut breaks, mut junk) = (Vec::new(), None);
    while offset < end {
        context.check_interrupt()?;
        check_packet_count(breaks.len(), context)?;
        let (start, window) = (offset, source.bytes(offset, WINDOW_LEN.min(end - offset))?);
        let stop = if end - start > WINDOW_LEN { start + WINDOW_LEN - MAX_UNIT_LEN } else { end };
        while offset < stop {
            let len = match unit(&window[(offset - start) as usize..], junk.is_some()) {
                Unit::Junk => {
                    junk.get_or_insert(offset);
                    offset += 1;
                    continue;
                }
                Unit::Sound(len) => {
                    breaks.extend(junk.map(|offset| Break { offset, is_certain: true }));
                    len
                }
                Unit::Broken { len, at, is_certain } => {
                    breaks.push(Break { offset: junk.unwrap_or(offset + at as u64), is_certain });
                    len
                }
            };
            (offset, junk) = (offset + len as u64, None);
        }
    }
    Ok(breaks)
}

/// The continuity counter of each stream of the wanted kind (ISO 13818-1, section 2.4.3.3).
struct Counters {
    len: usize,
    is_video: bool,
    last: HashMap<u16, u8>,
    /// After junk, a jump is a loss even at the start of a frame.
    has_met_junk: bool,
}

impl Counters {
    fn packet(&mut self, bytes: &[u8], is_lost: bool) -> Unit {
        let is_followed = || bytes.iter().step_by(self.len).take(3).all(|&byte| byte == 0x47);
        let Some(packet) = bytes.get(..188) else { return Unit::Junk };
        if packet[0] != 0x47 || is_lost && !is_followed() {
            return Unit::Junk;
        }
        self.has_met_junk |= is_lost;
        let (id, counter) = (u16::from_be_bytes([packet[1] & 0x1f, packet[2]]), packet[3] & 15);
        let (field, payload) = split_transport(packet).unwrap_or_default();
        let starts = packet[1] & 0x40 != 0;
        if let (true, &[0, 0, 1, kind, ..]) = (starts, payload)
            && (kind >> 4 == 0xe) == self.is_video
        {
            self.last.entry(id).or_insert(counter);
        }
        let is_announced = field.get(1).is_some_and(|flags| flags & 0x80 != 0);
        let last = self.last.get_mut(&id).filter(|_| packet[3] & 0x10 != 0);
        // A small frame lies within one packet, and is gone if zeros took its header or start codes.
        let is_holed = starts
            && last.is_some()
            && self.is_video
            && (!payload.starts_with(&[0, 0, 1]) || memmem::find(payload, &[0; 8]).is_some());
        // A packet may be sent twice.
        let step =
            last.map_or(0, |last| counter.wrapping_sub(std::mem::replace(last, counter)) & 15);
        match step > 1 && !is_announced {
            true => Unit::Broken { len: self.len, at: 0, is_certain: !starts || self.has_met_junk },
            // The counters tell whether junk took the place of any packet of this kind.
            false if is_lost || is_holed => {
                Unit::Broken { len: self.len, at: 0, is_certain: false }
            }
            false => Unit::Sound(self.len),
        }
    }
}

/// ISO 13818-1, section 2.5.3, and MPEG-1's shorter pack header. Video CDs put zeros between packs.
fn program_packet(bytes: &[u8]) -> Unit {
    let zeros = bytes.iter().take(MAX_UNIT_LEN as usize / 2).take_while(|&&byte| byte == 0).count();
    match *bytes {
        [0, 0, 1, 0xb9, ..] => Unit::Sound(4),
        [0, 0, 1, 0xba, 0x40..=0x7f, _, _, _, _, _, _, _, _, stuffing, ..] => {
            Unit::Sound(14 + usize::from(stuffing & 7))
        }
        [0, 0, 1, 0xba, ..] => Unit::Sound(12),
        [0, 0, 1, 0xbb..=0xff, high, low, ..] => {
            Unit::Sound(6 + usize::from(u16::from_be_bytes([high, low])))
        }
        _ if zeros > 2 => Unit::Sound(zeros - 2),
        _ => Unit::Junk,
    }
}

/// FLV 10.1, annex E.4.1. Some writers get the length after a tag wrong, so it only confirms a find.
fn flv_tag(bytes: &[u8], is_lost: bool) -> Unit {
    let &[8 | 9 | 15 | 18, a, b, c, _, _, _, _, 0, 0, 0, ..] = bytes else { return Unit::Junk };
    let len = 11 + u32::from_be_bytes([0, a, b, c]);
    let is_confirmed =
        || bytes.get(len as usize..).is_some_and(|end| end.starts_with(&len.to_be_bytes()));
    if is_lost && !is_confirmed() { Unit::Junk } else { Unit::Sound(len as usize + 4) }
}

/// RFC 3533, section 6.
fn ogg_page(bytes: &[u8]) -> Unit {
    let Some((header, rest)) =
        bytes.split_first_chunk::<27>().filter(|_| bytes.starts_with(b"OggS"))
    else {
        return Unit::Junk;
    };
    let lens = rest.iter().take(header[26].into());
    let len = 27 + usize::from(header[26]) + lens.map(|&len| usize::from(len)).sum::<usize>();
    let Some(page) = bytes.get(..len) else { return Unit::Sound(len) };
    // This CRC is the usual one with every bit in the other order, and nothing inverted.
    let mut mirrored: Vec<u8> = page.iter().map(|byte| byte.reverse_bits()).collect();
    mirrored[22..26].fill(0);
    let mut hasher = crc32fast::Hasher::new_with_initial(u32::MAX);
    hasher.update(&mirrored);
    if (!hasher.finalize()).reverse_bits().to_le_bytes() == header[22..26] {
        return Unit::Sound(len);
    }
    Unit::Broken { len, at: 0, is_certain: true }
}

/// Where the packets of an ASF file start and end, and the length of each (sections 3.2 and 5.1).
fn asf_data(source: &Source, head: &[u8]) -> Option<(u64, u64, usize)> {
    const FILE_PROPERTIES: &[u8] = b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11";
    let properties = &head[memmem::find(head, FILE_PROPERTIES)?..];
    let len = Fields(properties).skip(92).ok()?.u32_le().ok()?;
    let object = Fields(head).skip(16).ok()?.u64_le().ok()?;
    let stated = u64::from_le_bytes(source.array(object.checked_add(16)?).ok()?);
    let is_known = stated > 50 && (1..=MAX_UNIT_LEN).contains(&len.into());
    is_known.then(|| (object + 50, object.saturating_add(stated), len as usize))
}

/// What follows a bad header in a packet is dropped, so the break is at the packet's end.
fn asf_packet(bytes: &[u8], len: usize) -> Unit {
    match bytes.get(..len).map(|packet| has_sound_payloads(Fields(packet))) {
        None | Some(Ok(true)) => Unit::Sound(len),
        Some(_) => Unit::Broken { len, at: len, is_certain: true },
    }
}

/// Section 5.2. Pairs of bits in the flags give the widths of the fields.
fn has_sound_payloads(mut fields: Fields<'_>) -> Result<bool> {
    let number = |fields: &mut Fields<'_>, flags: u8| {
        let bytes = fields.take([0, 1, 2, 4][usize::from(flags & 3)]);
        bytes.map(|bytes| bytes.iter().rfold(0, |value, &byte| value << 8 | usize::from(byte)))
    };
    let mut lengths = fields.u8()?;
    if lengths & 0x80 != 0 {
        lengths = fields.skip((lengths & 15).into())?.u8()?;
    }
    let widths = fields.u8()?;
    for shift in [5, 1, 3] {
        number(&mut fields, lengths >> shift)?;
    }
    fields.skip(6)?;
    // A lone payload has no length of its own.
    let payloads = if lengths & 1 == 1 { fields.u8()? } else { 1 };
    for _ in 0..payloads & 0x3f {
        let stream = fields.u8()? & 0x7f;
        number(&mut fields, widths >> 4)?;
        number(&mut fields, widths >> 2)?;
        let replicated = number(&mut fields, widths)?;
        let len = number(fields.skip(replicated)?, payloads >> 6)?;
        if stream == 0 || (2..8).contains(&replicated) || len == 0 && lengths & 1 == 1 {
            return Ok(false);
        }
        fields.skip(len)?;
    }
    Ok(payloads & 0x3f > 0)
}
