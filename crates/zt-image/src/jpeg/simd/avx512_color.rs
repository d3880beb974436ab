//! Upsampling and colour for chroma at half the width in AVX-512, with the results of the portable
//! code.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::cast;

use super::avx512::Wide;
use crate::jpeg::fixed_point::{BLUE_CB, ChromaRows, GREEN_CB, GREEN_CR, RED_CR};

impl Wide {
    /// Makes the `pixels` in `columns` from a row of `luma` and the `chroma` that it doubles in
    /// width. The rows need [`ROW_SLACK`](crate::jpeg::fixed_point::ROW_SLACK) after them.
    pub(crate) fn halved_ycc_to_rgb(
        self,
        luma: &[u8],
        chroma: ChromaRows<'_>,
        columns: Range<usize>,
        pixels: &mut [u8],
    ) {
        // SAFETY: `self` proves that the processor has these features.
        unsafe { halved_ycc_to_rgb(luma, chroma, columns, pixels) }
    }
}

/// The pixels that are converted at a time.
const STEP: usize = 64;

/// Pairs each of the first 32 samples of a row with the one of a second row.
const PAIRS: [u8; 64] = {
    let mut places = [0; 64];
    let mut index = 0;
    while index < 64 {
        places[index] = (index / 2 + index % 2 * 64) as u8;
        index += 1;
    }
    places
};

/// The high halves of the products of interleaved vectors, in the order before the interleaving.
const HIGH_HALVES: [u16; 32] = {
    let mut places = [0; 32];
    let mut index = 0;
    while index < 32 {
        places[index] = (index % 8 / 4 * 32 + index / 8 * 8 + index % 4 * 2 + 1) as u16;
        index += 1;
    }
    places
};

/// For each byte of 64 pixels, its place among the packed even and odd samples of its channel.
/// Green is in a second vector.
const SPREAD: [[u8; STEP]; 3] = {
    let mut places = [[0; STEP]; 3];
    let mut byte = 0;
    while byte < 3 * STEP {
        let pixel = byte / 3;
        places[byte / STEP][byte % STEP] =
            (byte % 3 % 2 * 64 + pixel / 16 * 16 + pixel % 2 * 8 + pixel % 16 / 2) as u8;
        byte += 1;
    }
    places
};

/// Every third byte, from the first on.
const THIRDS: u64 = 0x9249_2492_4924_9249;

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
fn halved_ycc_to_rgb(
    luma: &[u8],
    chroma: ChromaRows<'_>,
    columns: Range<usize>,
    pixels: &mut [u8],
) {
    let ChromaRows { rows: [cb, cr], width, roundings } = chroma;
    let load = |row: &[u8], start: usize| -> __m512i {
        bytemuck::pod_read_unaligned(&row[start..start + STEP])
    };
    let (pairs, one) = (cast(PAIRS), _mm512_set1_epi8(1));
    // Taking off the middle before the division by 16 costs nothing.
    let bias = |phase: usize| _mm512_set1_epi16(roundings[phase] as i16 - 16 * 128);
    let biases = [bias(0), bias(1)];
    let mut rest = pixels;
    for start in (columns.start / 2 * 2..columns.end).step_by(STEP) {
        // Each sample's neighbours are taken along, and the ends of the row stand in for theirs.
        let first = (start / 2).saturating_sub(1);
        let last = _mm512_set1_epi16((width - 1 - first).min(STEP - 1) as i16 * 0x101 + 0x4000);
        let (before, own) = match start {
            0 => (_mm512_max_epi8(_mm512_sub_epi8(pairs, one), _mm512_set1_epi16(0x4000)), pairs),
            _ => (pairs, _mm512_add_epi8(pairs, one)),
        };
        let after = _mm512_min_epu8(_mm512_add_epi8(own, one), last);
        let doubled = |[near, far]: [&[u8]; 2]| {
            let (near, far) = (load(near, first), load(far, first));
            // The near row counts three times the far one, and a pixel's own sample three times
            // the one that it leans to.
            let sum = |places, weight: i16| {
                let pairs = _mm512_permutex2var_epi8(near, places, far);
                _mm512_maddubs_epi16(pairs, _mm512_set1_epi16(weight * 0x103))
            };
            let own = sum(own, 3);
            let between = |places, bias| {
                let other = _mm512_add_epi16(sum(places, 1), bias);
                _mm512_srai_epi16::<4>(_mm512_add_epi16(own, other))
            };
            [between(before, biases[0]), between(after, biases[1])]
        };
        let (y, cb, cr) = (load(luma, start), doubled(cb), doubled(cr));
        let even = rgb(_mm512_and_si512(y, _mm512_set1_epi16(0xFF)), cb[0], cr[0]);
        let odd = rgb(_mm512_srli_epi16::<8>(y), cb[1], cr[1]);
        let channel = |index: usize| _mm512_packus_epi16(even[index], odd[index]);
        let (red, green, blue) = (channel(0), channel(1), channel(2));
        let third = |index: usize, blues: u64| {
            let places = cast(SPREAD[index]);
            let others = _mm512_permutex2var_epi8(red, places, green);
            _mm512_mask_permutexvar_epi8(others, blues, places, blue)
        };
        let bytes = [third(0, THIRDS << 2), third(1, THIRDS << 1), third(2, THIRDS)];
        let skipped = 3 * columns.start.saturating_sub(start);
        let len = rest.len().min(3 * STEP - skipped);
        let target = rest.split_off_mut(..len).unwrap_or_default();
        match target.as_chunks_mut::<STEP>().0.first_chunk_mut::<3>() {
            Some(whole) => *whole = cast(bytes),
            None => put_part(bytes, skipped, target),
        }
    }
}

/// Fills `target` from `bytes`, but for the first `skipped`, which are fewer than 64.
#[inline]
#[target_feature(enable = "avx512bw")]
fn put_part(bytes: [__m512i; 3], skipped: usize, target: &mut [u8]) {
    for (index, vector) in bytes.into_iter().enumerate() {
        let below = |end: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * index) as u32);
        let mask = below(skipped + target.len()) & !below(skipped);
        let start = target.as_mut_ptr().wrapping_add(64 * index).wrapping_sub(skipped);
        // SAFETY: the mask covers only bytes of `target`.
        unsafe { _mm512_mask_storeu_epi8(start.cast(), mask, vector) };
    }
}

/// As in the AVX2 code, from chroma that is centred on zero.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn rgb(y: __m512i, cb: __m512i, cr: __m512i) -> [__m512i; 3] {
    let part = |chroma, weight: i32| {
        _mm512_mulhrs_epi16(chroma, _mm512_set1_epi16(((weight + 1) >> 1) as i16))
    };
    let weights = _mm512_set1_epi32(GREEN_CR << 16 | GREEN_CB & 0xFFFF);
    let weigh = |pairs| _mm512_dpwssds_epi32(_mm512_set1_epi32(1 << 15), pairs, weights);
    let (low, high) = (weigh(_mm512_unpacklo_epi16(cb, cr)), weigh(_mm512_unpackhi_epi16(cb, cr)));
    let green = _mm512_permutex2var_epi16(low, cast(HIGH_HALVES), high);
    [
        _mm512_add_epi16(_mm512_add_epi16(y, cr), part(cr, RED_CR)),
        _mm512_add_epi16(_mm512_sub_epi16(y, cr), green),
        _mm512_add_epi16(_mm512_add_epi16(y, _mm512_add_epi16(cb, cb)), part(cb, BLUE_CB)),
    ]
}

#[test]
fn any_columns_are_as_in_the_narrower_code() {
    use crate::jpeg::fixed_point::{HalvedChroma, MIN_VECTOR_WIDTH, ROW_SLACK};

    let (Some(wide), Some(narrow)) = (super::detect_wide(), super::detect()) else { return };
    for full in (MIN_VECTOR_WIDTH + 3..200).chain([20_000]) {
        let noise = |seed: usize| -> Vec<u8> {
            (0..full + ROW_SLACK)
                .map(|x| ((x + seed).pow(2).wrapping_mul(40_503) >> 7) as u8)
                .collect()
        };
        let ([luma, cb_near, cb_far, cr_near, cr_far], width) =
            ([1, 70, 300, 901, 77].map(noise), full.div_ceil(2));
        let rows = [[&cb_near[..], &cb_far], [&cr_near, &cr_far]];
        let [cb, cr] = rows.map(|[near, far]| {
            let sum = |x: usize| 3 * u16::from(near[x]) + u16::from(far[x]);
            (0..width + 2).map(|x| sum(x.clamp(1, width) - 1)).collect::<Vec<_>>()
        });
        for (left, roundings) in [(0, [8, 7]), (1, [4, 8]), (2, [4, 8]), (3, [8, 7])] {
            let [mut fast, mut expected] = [(); 2].map(|()| vec![0; 3 * (full - left)]);
            wide.halved_ycc_to_rgb(
                &luma,
                ChromaRows { rows, width, roundings },
                left..full,
                &mut fast,
            );
            let chroma = HalvedChroma { sums: [&cb, &cr], roundings };
            narrow.halved_ycc_to_rgb(&luma[left..full], chroma, left, &mut expected);
            assert_eq!(fast, expected);
        }
    }
}
