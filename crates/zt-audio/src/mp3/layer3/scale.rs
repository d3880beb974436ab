//! Scale factors and the gains that they give (sections 2.4.2.7 and 2.4.3.4.7).

use super::bands::Bands;
use super::bits::Reader;
use super::side::Granule;
use super::{LINES, MAX_BANDS};

/// The bits of a scale factor in the lower and the upper bands, by `scalefac_compress`.
const LOWER_BITS: [usize; 16] = [0, 0, 0, 0, 3, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4];
const UPPER_BITS: [usize; 16] = [0, 1, 2, 3, 0, 1, 2, 3, 1, 2, 3, 1, 2, 3, 2, 3];

/// How many scale factors each of four groups has, in long, short and mixed blocks.
type Groups = [[usize; 4]; 3];

const MPEG1_GROUPS: Groups = [[6, 5, 5, 5], [9, 9, 6, 12], [8, 9, 6, 12]];

/// ISO/IEC 13818-3, section 2.4.3.2. The last three are for positions of intensity stereo.
const MPEG2_GROUPS: [Groups; 6] = [
    [[6, 5, 5, 5], [9, 9, 9, 9], [6, 9, 9, 9]],
    [[6, 5, 7, 3], [9, 9, 12, 6], [6, 9, 12, 6]],
    [[11, 10, 0, 0], [18, 18, 0, 0], [15, 18, 0, 0]],
    [[7, 7, 7, 0], [12, 12, 12, 0], [6, 15, 12, 0]],
    [[6, 6, 6, 3], [12, 9, 9, 6], [6, 12, 9, 6]],
    [[8, 8, 5, 0], [15, 12, 9, 0], [6, 18, 9, 0]],
];

/// Table B.6.
const PREEMPHASIS: [u8; 22] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 3, 2, 0];

/// Two to the power of a quarter of `quarters`, which lies within 500 of zero.
#[inline(always)]
pub(super) fn quarter_power(quarters: i32) -> f32 {
    const ROOTS: [f32; 4] = [1.0, 1.189_207_1, std::f32::consts::SQRT_2, 1.681_792_9];
    ROOTS[(quarters & 3) as usize] * f32::from_bits(((127 + (quarters >> 2)) as u32) << 23)
}

/// One channel's scale factors, by band.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    pub(super) values: [u8; MAX_BANDS],
    /// The bits that each was coded in.
    pub(super) bits: [u8; MAX_BANDS],
    preflag: bool,
}

impl Factors {
    pub(super) const ZERO: Self =
        Self { values: [0; MAX_BANDS], bits: [0; MAX_BANDS], preflag: false };

    pub(super) fn read_mpeg1(&mut self, reader: &mut Reader<'_>, granule: &Granule) {
        let [lower, upper] = [LOWER_BITS, UPPER_BITS].map(|bits| bits[granule.scalefac_compress]);
        self.preflag = granule.preflag;
        self.read(reader, granule, &MPEG1_GROUPS, [lower, lower, upper, upper]);
    }

    pub(super) fn read_mpeg2(
        &mut self,
        reader: &mut Reader<'_>,
        granule: &Granule,
        are_positions: bool,
    ) {
        // Within each range, the code is a number whose digits are the four groups' bits.
        let code = granule.scalefac_compress >> usize::from(are_positions);
        let (row, code, [b, c, d]) = match (are_positions, code) {
            (false, ..400) => (0, code, [5, 4, 4]),
            (false, 400..500) => (1, code - 400, [5, 4, 1]),
            (false, _) => (2, code - 500, [3, 1, 1]),
            (true, ..180) => (3, code, [6, 6, 1]),
            (true, 180..244) => (4, code - 180, [4, 4, 1]),
            (true, _) => (5, code - 244, [3, 1, 1]),
        };
        self.preflag = row == 2;
        let bits = [code / (b * c * d), code / (c * d) % b, code / d % c, code % d];
        self.read(reader, granule, &MPEG2_GROUPS[row], bits);
    }

    fn read(
        &mut self,
        reader: &mut Reader<'_>,
        granule: &Granule,
        groups: &Groups,
        bits: [usize; 4],
    ) {
        let mut start = 0;
        for (group, &len) in groups[granule.blocks() as usize].iter().enumerate() {
            if granule.reused & 8 >> group == 0 {
                for band in start..start + len {
                    self.values[band] = reader.take(bits[group] as u32) as u8;
                    self.bits[band] = bits[group] as u8;
                }
            }
            start += len;
        }
        self.values[start..].fill(0);
    }

    /// Scales the `lines` below `end`. `gain` is in quarters of a power of two.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        granule: &Granule,
        bands: &Bands,
        gain: i32,
        lines: &mut [f32; LINES],
        end: usize,
    ) {
        for (band, range) in bands.lines.iter().take_while(|range| range.start < end).enumerate() {
            let (emphasis, window_gain) = match band.checked_sub(bands.long) {
                Some(short) => (0, granule.subblock_gains[short % 3]),
                None => (u8::from(self.preflag) * PREEMPHASIS[band], 0),
            };
            let factor = i32::from(self.values[band] + emphasis) << (1 + granule.scalefac_scale);
            let gain = quarter_power(gain + granule.global_gain - 210 - 8 * window_gain - factor);
            for line in &mut lines[range.clone()] {
                *line *= gain;
            }
        }
    }
}
