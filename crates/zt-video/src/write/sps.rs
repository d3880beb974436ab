//! Makes the encoder's sequence parameter set say the frame's true size and its colours.

use super::colors::Colors;

/// Ends a Baseline set (ITU-T H.264, section 7.3.2.1.1) anew from its cropping on. `excess` is the
/// even number of columns and of rows to crop.
///
/// No run of zeros here is long enough for an emulation prevention byte, before or after.
pub(super) fn rewrite(set: &[u8], excess: (usize, usize), colors: Colors) -> Option<Vec<u8>> {
    let old: Vec<bool> =
        set.iter().flat_map(|byte| (0..8).rev().map(move |at| byte >> at & 1 == 1)).collect();
    // Past the unit's header, the profile, its constraints and the level.
    let mut at = 32;
    read_golomb(&old, &mut at)?; // seq_parameter_set_id
    read_golomb(&old, &mut at)?; // log2_max_frame_num_minus4
    match read_golomb(&old, &mut at)? {
        0 => drop(read_golomb(&old, &mut at)?), // log2_max_pic_order_cnt_lsb_minus4
        2 => {}
        _ => return None,
    }
    let references = read_golomb(&old, &mut at)?;
    at += 1; // gaps_in_frame_num_value_allowed_flag
    read_golomb(&old, &mut at)?; // pic_width_in_mbs_minus1
    read_golomb(&old, &mut at)?; // pic_height_in_map_units_minus1
    at += 2; // frame_mbs_only_flag, which is set, and direct_8x8_inference_flag

    let mut new = Writer(old.get(..at)?.to_vec());
    new.bits(1, (excess != (0, 0)).into());
    if excess != (0, 0) {
        new.golombs(&[0, excess.0 / 2, 0, excess.1 / 2]);
    }
    // The usability information of section E.1.1: no aspect ratio, no overscan, and a signal type
    // of unspecified origin, studio range and described colours.
    new.bits(4, 0b1001);
    new.bits(5, 0b10101);
    for code in [colors.primaries, colors.transfer, colors.matrix] {
        new.bits(8, code.into());
    }
    // Chroma is the mean of four pixels, so it lies at their centre.
    new.bits(1, 1);
    new.golombs(&[1, 1]);
    // No timing, reference decoder or picture structure. Of the restrictions, only the last two
    // matter: with no reordering, a decoder shows each frame at once.
    new.bits(6, 0b000011);
    new.golombs(&[0, 0, 15, 15, 0, references]);
    new.bits(1, 1);
    let pack =
        |bits: &[bool]| bits.iter().zip((0..8).rev()).map(|(&bit, at)| u8::from(bit) << at).sum();
    Some(new.0.chunks(8).map(pack).collect())
}

/// Section 9.1.
fn read_golomb(bits: &[bool], at: &mut usize) -> Option<usize> {
    let zeros = bits.get(*at..)?.iter().take(32).position(|&bit| bit)?;
    let digits = bits.get(*at + zeros..=*at + 2 * zeros)?;
    *at += 2 * zeros + 1;
    Some(digits.iter().fold(0, |value, &bit| value << 1 | usize::from(bit)) - 1)
}

struct Writer(Vec<bool>);

impl Writer {
    fn bits(&mut self, count: u32, value: usize) {
        self.0.extend((0..count).rev().map(|at| value >> at & 1 == 1));
    }

    fn golombs(&mut self, values: &[usize]) {
        for value in values {
            self.bits(2 * (value + 1).ilog2() + 1, value + 1);
        }
    }
}
