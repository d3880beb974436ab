//! What a bitstream or a container says about colour, in the codes of ITU-T H.273.

use zt_core::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ColorTags {
    /// Codes of tables 2, 3 and 4.
    primaries: Option<u64>,
    transfer: Option<u64>,
    matrix: Option<u64>,
    pub(crate) is_full_range: Option<bool>,
}

impl ColorTags {
    pub(crate) const UNSPECIFIED: u64 = 2;

    pub(crate) fn new(
        [primaries, transfer, matrix]: [u64; 3],
        is_full_range: Option<bool>,
    ) -> Self {
        // Writers that zero the matrix do not mean RGB, and decoders give true RGB as such.
        let stated = |code, last| (code == 1 || (4..=last).contains(&code)).then_some(code);
        let (primaries, transfer) = (stated(primaries, 22), stated(transfer, 18));
        Self { primaries, transfer, matrix: stated(matrix, 17), is_full_range }
    }

    /// Takes from `fallback` what these tags leave unsaid.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            primaries: self.primaries.or(fallback.primaries),
            transfer: self.transfer.or(fallback.transfer),
            matrix: self.matrix.or(fallback.matrix),
            is_full_range: self.is_full_range.or(fallback.is_full_range),
        }
    }

    /// FFmpeg's name for the primaries.
    pub(crate) fn primaries(self) -> Option<&'static str> {
        Some(match self.primaries? {
            1 => "bt709",
            4 => "bt470m",
            5 => "bt470bg",
            6 => "smpte170m",
            7 => "smpte240m",
            8 => "film",
            9 => "bt2020",
            10 => "smpte428",
            11 => "smpte431",
            12 => "smpte432",
            22 => "ebu3213",
            _ => return None,
        })
    }

    /// FFmpeg's name for the transfer function.
    pub(crate) fn transfer(self) -> Option<&'static str> {
        Some(match self.transfer? {
            1 => "bt709",
            4 => "bt470m",
            5 => "bt470bg",
            6 => "smpte170m",
            7 => "smpte240m",
            8 => "linear",
            9 => "log100",
            10 => "log316",
            11 => "iec61966-2-4",
            12 => "bt1361e",
            13 => "iec61966-2-1",
            14 => "bt2020-10",
            15 => "bt2020-12",
            16 => "smpte2084",
            17 => "smpte428",
            18 => "arib-std-b67",
            _ => return None,
        })
    }

    /// The shares of red and of blue in luma.
    pub(crate) fn weights(self) -> Result<(f32, f32)> {
        match self.matrix {
            None | Some(5 | 6) => Ok((0.299, 0.114)),
            Some(1) => Ok((0.2126, 0.0722)),
            Some(4) => Ok((0.30, 0.11)),
            Some(7) => Ok((0.212, 0.087)),
            Some(9) => Ok((0.2627, 0.0593)),
            Some(code) => {
                Err(Error::unsupported(format!("colour matrix {code} of H.273; re-encode it")))
            }
        }
    }
}

impl From<zt_avcodec::Color> for ColorTags {
    fn from(color: zt_avcodec::Color) -> Self {
        Self::new(
            [color.primaries, color.transfer, color.matrix].map(u64::from),
            color.is_full_range,
        )
    }
}
