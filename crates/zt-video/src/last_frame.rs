//! Tells by decoding whether a stream stops inside its last frame, where no length says so.

use zt_core::{Context, ErrorKind, Result};

use crate::codec::Codec;
use crate::decode::{self, Backend, Pixels};
use crate::index::{Index, unless_damaged};

/// Bytes that hold no start code, to follow the last slice.
const NOISE: [u8; 64] = [0xa5; 64];

pub(crate) fn is_cut(index: &Index, context: &Context) -> Result<bool> {
    let Some(last) = index.stream.packets.len().checked_sub(1) else { return Ok(false) };
    let Some(rank) = index.rank(last)? else { return Ok(false) };
    let Some((_, keyframe)) = unless_damaged(index.locate(rank))? else { return Ok(true) };
    let (coding, parser) = (&index.stream.coding, index.stream.parser()?);
    let Some(mut backend) = unless_damaged(decode::open(coding, parser, false))? else {
        return Ok(false);
    };
    let mut decode = |suffix| decode_last(&mut *backend, index, keyframe, suffix, context);
    Ok(match decode(&[])? {
        Outcome::Unknown => false,
        Outcome::Failed => true,
        // HEVC's decoder reads on past the end of a slice, so one that is cut depends on what follows.
        whole => coding.codec == Codec::Hevc && decode(&NOISE)? != whole,
    })
}

#[derive(PartialEq, Eq)]
enum Outcome {
    /// An earlier packet is at fault.
    Unknown,
    Failed,
    /// With this CRC of its samples.
    Decoded(u32),
}

fn decode_last(
    backend: &mut dyn Backend,
    index: &Index,
    keyframe: usize,
    suffix: &[u8],
    context: &Context,
) -> Result<Outcome> {
    let (last, mut bytes, mut outcome) =
        (index.stream.packets.len() - 1, Vec::new(), Outcome::Failed);
    backend.restart()?;
    for packet in keyframe..=last + 1 {
        context.check_interrupt()?;
        let mut step = || {
            if packet <= last {
                index.stream.read_checked(packet, &mut bytes)?;
                bytes.extend_from_slice(if packet == last { suffix } else { &[] });
                backend.send(packet, &bytes, index.stream.packets[packet].is_key)?;
            } else {
                backend.drain()?;
            }
            while let Some(decoded) = backend.receive()? {
                if decoded.packet == last && decoded.fault.is_none() {
                    outcome = Outcome::Decoded(digest(&decoded.raster.pixels()?));
                }
            }
            Ok::<_, zt_core::Error>(())
        };
        match step() {
            Err(error) if error.kind() == ErrorKind::Damaged && packet >= last => {
                return Ok(Outcome::Failed);
            }
            result => {
                if unless_damaged(result)?.is_none() {
                    return Ok(Outcome::Unknown);
                }
            }
        }
    }
    Ok(outcome)
}

fn digest(pixels: &Pixels<'_>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    if let Pixels::Planes(planes) = pixels {
        let (luma, len) = (&planes.planes[0], planes.width * planes.depth.div_ceil(8) as usize);
        luma.bytes
            .chunks(luma.stride)
            .take(planes.height)
            .for_each(|row| hasher.update(&row[..len]));
    }
    hasher.finalize()
}
