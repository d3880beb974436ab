//! The JP2 container (ISO/IEC 15444-1 annex I).

use zt_core::{Context, Error, Result, Source};

pub(super) const SIGNATURE: [u8; 12] = *b"\0\0\0\x0CjP  \r\n\x87\n";

/// Enumerated colour spaces (table I.10, and table M.25 of part 2).
pub(super) mod space {
    pub(crate) const CMYK: u32 = 12;
    pub(crate) const LAB: u32 = 14;
    pub(crate) const SRGB: u32 = 16;
    pub(crate) const GRAY: u32 = 17;
    pub(crate) const SYCC: u32 = 18;
}

const ENUMERATED: u8 = 1;
const COLOR_CHANNEL: u16 = 0;
const OPACITY_CHANNEL: u16 = 1;
const UNSPECIFIED_CHANNEL: u16 = u16::MAX;

/// What the header box says about the components. A bare codestream has none of it.
#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    pub(super) space: Option<u32>,
    /// The contents of the palette box (I.5.3.4).
    pub(super) palette: Option<Vec<u8>>,
    /// The contents of the component mapping box (I.5.3.5).
    pub(super) mapping: Vec<u8>,
    /// Every channel that the definition box lists (I.5.3.6): colours in order, then the rest.
    pub(super) order: Vec<usize>,
}

/// Reads the boxes up to the first codestream, and returns that too.
pub(super) fn read(file: &Source, context: &Context) -> Result<(Header, Source)> {
    let mut header = Header::default();
    let mut position = 0;
    loop {
        let (kind, start, end) = locate(file, position)?;
        match &kind {
            b"jp2h" => header = read_header(&file.slice(start, end - start)?, context)?,
            // Decoding finds out whether the codestream is whole.
            b"jp2c" => return Ok((header, file.slice(start, end.min(file.size()) - start)?)),
            _ => {}
        }
        position = end;
    }
}

/// The type of the box at `position`, and where its contents start and end (I.4).
fn locate(boxes: &Source, position: u64) -> Result<([u8; 4], u64, u64)> {
    let [l0, l1, l2, l3, kind @ ..] = boxes.array::<8>(position)?;
    let (start, len) = match u32::from_be_bytes([l0, l1, l2, l3]) {
        0 => (position + 8, boxes.size() - position),
        1 => (position + 16, u64::from_be_bytes(boxes.array(position + 8)?)),
        len => (position + 8, len.into()),
    };
    let end = position.checked_add(len).filter(|&end| end >= start);
    Ok((kind, start, end.ok_or_else(|| Error::damaged("a JP2 box has an impossible length"))?))
}

fn read_header(boxes: &Source, context: &Context) -> Result<Header> {
    let mut header = Header::default();
    let mut position = 0;
    while position < boxes.size() {
        let (kind, start, end) = locate(boxes, position)?;
        let contents = || {
            context.limits().check_header_bytes(end - start)?;
            boxes.bytes(start, end - start)
        };
        match &kind {
            b"colr" if header.space.is_none() && boxes.array(start)? == [ENUMERATED] => {
                header.space = Some(u32::from_be_bytes(boxes.array(start + 3)?));
            }
            b"pclr" => header.palette = Some(contents()?.to_vec()),
            b"cmap" => header.mapping = contents()?.to_vec(),
            b"cdef" => header.order = channel_order(&contents()?),
            _ => {}
        }
        position = end;
    }
    Ok(header)
}

fn channel_order(definitions: &[u8]) -> Vec<usize> {
    let (words, _) = definitions.get(2..).unwrap_or_default().as_chunks::<2>();
    let mut channels: Vec<[u16; 3]> =
        words.as_chunks::<3>().0.iter().map(|channel| channel.map(u16::from_be_bytes)).collect();
    channels.sort_by_key(|&[index, kind, color]| match kind {
        COLOR_CHANNEL => (false, color, index),
        _ => (true, 0, index),
    });
    channels.iter().map(|&[index, ..]| index.into()).collect()
}

/// The boxes that go before a codestream which runs to the end of the file. The channel after
/// the colours is opacity if it is the last.
pub(super) fn preamble(height: u32, width: u32, channels: u16, bits: u8, space: u32) -> Vec<u8> {
    let wrap = |kind: &[u8; 4], contents: &[&[u8]]| {
        let contents = contents.concat();
        [&(contents.len() as u32 + 8).to_be_bytes()[..], kind, &contents].concat()
    };
    const WAVELET_CODED: u8 = 7;
    let size = [height.to_be_bytes(), width.to_be_bytes()].concat();
    let mut header =
        wrap(b"ihdr", &[&size, &channels.to_be_bytes(), &[bits - 1, WAVELET_CODED, 0, 0]]);
    header.extend(wrap(b"colr", &[&[ENUMERATED, 0, 0], &space.to_be_bytes()]));
    let colors = match space {
        space::GRAY => 1,
        space::CMYK => 4,
        _ => 3,
    };
    if channels > colors {
        let define = |index| match index {
            _ if index < colors => [index, COLOR_CHANNEL, index + 1],
            _ if channels == colors + 1 => [index, OPACITY_CHANNEL, 0],
            _ => [index, UNSPECIFIED_CHANNEL, UNSPECIFIED_CHANNEL],
        };
        let definitions: Vec<u8> =
            (0..channels).flat_map(define).flat_map(u16::to_be_bytes).collect();
        header.extend(wrap(b"cdef", &[&channels.to_be_bytes(), &definitions]));
    }
    let file_type = wrap(b"ftyp", &[b"jp2 ", &[0; 4], b"jp2 "]);
    [&SIGNATURE[..], &file_type, &wrap(b"jp2h", &[&header]), &[0; 4], b"jp2c"].concat()
}
