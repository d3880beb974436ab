//! `BITMAPINFOHEADER`, by which AVI describes video. Matroska borrows it.

use zt_core::Result;
use zt_core::codec::Fields;

use crate::codec::Codec;
use crate::track::Coding;

pub(crate) fn video_coding(format: &[u8]) -> Result<Coding> {
    let mut fields = Fields(format);
    let header_len = fields.u32_le()? as usize;
    let (width, height) = (fields.u32_le()?, fields.u32_le()?.cast_signed());
    let (depth, tag) = (fields.skip(2)?.u16_le()?, fields.array()?);
    let mut config = fields.skip(20)?.0.to_vec();
    // The chunk's padding is sometimes counted in its length.
    if header_len > 40 && header_len + 1 == format.len() {
        config.pop();
    }
    if tag == [0; 4] && height > 0 {
        // This is how libavcodec is told that the rows of a bitmap run upwards.
        config = b"BottomUp\0".to_vec();
    }
    let (codec, height) = (Codec::from_tag(tag), height.unsigned_abs());
    Ok(Coding { codec, config, width, height, variant: (tag, depth), ..Coding::default() })
}
