//! The AudioSpecificConfig (ISO/IEC 14496-3, section 1.6.2.1).

use zt_core::codec::Bits;
use zt_core::{Error, Result};

/// Table 1.18.
pub(super) const RATES: [u32; 13] =
    [96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350];
const EXPLICIT_RATE: u32 = 15;

/// Audio object types, table 1.17.
pub(super) const LOW_COMPLEXITY: u32 = 2;
const SBR: u32 = 5;
const PARAMETRIC_STEREO: u32 = 29;

/// Announces fields that decoders of the first edition pass over.
const SYNC_EXTENSION: u32 = 0x2b7;

/// The fields that decide which decoder is needed.
#[derive(Clone, Copy)]
pub(super) struct Config {
    object_type: u32,
    pub(super) rate: u32,
    /// The channel configuration of table 1.19.
    pub(super) layout: u32,
    has_short_frames: bool,
    has_sbr: bool,
}

impl Config {
    pub(super) fn plain(object_type: u32, rate: u32, layout: u32) -> Self {
        Self { object_type, rate, layout, has_short_frames: false, has_sbr: false }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        Self::read(Bits::new(bytes))
            .map_err(|_| Error::damaged("the AAC configuration is malformed"))
    }

    fn read(mut bits: Bits<'_>) -> Result<Self> {
        let object_type = match bits.take(5)? {
            31 => 32 + bits.take(6)?,
            object_type => object_type,
        };
        let rate = match bits.take(4)? {
            EXPLICIT_RATE => bits.take(24)?,
            index => *RATES.get(index as usize).ok_or_else(|| Error::damaged("no such rate"))?,
        };
        let (layout, has_short_frames) = (bits.take(4)?, bits.flag()?);
        let has_sbr = matches!(object_type, SBR | PARAMETRIC_STEREO)
            || (object_type == LOW_COMPLEXITY && extends_to_sbr(bits).unwrap_or(false));
        Ok(Self { object_type, rate, layout, has_short_frames, has_sbr })
    }

    /// What it is, unless it is mono or stereo AAC-LC.
    pub(super) fn variant(&self) -> Option<String> {
        Some(match *self {
            Self { has_sbr: true, .. } => "HE-AAC".into(),
            Self { object_type, .. } if object_type != LOW_COMPLEXITY => {
                format!("MPEG-4 audio object type {object_type}")
            }
            Self { has_short_frames: true, .. } => "AAC with frames of 960 samples".into(),
            Self { layout: 0, .. } => "AAC with a program configuration".into(),
            Self { layout: 3.., .. } => "AAC with more than two channels".into(),
            _ => return None,
        })
    }

    /// The object type, rate and layout, with no flag set.
    pub(super) fn to_bytes(self) -> Vec<u8> {
        let kind = u64::from(self.object_type << 4 | EXPLICIT_RATE);
        let fields = (kind << 24 | u64::from(self.rate & 0xff_ffff)) << 4 | u64::from(self.layout);
        (fields << 3).to_be_bytes()[3..].to_vec()
    }
}

/// Reads on from `dependsOnCoreCoder` (table 4.1). Some writers set that flag and leave out the
/// delay that it announces, so running out of bits is no fault.
fn extends_to_sbr(mut bits: Bits<'_>) -> Result<bool> {
    if bits.flag()? {
        bits.skip(14)?;
    }
    Ok(!bits.flag()? && bits.take(11)? == SYNC_EXTENSION && bits.take(5)? == SBR && bits.flag()?)
}
