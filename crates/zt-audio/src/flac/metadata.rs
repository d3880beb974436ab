//! Metadata blocks (section 8).

use symphonia::core::checksum::Md5;
use symphonia::core::io::Monitor;
use zt_core::{Context, Error, Result, Source};

use crate::ahead::ReadAhead;
use crate::stream::Spec;
use crate::tags::Tags;

pub(super) const SIGNATURE: &[u8] = b"fLaC";

const STREAMINFO: u8 = 0;
const VORBIS_COMMENT: u8 = 4;
const FORBIDDEN: u8 = 127;
const LAST_BLOCK: u8 = 0x80;
const STREAMINFO_LEN: usize = 34;

#[derive(Clone, Copy)]
pub(super) struct StreamInfo {
    /// The least and most samples in a frame.
    pub(super) block_sizes: [u16; 2],
    /// The least and most bytes in a frame, or zeros.
    pub(super) frame_sizes: [u32; 2],
    pub(super) rate: u32,
    pub(super) channels: usize,
    pub(super) bits: u32,
    pub(super) len: Option<u64>,
    pub(super) md5: Option<[u8; 16]>,
}

impl StreamInfo {
    fn parse(block: &[u8]) -> Result<Self> {
        let block: &[u8; STREAMINFO_LEN] = block
            .first_chunk()
            .ok_or_else(|| Error::damaged("the STREAMINFO block is too short"))?;
        let field = |at: usize, len: usize| {
            block[at..at + len].iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
        };
        let packed = field(10, 8);
        Ok(Self {
            block_sizes: [0, 2].map(|at| field(at, 2) as u16),
            frame_sizes: [4, 7].map(|at| field(at, 3) as u32),
            rate: (packed >> 44) as u32,
            channels: (packed >> 41 & 7) as usize + 1,
            bits: (packed >> 36 & 31) as u32 + 1,
            len: Some(packed & ((1 << 36) - 1)).filter(|&len| len > 0),
            md5: block.last_chunk().copied().filter(|md5| *md5 != [0; 16]),
        })
    }

    /// From the metadata blocks that a container keeps, of which it is the first.
    pub(super) fn from_config(config: &[u8]) -> Result<Self> {
        let blocks = config.strip_prefix(SIGNATURE).unwrap_or(config);
        Self::parse(if blocks.len() == STREAMINFO_LEN {
            blocks
        } else {
            blocks.get(4..).unwrap_or_default()
        })
    }

    /// The start of a file that has no other metadata.
    pub(super) fn to_file_header(self) -> Vec<u8> {
        let mut bytes =
            [SIGNATURE, &[LAST_BLOCK | STREAMINFO, 0, 0, STREAMINFO_LEN as u8]].concat();
        bytes.extend(self.block_sizes.map(u16::to_be_bytes).as_flattened());
        self.frame_sizes.iter().for_each(|size| bytes.extend(&size.to_be_bytes()[1..]));
        let layout = self.rate << 8 | (self.channels as u32 - 1) << 5 | (self.bits - 1);
        bytes.extend((u64::from(layout) << 36 | self.len.unwrap_or(0)).to_be_bytes());
        bytes.extend(self.md5.unwrap_or_default());
        bytes
    }

    pub(super) fn spec(&self) -> Result<Spec> {
        let [least, most] = self.block_sizes;
        Ok(Spec {
            sample_format: Some(format!("int{}", self.bits)),
            frame_size: (least == most).then_some(most.into()),
            ..Spec::new("flac", self.rate, self.channels)?
        })
    }

    /// The bytes that a frame of `samples` takes uncompressed. Only a perverse encoder needs more.
    pub(super) fn verbatim_len(&self, samples: u64) -> u64 {
        samples.saturating_mul(self.channels as u64 * u64::from(self.bits + 1)) / 8 + 64
    }

    /// The most bytes that the frames of `samples` should take.
    pub(super) fn max_len(&self, samples: u64) -> u64 {
        let frames = samples.div_ceil(self.block_sizes[0].max(1).into());
        match self.frame_sizes[1] {
            0 => self.verbatim_len(samples),
            longest => frames.saturating_mul(longest.into()).min(self.verbatim_len(samples)),
        }
    }

    /// Adds interleaved samples to the digest that `md5` holds (section 8.2).
    pub(super) fn digest(&self, samples: &[i32], md5: &mut Md5) {
        fn pack<const N: usize>(samples: &[i32]) -> Vec<u8> {
            let low_bytes = |sample: &i32| std::array::from_fn(|at| sample.to_le_bytes()[at]);
            samples.iter().map(low_bytes).collect::<Vec<[u8; N]>>().into_flattened()
        }
        md5.process_buf_bytes(&match self.bits.div_ceil(8) {
            1 => pack::<1>(samples),
            2 => pack::<2>(samples),
            3 => pack::<3>(samples),
            _ => pack::<4>(samples),
        });
    }
}

/// Reads the metadata of a file that starts with the signature, and returns what follows it.
pub(super) fn read(
    source: &Source,
    tags: &mut Tags,
    context: &Context,
) -> Result<(StreamInfo, Source)> {
    let mut ahead = ReadAhead::new(source);
    let (mut info, mut offset, mut is_last) = (None, 4, false);
    while !is_last {
        context.check_interrupt()?;
        let [kind, a, b, c] =
            ahead.array(offset)?.ok_or_else(|| Error::damaged("cut short in the metadata"))?;
        let (body, len) = (offset + 4, u32::from_be_bytes([0, a, b, c]).into());
        match kind & !LAST_BLOCK {
            STREAMINFO if info.is_none() => {
                info = Some(StreamInfo::parse(ahead.up_to(body, len)?)?)
            }
            VORBIS_COMMENT => tags.add_vorbis_comments(ahead.up_to(body, len)?),
            FORBIDDEN => return Err(Error::damaged("a metadata block has the forbidden type")),
            _ => {}
        }
        (offset, is_last) = (body + len, kind & LAST_BLOCK != 0);
    }
    let info = info.ok_or_else(|| Error::damaged("there is no STREAMINFO block"))?;
    Ok((info, source.slice(offset, source.size().saturating_sub(offset))?))
}
