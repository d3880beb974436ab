//! The headers of MPEG-1, MPEG-2 (ISO 13818-2) and MPEG-4 part 2 (ISO 14496-2).

use zt_core::{Error, Result};

use super::bits::Bits;
use super::header::{Access, Header, no_picture};
use super::nal::split_at_start_codes;

/// The start code of an MPEG-4 picture, a video object plane.
const PLANE: u8 = 0xb6;
const PICTURE: u8 = 0x00;
const SEQUENCE: u8 = 0xb3;
const GROUP: u8 = 0xb8;

#[derive(Clone, Debug, Default)]
pub(super) struct Mpeg {
    is_mpeg4: bool,
    pub(super) size: Option<(u32, u32)>,
    /// Whether the stream says that it has no B pictures.
    pub(super) is_low_delay: bool,
    /// The width of an MPEG-4 picture's time.
    time_bits: Option<u32>,
    /// How many pictures other than B pictures there have been.
    anchors: u64,
}

/// Where each MPEG-4 picture in a packet starts.
pub(crate) fn plane_offsets(packet: &[u8]) -> impl Iterator<Item = usize> {
    split_at_start_codes(packet).filter(|(_, part)| part.first() == Some(&PLANE)).map(|(at, _)| at)
}

impl Mpeg {
    pub(super) fn new(is_mpeg4: bool) -> Self {
        Self { is_mpeg4, ..Self::default() }
    }

    /// Reads the headers before the first picture, and returns their bytes.
    pub(super) fn store<'a>(&mut self, packet: &'a [u8]) -> Result<&'a [u8]> {
        for (offset, part) in split_at_start_codes(packet) {
            match (self.is_mpeg4, part) {
                (true, [PLANE, ..]) | (false, [PICTURE, ..]) => return Ok(&packet[..offset]),
                (true, [0x20..=0x2f, layer @ ..]) => self.read_layer(&mut Bits::new(layer))?,
                _ => {}
            }
        }
        Ok(packet)
    }

    pub(super) fn parse(&mut self, packet: &[u8]) -> Result<Header> {
        let (headers, picture) = packet.split_at(self.store(packet)?.len());
        let Some(picture) = picture.get(4..) else {
            // Video for Windows encoders fill their delay with packets of one byte.
            let is_filler = self.is_mpeg4 && packet.len() == 1;
            return if is_filler { Ok(Header::HIDDEN) } else { Err(no_picture()) };
        };
        let bits = &mut Bits::new(picture);
        let (is_intra, is_between, access) = if self.is_mpeg4 {
            let kind = bits.take(2)?;
            if !self.is_coded(bits)? {
                return Ok(Header::HIDDEN);
            }
            (kind == 0, kind == 2, Access::Open)
        } else {
            let kind = bits.skip(10)?.take(3)?;
            (kind == 1, kind == 3, mpeg2_access(headers))
        };
        self.anchors += u64::from(!is_between);
        Ok(Header {
            shows: true,
            access: if is_intra { access } else { Access::No },
            is_disposable: is_between && headers.is_empty(),
            shared_len: None,
            follows_gap: false,
            // B pictures are shown before the anchor that they follow.
            order: (self.anchors, (!is_between).into()),
        })
    }

    /// A plane that is not coded makes no frame (section 6.2.5).
    fn is_coded(&self, bits: &mut Bits<'_>) -> Result<bool> {
        let missing = || Error::damaged("the MPEG-4 stream has no header");
        let time_bits = self.time_bits.ok_or_else(missing)?;
        while bits.flag()? {}
        // Without its marker bit, the time has another width than the header says.
        Ok(!bits.skip(1 + time_bits)?.flag()? || bits.flag()?)
    }

    /// Reads a video object layer (section 6.2.3).
    fn read_layer(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        const SIMPLE_OBJECT: u32 = 1;
        self.is_low_delay = bits.skip(1)?.take(8)? == SIMPLE_OBJECT;
        if bits.skip_optional(7)?.take(4)? == 15 {
            bits.skip(16)?;
        }
        if bits.flag()? {
            self.is_low_delay = bits.skip(2)?.flag()?;
            bits.skip_optional(79)?;
        }
        if bits.take(2)? != 0 {
            return Err(Error::unsupported("MPEG-4 objects that are not rectangles"));
        }
        let resolution = bits.skip(1)?.take(16)?;
        let time_bits = (u32::BITS - resolution.saturating_sub(1).leading_zeros()).max(1);
        bits.skip(1)?.skip_optional(time_bits)?;
        self.size = Some((bits.skip(1)?.take(13)?, bits.skip(1)?.take(13)?));
        self.time_bits = Some(time_bits);
        Ok(())
    }
}

/// What the headers before an I picture allow. Only a sequence header resets the quantizer.
fn mpeg2_access(headers: &[u8]) -> Access {
    let find = |code| split_at_start_codes(headers).find(|(_, part)| part.first() == Some(&code));
    match (find(SEQUENCE), find(GROUP)) {
        (None, _) => Access::FirstOnly,
        (_, Some((_, [_, _, _, _, flags, ..]))) if flags & 0x40 != 0 => Access::Closed,
        _ => Access::Open,
    }
}
