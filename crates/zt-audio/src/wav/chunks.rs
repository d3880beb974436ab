//! The chunks of a RIFF file.

use zt_core::{ByteOrder, Context, Error, Result, Source};

use super::fmt::{self, Fmt};
use super::number;
use crate::ahead::ReadAhead;
use crate::id3;
use crate::tags::{LONGEST_VALUE, Tags, latin1, utf8_or_latin1};

const FILE_HEADER_LEN: u64 = 12;
const CHUNK_HEADER_LEN: u64 = 8;

/// What writers that cannot seek put for the size of the data: most of them, arecord, LAME and
/// GStreamer. SoX's is the last, rounded down to whole samples.
const UNKNOWN_SIZES: [u64; 4] = [0xffff_ffff, 0x8000_0000, 0x7fff_ffff, 0x7fff_0000];
const SOX_UNKNOWN_SIZE: u64 = 0x7fff_f000;

pub(super) fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match (head.get(..4)?, head.get(8..12)?) {
        (b"RIFF" | b"RF64" | b"BW64", b"WAVE") => Some(ByteOrder::Little),
        (b"RIFX", b"WAVE") => Some(ByteOrder::Big),
        _ => None,
    }
}

/// The data chunk, which has fewer bytes than it declares if the file is cut short.
pub(super) struct Data {
    pub(super) bytes: Source,
    pub(super) declared: u64,
}

pub(super) struct Chunks {
    pub(super) order: ByteOrder,
    pub(super) fmt: Fmt,
    pub(super) data: Data,
}

impl Chunks {
    /// Walks to the end of the file, whatever its header says: that size is often wrong.
    pub(super) fn read(source: &Source, tags: &mut Tags, context: &Context) -> Result<Self> {
        let mut ahead = ReadAhead::new(source);
        let order = byte_order(ahead.up_to(0, FILE_HEADER_LEN)?)
            .ok_or_else(|| Error::damaged("it does not start with a RIFF WAVE header"))?;
        let (mut fmt, mut data, mut long_size) = (None, None, None);
        let mut offset = FILE_HEADER_LEN;
        while let Some((id, mut size)) = chunk_header(&mut ahead, offset, order)? {
            context.check_interrupt()?;
            let body = offset + CHUNK_HEADER_LEN;
            let left = source.size() - body;
            match &id {
                b"ds64" => {
                    long_size = ahead.up_to(body, 16)?.get(8..16).map(|size| number(size, order))
                }
                b"fmt " if fmt.is_none() => {
                    fmt = Some(Fmt::parse(
                        &source.bytes(body, size.min(fmt::EXTENSIBLE_LEN))?,
                        order,
                    )?);
                }
                b"data" if data.is_none() => {
                    let stated = long_size.filter(|&long| long > 0 && long < u64::MAX);
                    size = match stated {
                        Some(long_size) => long_size,
                        None if size == 0 && !is_chunk(&mut ahead, body, order)? => left,
                        None if is_unknown(size, fmt.as_ref())
                            && (size > left || size == 0xffff_ffff) =>
                        {
                            left
                        }
                        None => size,
                    };
                    data =
                        Some(Data { bytes: source.slice(body, size.min(left))?, declared: size });
                }
                b"LIST" => read_info(ahead.up_to(body, size.min(LONGEST_VALUE))?, order, tags),
                b"id3 " | b"ID3 " => id3::read_v2(&source.slice(body, size.min(left))?, tags)?,
                _ => {}
            }
            offset = body.saturating_add(size);
            // Some writers leave out the byte that pads an odd size.
            if size % 2 == 1
                && (ahead.array(offset)? == Some([0]) || !is_chunk(&mut ahead, offset, order)?)
            {
                offset = offset.saturating_add(1);
            }
        }
        let missing = |name| Error::damaged(format!("the {name} chunk is missing or cut off"));
        Ok(Self {
            order,
            fmt: fmt.ok_or_else(|| missing("fmt"))?,
            data: data.ok_or_else(|| missing("data"))?,
        })
    }
}

fn is_unknown(size: u64, fmt: Option<&Fmt>) -> bool {
    let block_len = fmt.map_or(1, |fmt| fmt.block_len.max(1)) as u64;
    UNKNOWN_SIZES.contains(&size) || size / block_len == SOX_UNKNOWN_SIZE / block_len
}

fn chunk_header(
    ahead: &mut ReadAhead,
    offset: u64,
    order: ByteOrder,
) -> Result<Option<([u8; 4], u64)>> {
    let header = ahead.array::<8>(offset)?;
    Ok(header.map(|[a, b, c, d, size @ ..]| ([a, b, c, d], number(&size, order))))
}

fn is_chunk(ahead: &mut ReadAhead, offset: u64, order: ByteOrder) -> Result<bool> {
    Ok(chunk_header(ahead, offset, order)?.is_some_and(|(id, size)| {
        id.iter().all(|byte| (b' '..=b'~').contains(byte))
            && offset + CHUNK_HEADER_LEN + size <= ahead.size()
    }))
}

fn read_info(list: &[u8], order: ByteOrder, tags: &mut Tags) {
    let mut rest = list.strip_prefix(b"INFO").unwrap_or_default();
    while let Some((header, body)) = rest.split_first_chunk::<8>()
        && let Some((text, after)) = body.split_at_checked(number(&header[4..], order) as usize)
    {
        tags.add(&latin1(&header[..4]), &utf8_or_latin1(text));
        rest = after.strip_prefix(&[0]).unwrap_or(after);
    }
}
