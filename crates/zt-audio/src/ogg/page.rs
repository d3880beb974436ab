//! Pages (RFC 3533, section 6).

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

pub(super) const SIGNATURE: &[u8] = b"OggS\0";

const HEADER_LEN: usize = 27;

/// The header with the longest table of segments, and the whole page with the longest segments.
pub(super) const LONGEST_HEADER: u64 = HEADER_LEN as u64 + 255;
pub(super) const LONGEST: u64 = LONGEST_HEADER + 255 * 255;

/// A page whose CRC is right.
#[derive(Clone, Default)]
pub(super) struct Page {
    pub(super) continues_packet: bool,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
    /// The position after the last packet that ends here.
    pub(super) granule: i64,
    pub(super) serial: u32,
    pub(super) sequence: u32,
    /// The length of each segment. One under 255 ends a packet.
    pub(super) segments: Vec<u8>,
    pub(super) header_len: u64,
    pub(super) len: u64,
}

/// The length of the page that `bytes` start with, if they hold its header.
pub(super) fn len(bytes: &[u8]) -> Option<u64> {
    let (header, rest) =
        bytes.split_first_chunk::<HEADER_LEN>().filter(|_| bytes.starts_with(SIGNATURE))?;
    let segments = rest.get(..header[HEADER_LEN - 1].into())?;
    Some(segments.iter().map(|&len| u64::from(len) + 1).sum::<u64>() + HEADER_LEN as u64)
}

/// Over the whole page, with zeros in place of the checksum itself.
fn checksum(page: &[u8]) -> u32 {
    let mut crc = Crc32::new(0);
    for part in [&page[..22], &[0; 4], &page[26..]] {
        crc.process_buf_bytes(part);
    }
    crc.crc()
}

impl Page {
    pub(super) fn to_bytes(&self, body: &[u8]) -> Vec<u8> {
        let flags = u8::from(self.is_first) << 1 | u8::from(self.is_last) << 2;
        let mut page = [SIGNATURE, &[flags], &self.granule.to_le_bytes()].concat();
        page.extend([self.serial, self.sequence, 0].map(u32::to_le_bytes).as_flattened());
        page.push(self.segments.len() as u8);
        page.extend(self.segments.iter().chain(body));
        let checksum = checksum(&page);
        page[22..26].copy_from_slice(&checksum.to_le_bytes());
        page
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let page = bytes.get(..len(bytes)? as usize)?;
        let word = |at: usize| Some(u32::from_le_bytes(*page[at..].first_chunk()?));
        if checksum(page) != word(22)? {
            return None;
        }
        let header_len = HEADER_LEN + usize::from(page[HEADER_LEN - 1]);
        Some(Self {
            continues_packet: page[5] & 1 != 0,
            is_first: page[5] & 2 != 0,
            is_last: page[5] & 4 != 0,
            granule: i64::from_le_bytes(*page[6..].first_chunk()?),
            serial: word(14)?,
            sequence: word(18)?,
            segments: page[HEADER_LEN..header_len].to_vec(),
            header_len: header_len as u64,
            len: page.len() as u64,
        })
    }
}
