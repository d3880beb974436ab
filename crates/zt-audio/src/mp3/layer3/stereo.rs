//! Joint stereo (section 2.4.3.4.9, and ISO/IEC 13818-3, section 2.4.3.2).

use std::f32::consts::SQRT_2;

use super::LINES;
use super::bands::Bands;
use super::scale::{Factors, quarter_power};
use super::side::Granule;
use crate::mp3::header::Header;

/// The left channel's share at position `p`: `t / (1 + t)`, where `t` is `tan(p * pi / 12)`.
const SHARES: [f32; 7] = [0.0, 0.211_324_87, 0.366_025_4, 0.5, 0.633_974_6, 0.788_675_1, 1.0];

/// The gain that both channels are given beforehand, in quarters of a power of two.
pub(super) const MID_SIDE_GAIN: i32 = -2;

#[inline(always)]
pub(super) fn mid_side(left: &mut [f32], right: &mut [f32]) {
    for (left, right) in left.iter_mut().zip(right) {
        (*left, *right) = (*left + *right, *left - *right);
    }
}

/// Above the right channel's last line, its scale factors place the left one between the two.
/// `granule` and `factors` are the right channel's.
pub(super) fn intensity(
    header: &Header,
    granule: &Granule,
    factors: &Factors,
    bands: &Bands,
    [left, right]: &mut [[f32; LINES]; 2],
) {
    let count = bands.lines.len();
    let windows = if bands.long == count { 1 } else { 3 };
    // For each window, the first band with nothing at or above it.
    let mut bounds = [0; 3];
    for (band, lines) in bands.lines.iter().enumerate() {
        if right[lines.clone()].iter().any(|&line| line != 0.0) {
            match band.checked_sub(bands.long) {
                Some(short) => bounds[short % 3] = band + 1,
                None => bounds = [band + 1; 3],
            }
        }
    }
    let gain = if header.is_mid_side { SQRT_2 } else { 1.0 };
    for (band, lines) in bands.lines.iter().enumerate() {
        let bound = match band.checked_sub(bands.long) {
            Some(short) => bounds[short % 3],
            None => bounds[0].max(bounds[1]).max(bounds[2]),
        };
        // The top band has no scale factor: it goes on as the one below, or else in the middle.
        let source = if band + windows < count { band } else { band - windows };
        let (position, bits) = (factors.values[source], factors.bits[source]);
        let shares = if band < bound {
            None
        } else if source < bound {
            Some(if header.is_mpeg1 { (0.5, 0.5) } else { (1.0, 1.0) })
        } else if header.is_mpeg1 {
            let position = usize::from(position);
            SHARES.get(position).map(|&share| (share, SHARES[6 - position]))
        } else if bits > 0 && position == (1 << bits) - 1 {
            None
        } else {
            let steps = i32::from(position.div_ceil(2)) << (granule.scalefac_compress & 1);
            let share = quarter_power(-steps);
            Some(if position % 2 == 1 { (share, 1.0) } else { (1.0, share) })
        };
        let (left, right) = (&mut left[lines.clone()], &mut right[lines.clone()]);
        if let Some((to_left, to_right)) = shares {
            for (left, right) in left.iter_mut().zip(right) {
                (*left, *right) = (*left * gain * to_left, *left * gain * to_right);
            }
        } else if header.is_mid_side {
            mid_side(left, right);
        }
    }
}
