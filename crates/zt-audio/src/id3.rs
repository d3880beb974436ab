//! ID3 and APE tags, which taggers put before and after any kind of audio.

use zt_core::{Result, Source};

use crate::ahead::ReadAhead;
use crate::tags::{LONGEST_VALUE, Tags, latin1, utf8_or_latin1};

const HEADER_LEN: u64 = 10;
const V1_LEN: u64 = 128;
const APE_HEADER_LEN: u64 = 32;

/// The bytes that tell the length of any kind of tag.
pub(crate) const MAX_HEADER_LEN: u64 = APE_HEADER_LEN;

/// Taggers that prepend a tag instead of replacing one leave a few, never more.
const MAX_LEADING_TAGS: usize = 64;

/// The most that is read of a tag that cannot be walked in place. Text comes before pictures.
const LONGEST_UNSYNCHRONISED: u64 = 1 << 20;

fn syncsafe(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The length of the ID3v2 tag that `bytes` start with.
fn v2_len(bytes: &[u8]) -> Option<u64> {
    let [b'I', b'D', b'3', 2..=4, _, flags, ref size @ ..] = *bytes.first_chunk::<10>()? else {
        return None;
    };
    let footer = if flags & 0x10 == 0 { 0 } else { HEADER_LEN };
    Some(HEADER_LEN + syncsafe(size) + footer)
}

/// The size, without the header, and the flags that an APE header or footer states.
fn ape_fields(bytes: &[u8]) -> Option<(u64, u32)> {
    let (words, _) = bytes.strip_prefix(b"APETAGEX")?.as_chunks();
    Some((u32::from_le_bytes(*words.get(1)?).into(), u32::from_le_bytes(*words.get(3)?)))
}

/// The length of the tag of any kind that `bytes` start with.
pub(crate) fn tag_len(bytes: &[u8]) -> Option<u64> {
    let ape = || ape_fields(bytes).map(|(size, _)| size + APE_HEADER_LEN);
    v2_len(bytes).or_else(ape).or_else(|| bytes.starts_with(b"TAG").then_some(V1_LEN))
}

/// Calls `visit` on each ID3v2 tag at the start, and returns what follows them.
fn walk_leading(source: &Source, mut visit: impl FnMut(&Source) -> Result<()>) -> Result<Source> {
    let mut rest = source.clone();
    for _ in 0..MAX_LEADING_TAGS {
        let Some(len) = v2_len(&rest.bytes(0, rest.size().min(HEADER_LEN))?) else { break };
        visit(&rest.slice(0, len)?)?;
        rest = rest.slice(len, rest.size() - len)?;
    }
    Ok(rest)
}

/// Reads the ID3v2 tags at the start, and returns what follows them.
pub(crate) fn read_leading(source: &Source, tags: &mut Tags) -> Result<Source> {
    walk_leading(source, |tag| read_v2(tag, tags))
}

/// Whether `test` holds for the first bytes after any ID3v2 tags.
pub(crate) fn content_matches(head: &[u8], source: &Source, test: impl Fn(&[u8]) -> bool) -> bool {
    if v2_len(head).is_none() {
        return test(head);
    }
    let content = walk_leading(source, |_| Ok(()));
    content.and_then(|rest| rest.bytes(0, rest.size().min(4 << 10))).is_ok_and(|head| test(&head))
}

/// Reads an ID3v1 tag at the end, and returns what comes before it and any APE tag.
pub(crate) fn read_trailing(source: &Source, tags: &mut Tags) -> Result<Source> {
    let mut end = source.size();
    let tail_len = end.min(V1_LEN + APE_HEADER_LEN);
    let tail = source.bytes(end - tail_len, tail_len)?;
    let mut tail = &tail[..];
    if let Some((before, v1 @ [b'T', b'A', b'G', ..])) = tail.split_last_chunk::<128>() {
        for (name, field) in
            [("title", 3..33), ("artist", 33..63), ("album", 63..93), ("date", 93..97)]
        {
            let text = v1[field].split(|&byte| byte == 0).next().unwrap_or_default();
            if tags.get(name).is_none() {
                tags.add(name, &utf8_or_latin1(text));
            }
        }
        (tail, end) = (before, end - V1_LEN);
    }
    if let Some((size, flags)) = tail.last_chunk::<32>().and_then(|footer| ape_fields(footer)) {
        let header = if flags >> 31 == 1 { APE_HEADER_LEN } else { 0 };
        end = end.checked_sub(size + header).unwrap_or(end);
    }
    source.slice(0, end)
}

/// Reads the text frames of the ID3v2 tag that `tag` holds, without fetching pictures.
pub(crate) fn read_v2(tag: &Source, tags: &mut Tags) -> Result<()> {
    let mut ahead = ReadAhead::new(tag);
    let Some([b'I', b'D', b'3', version @ 2..=4, _, flags]) = ahead.array(0)? else {
        return Ok(());
    };
    let is_unsynchronised = flags & 0x80 != 0;
    if is_unsynchronised && version < 4 {
        let plain = resynchronise(ahead.up_to(0, LONGEST_UNSYNCHRONISED)?);
        ahead = ReadAhead::new(&Source::from_bytes(plain));
    }
    let mut offset = HEADER_LEN;
    if flags & 0x40 != 0 {
        let extended = ahead.up_to(offset, 4)?;
        offset += if version == 4 { syncsafe(extended) } else { 4 + big_endian(extended) };
    }
    while let Some(header) = ahead.array::<10>(offset)? {
        // The last field is the flags that alter the body: compression, encryption and so on.
        let (id, size, header_len, altered) = match version {
            2 => (&header[..3], big_endian(&header[3..6]), 6, 0),
            3 => (&header[..4], big_endian(&header[4..8]), 10, header[9] & 0xe0),
            _ => (&header[..4], syncsafe(&header[4..8]), 10, header[9] & 0x4c),
        };
        if !id.iter().all(u8::is_ascii_alphanumeric) {
            break;
        }
        if (id[0] == b'T' || id.starts_with(b"COM")) && altered == 0 && size <= LONGEST_VALUE {
            let mut body = ahead.up_to(offset + header_len, size)?.to_vec();
            if version == 4 && (is_unsynchronised || header[9] & 2 != 0) {
                body = resynchronise(&body);
            }
            let length_field = if version == 4 && header[9] & 1 != 0 { 4 } else { 0 };
            read_frame(&latin1(id), body.get(length_field..).unwrap_or_default(), tags);
        }
        offset += header_len + size;
    }
    Ok(())
}

/// Removes the zero that follows each 0xff (ID3v2.4 structure, section 6.1).
fn resynchronise(bytes: &[u8]) -> Vec<u8> {
    let before = std::iter::once(&0).chain(bytes);
    bytes.iter().zip(before).filter(|pair| *pair != (&0, &0xff)).map(|pair| *pair.0).collect()
}

fn read_frame(id: &str, body: &[u8], tags: &mut Tags) {
    let is_comment = matches!(id, "COMM" | "COM");
    let language_len = if is_comment { 3 } else { 0 };
    let (Some(encoding), Some(text)) = (body.first(), body.get(1 + language_len..)) else { return };
    let text = match encoding {
        0 => latin1(text),
        1 | 2 => {
            let is_little =
                text.starts_with(&[0xff, 0xfe]) || (*encoding == 1 && !text.starts_with(&[0xfe]));
            let unit = if is_little { u16::from_le_bytes } else { u16::from_be_bytes };
            let units: Vec<u16> = text.as_chunks().0.iter().copied().map(unit).collect();
            String::from_utf16_lossy(&units).replace('\u{feff}', "")
        }
        _ => String::from_utf8_lossy(text).into_owned(),
    };
    let mut values = text.split('\0');
    let description = if is_comment || matches!(id, "TXXX" | "TXX") { values.next() } else { None };
    let key = description.filter(|description| !description.is_empty()).unwrap_or(id);
    values.for_each(|value| tags.add(key, value));
}
