//! How these containers begin and end. libavformat takes the end of a file for the end of its
//! streams wherever it comes, so a cut has to be found here.

use memchr::memmem;
use zt_avcodec::Container;
use zt_core::codec::{Confidence, Fields};
use zt_core::{Bytes, Context, Error, Result, Source};

use crate::index::unless_damaged;
use crate::listing::Ending;

/// More than the longest Ogg page and the longest packet of a program stream.
const TAIL_LEN: u64 = 66 << 10;

const TRANSPORT_SYNC: u8 = 0x47;

/// The lengths of a transport packet, and the bytes before its sync byte: plain, with Blu-ray's
/// clock, and with parity.
const TRANSPORT_FORMS: [(usize, usize); 3] = [(188, 0), (192, 4), (204, 0)];

const END_CODE: u8 = 0xb9;
const PADDING: u8 = 0xbe;

const ASF_HEADER: &[u8] = b"\x30\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\x00\xaa\x00\x62\xce\x6c";
const ASF_DATA: &[u8] = b"\x36\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\x00\xaa\x00\x62\xce\x6c";

/// The length of the packets, and where the first sync byte lies, if `head` is a transport stream.
pub(super) fn transport_form(head: &[u8]) -> Option<(usize, usize)> {
    let fits = |&(len, first): &(usize, usize)| {
        // A capture may start inside a packet, but then more of them have to agree.
        let needed = if TRANSPORT_FORMS.contains(&(len, first)) { 3 } else { 16 };
        let syncs = head.iter().skip(first).step_by(len);
        syncs.len() >= needed && syncs.take(16).all(|&byte| byte == TRANSPORT_SYNC)
    };
    // A run of the letter G is no stream.
    let is_varied = || head.iter().filter(|&&byte| byte == TRANSPORT_SYNC).count() < head.len() / 4;
    // Every file is asked about, so only the places that hold a sync byte are tried.
    let forms = TRANSPORT_FORMS.iter().flat_map(|&(len, _)| {
        memchr::memchr_iter(TRANSPORT_SYNC, &head[..len.min(head.len())])
            .map(move |first| (len, first))
    });
    TRANSPORT_FORMS.into_iter().chain(forms).find(fits).filter(|_| is_varied())
}

pub(crate) fn sniff_transport(head: &[u8]) -> Confidence {
    Confidence::Likely.when(transport_form(head).is_some())
}

pub(crate) fn sniff_program(head: &[u8]) -> Confidence {
    Confidence::Likely.when(head.starts_with(b"\0\0\x01\xba"))
}

pub(crate) fn sniff_flv(head: &[u8]) -> Confidence {
    Confidence::Certain.when(head.starts_with(b"FLV\x01"))
}

pub(crate) fn sniff_asf(head: &[u8]) -> Confidence {
    Confidence::Certain.when(head.starts_with(ASF_HEADER))
}

fn tail(source: &Source) -> Result<Bytes> {
    source.bytes(source.size().saturating_sub(TAIL_LEN), source.size().min(TAIL_LEN))
}

/// Whether an MPEG stream that ends with a whole packet may still end inside a frame, which states
/// no length. Writers pad what the last frame leaves of its packet.
pub(super) fn may_end_inside_frame(source: &Source, container: Container) -> Result<bool> {
    let tail = tail(source)?;
    Ok(match container {
        Container::MpegTs => is_last_video_packet_padded(&tail) != Some(true),
        Container::MpegPs => !matches!(last_program_packet(&tail), Some(END_CODE | PADDING)),
        _ => false,
    })
}

/// ISO 13818-1, sections 2.4.3.2 and 2.4.3.5.
fn is_last_video_packet_padded(tail: &[u8]) -> Option<bool> {
    let (len, first) = last_transport_form(tail)?;
    let packets = || tail.rchunks_exact(len).map(|packet| &packet[first..][..188]);
    let id = |packet: &[u8]| (packet[1] & 0x1f, packet[2]);
    let starts_frame = |packet: &&[u8]| {
        packet[1] & 0x40 != 0
            && matches!(split_transport(packet), Some((_, [0, 0, 1, 0xe0..=0xef, ..])))
    };
    let video = id(packets().find(starts_frame)?);
    let last = packets().find(|packet| id(packet) == video && packet[3] & 0x10 != 0)?;
    Some(matches!(split_transport(last)?.0, [0] | [1, 0] | [_, 0, .., 0xff] | [.., 0xff, 0xff]))
}

/// The adaptation field of a transport packet, with its length, and the payload.
pub(super) fn split_transport(packet: &[u8]) -> Option<(&[u8], &[u8])> {
    let len = if packet[3] & 0x20 != 0 { 1 + usize::from(packet[4]) } else { 0 };
    packet[4..].split_at_checked(len)
}

pub(super) fn ending(source: &Source, container: Container, context: &Context) -> Result<Ending> {
    let tail = tail(source)?;
    let is_whole = match container {
        Container::Asf => {
            return Ok(unless_damaged(asf_ending(source, context))?.unwrap_or_default());
        }
        Container::MpegTs => last_transport_form(&tail).is_some(),
        Container::MpegPs => last_program_packet(&tail).is_some(),
        Container::Flv if flv_len(source)?.is_some_and(|len| len > source.size() as f64) => {
            return Ok(Ending::Cut(Error::damaged("cut short: its metadata states more bytes")));
        }
        Container::Flv => unless_damaged(flv_ends(source))? == Some(true),
        _ => ogg_ends(&tail),
    };
    Ok(if is_whole {
        Ending::Whole
    } else {
        Ending::Stopped(Error::damaged("the stream stops short"))
    })
}

/// The form of the transport packets that end the file, if any do.
fn last_transport_form(tail: &[u8]) -> Option<(usize, usize)> {
    TRANSPORT_FORMS.into_iter().find(|&(len, first)| {
        tail.rchunks_exact(len).take(4).all(|packet| packet[first] == TRANSPORT_SYNC)
    })
}

/// The start code of what ends the file, but for zeros (ISO 13818-1, section 2.5.3).
fn last_program_packet(tail: &[u8]) -> Option<u8> {
    let used = tail.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let last = memmem::rfind_iter(tail, &[0, 0, 1]).find(|&start| match tail[start + 3..] {
        [END_CODE, ..] => start + 4 == used,
        [0xbb..=0xff, high, low, ..] => (used..=tail.len())
            .contains(&(start + 6 + usize::from(u16::from_be_bytes([high, low])))),
        _ => false,
    });
    last.map(|start| tail[start + 3])
}

/// The length that `onMetaData` states, as a named AMF number (FLV 10.1, annex E.5).
fn flv_len(source: &Source) -> Result<Option<f64>> {
    const NAME: &[u8] = b"\0\x08filesize\0";
    let head = source.bytes(0, source.size().min(4 << 10))?;
    let number = memmem::find(&head, NAME).and_then(|at| head[at + NAME.len()..].first_chunk());
    Ok(number.copied().map(f64::from_be_bytes))
}

/// Each tag is followed by its length, header included (FLV 10.1, annex E.3).
fn flv_ends(source: &Source) -> Result<bool> {
    const TAG_HEADER_LEN: u32 = 11;
    let end = source.size().saturating_sub(4);
    let len = u32::from_be_bytes(source.array(end)?);
    let [_, stated @ ..] = source.array::<4>(end.saturating_sub(len.into()))?;
    Ok(Fields(&stated).uint(3)? + u64::from(TAG_HEADER_LEN) == u64::from(len))
}

/// Whether a page that ends a stream ends the file (RFC 3533, section 6).
fn ogg_ends(tail: &[u8]) -> bool {
    const ENDS_STREAM: u8 = 4;
    let is_last = |page: &[u8]| {
        let (header, rest) = page.split_first_chunk::<27>()?;
        let (lens, body) = rest.split_at_checked(header[26].into())?;
        let len: usize = lens.iter().map(|&len| usize::from(len)).sum();
        Some(header[5] & ENDS_STREAM != 0 && len == body.len())
    };
    memmem::rfind_iter(tail, b"OggS").any(|start| is_last(&tail[start..]) == Some(true))
}

/// The data object follows the header object, and states its length unless it is a broadcast
/// (ASF, section 5.1).
fn asf_ending(source: &Source, context: &Context) -> Result<Ending> {
    const DATA_HEADER_LEN: u64 = 50;
    let start = u64::from_le_bytes(source.array(16)?);
    let object = source.bytes(start, 24)?;
    let len = Fields(&object).skip(16)?.u64_le()?;
    if !object.starts_with(ASF_DATA) || len <= DATA_HEADER_LEN {
        context.remark("it states no length, so a cut would go unnoticed");
    } else if start.saturating_add(len) > source.size() {
        return Ok(Ending::Cut(Error::damaged("cut short inside its data")));
    }
    Ok(Ending::Whole)
}
