//! Both passes in AVX-512, with the results of the portable loops.
//!
//! One instruction multiplies four samples by four signed bytes and adds them up. So taps go in
//! fours, and each weight is written as three signed digits to the base 256.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::taps::{HALF, Rows, Taps, WEIGHT_BITS};

/// The bytes in a vector, and the sums.
const BYTES: usize = 64;
const SUMS: usize = 16;

/// Past so many fours of rows, the processor no longer fetches ahead along each by itself.
const FOLLOWED_FOURS: usize = 8;

/// With it added, the bytes of a weight are its digits plus 128.
const DIGIT_BIAS: i32 = 0x80_8080;

/// The digits of four weights for each sum, the lowest first.
type Digits = [__m512i; 3];

/// Proof that the processor has these instructions, and that three digits hold each weight.
#[derive(Clone, Copy)]
pub(super) struct Dots<'a>(&'a Taps);

impl<'a> Dots<'a> {
    pub(super) fn new(taps: &'a Taps) -> Option<Self> {
        let found = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vnni");
        let excess = |all, weight: &i32| all | weight.wrapping_add(DIGIT_BIAS) >> 24;
        (found && taps.weights().iter().fold(0, excess) == 0).then_some(Self(taps))
    }

    /// Makes a row of `target` for each of the taps from number `first` on.
    pub(super) fn down(self, source: Rows<'_>, first: usize, target: &mut [u8]) {
        // SAFETY: `self` proves that the processor has these features.
        unsafe { down(source, self.0, first, target) }
    }

    /// `None` if the picture shrinks so much that a vector of sums draws on more than two of bytes.
    pub(super) fn across(self, channels: usize) -> Option<Across> {
        // SAFETY: `self` proves that the processor has these features.
        unsafe { Across::new(self.0, channels) }
    }
}

/// The first 64 bytes, with zeros for those that are not there.
#[inline]
#[target_feature(enable = "avx512bw")]
fn load(bytes: &[u8]) -> __m512i {
    if let Some(whole) = bytes.first_chunk::<BYTES>() {
        return cast(*whole);
    }
    std::hint::cold_path();
    // SAFETY: the mask covers only the bytes of the slice.
    unsafe { _mm512_maskz_loadu_epi8((1 << bytes.len()) - 1, bytes.as_ptr().cast()) }
}

/// Fills `bytes` from the start of `vector`, or their first 64.
#[inline]
#[target_feature(enable = "avx512bw")]
fn store(vector: __m512i, bytes: &mut [u8]) {
    match bytes.first_chunk_mut::<BYTES>() {
        Some(whole) => *whole = cast(vector),
        // SAFETY: the mask covers only the bytes of the slice.
        None => unsafe {
            _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), (1 << bytes.len()) - 1, vector);
        },
    }
}

/// The low, the middle and the high digits of the first four weights, of which some may be missing.
#[inline]
#[target_feature(enable = "avx512bw,avx512vl")]
fn digits(weights: &[i32]) -> [i32; 3] {
    let present = (1 << weights.len().min(4)) - 1;
    // SAFETY: the mask covers only the weights of the slice.
    let weights = unsafe { _mm_maskz_loadu_epi32(present, weights.as_ptr()) };
    let bias = _mm_set1_epi32(DIGIT_BIAS);
    let digits = _mm_xor_si128(_mm_add_epi32(weights, bias), bias);
    let order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    let [low, middle, high, _] = cast(_mm_shuffle_epi8(digits, order));
    [low, middle, high]
}

/// Weighs the four samples of each sum by Horner's rule, and adds `start`, a multiple of 2^16.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn dot(start: i32, samples: __m512i, [low, middle, high]: Digits) -> __m512i {
    let sums = _mm512_dpbusd_epi32(_mm512_set1_epi32(start >> 16), samples, high);
    let sums = _mm512_dpbusd_epi32(_mm512_slli_epi32::<8>(sums), samples, middle);
    _mm512_dpbusd_epi32(_mm512_slli_epi32::<8>(sums), samples, low)
}

/// The 64 samples that `fours` of taps add up to. Each quarter has four from each vector in turn.
#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
fn weigh(fours: usize, four: impl Fn(usize) -> ([__m512i; 4], Digits)) -> __m512i {
    let (mut sums, digits) = four(0);
    for sum in &mut sums {
        *sum = dot(HALF, *sum, digits);
    }
    for index in 1..fours {
        let (samples, digits) = four(index);
        for (sum, samples) in sums.iter_mut().zip(samples) {
            *sum = _mm512_add_epi32(*sum, dot(0, samples, digits));
        }
    }
    let whole = |index: usize| _mm512_srai_epi32::<{ WEIGHT_BITS as u32 }>(sums[index]);
    _mm512_packus_epi16(
        _mm512_packs_epi32(whole(0), whole(1)),
        _mm512_packs_epi32(whole(2), whole(3)),
    )
}

#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn down(source: Rows<'_>, taps: &Taps, first: usize, target: &mut [u8]) {
    let mut fours = Vec::new();
    for ((top, weights), row) in taps.onward(first).zip(target.chunks_exact_mut(source.len)) {
        fours.clear();
        for (index, four) in weights.chunks(4).enumerate() {
            // A tap that is missing has no weight, so any row will do for it.
            let row = |tap: usize| source.onward(top + 4 * index + tap.min(four.len() - 1));
            fours.push(([row(0), row(1), row(2), row(3)], digits(four)));
        }
        for x in (0..row.len()).step_by(BYTES) {
            let four = |index: usize| {
                let (rows, [low, middle, high]) = &fours[index];
                if fours.len() > FOLLOWED_FOURS {
                    for row in rows {
                        _mm_prefetch::<_MM_HINT_T1>(
                            row.as_ptr().wrapping_add(x + 2 * BYTES).cast(),
                        );
                    }
                }
                let [a, b] = [load(&rows[0][x..]), load(&rows[1][x..])];
                let [c, d] = [load(&rows[2][x..]), load(&rows[3][x..])];
                let left = (_mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d));
                let right = (_mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d));
                let samples = [
                    _mm512_unpacklo_epi16(left.0, left.1),
                    _mm512_unpackhi_epi16(left.0, left.1),
                    _mm512_unpacklo_epi16(right.0, right.1),
                    _mm512_unpackhi_epi16(right.0, right.1),
                ];
                let all = |digits: &i32| _mm512_set1_epi32(*digits);
                (samples, [all(low), all(middle), all(high)])
            };
            store(weigh(fours.len(), four), &mut row[x..]);
        }
    }
}

/// The taps of a row, laid out for groups of 16 resized samples. The last group ends with the row,
/// and so may go over some again.
pub(super) struct Across {
    groups: Vec<Group>,
    /// For each group, and each four of its taps.
    digits: Vec<Digits>,
    fours: usize,
    /// How far a window moves on for the next four taps.
    step: usize,
    /// Whether a window is two vectors of bytes, not one.
    is_wide: bool,
    /// How far into a row the last window reaches.
    reach: usize,
    row_len: usize,
}

struct Group {
    /// Its first resized sample, and where its window starts.
    x: usize,
    start: usize,
    /// The places in the window of each sample's first four taps.
    places: __m512i,
}

/// So many rows share the loads of the weights.
const STRIP: usize = 4;

impl Across {
    #[target_feature(enable = "avx512bw,avx512vl")]
    fn new(taps: &Taps, channels: usize) -> Option<Self> {
        let (row_len, fours, step) = (taps.len() * channels, taps.most().div_ceil(4), 4 * channels);
        let last = row_len.checked_sub(SUMS).filter(|_| fours <= SUMS)?;
        // For each resized sample its first tap, and then each digit of each four of weights.
        let mut positions = Vec::with_capacity(row_len);
        let mut planes = vec![0; 3 * fours * row_len];
        for (x, (first, weights)) in taps.onward(0).enumerate() {
            positions.extend(first * channels..(first + 1) * channels);
            for (index, four) in weights.chunks(4).enumerate() {
                for (plane, digits) in (3 * index..).zip(digits(four)) {
                    planes[plane * row_len + x * channels..][..channels].fill(digits);
                }
            }
        }
        let count = row_len.div_ceil(SUMS);
        let (mut groups, mut digits) =
            (Vec::with_capacity(count), Vec::with_capacity(count * fours));
        let neighbours = u32::from_le_bytes([0, 1, 2, 3]) * channels as u32;
        let (mut is_wide, mut last_start) = (false, 0);
        for x in (0..row_len).step_by(SUMS).map(|x| x.min(last)) {
            let positions: &[usize; SUMS] = positions[x..].first_chunk()?;
            let start = positions.iter().copied().min()?;
            let furthest = positions.iter().copied().max()? - start + 3 * channels;
            if furthest >= 2 * BYTES {
                return None;
            }
            is_wide |= furthest >= BYTES;
            let places =
                positions.map(|at| u32::from_le_bytes([(at - start) as u8; 4]) + neighbours);
            groups.push(Group { x, start, places: cast(places) });
            last_start = last_start.max(start);
            let plane = |index: usize| load(bytemuck::cast_slice(&planes[index * row_len + x..]));
            digits
                .extend((0..fours).map(|at| [plane(3 * at), plane(3 * at + 1), plane(3 * at + 2)]));
        }
        let reach = last_start + (fours - 1) * step + if is_wide { 2 * BYTES } else { BYTES };
        Some(Self { groups, digits, fours, step, is_wide, reach, row_len })
    }

    /// Makes a row of `target` from each row of `source`.
    pub(super) fn run(&self, source: Rows<'_>, target: &mut [u8]) {
        for (number, strip) in target.chunks_mut(STRIP * self.row_len).enumerate() {
            let rows = source.onward(STRIP * number);
            let needed = (STRIP - 1) * source.stride + self.reach;
            if rows.len() >= needed && strip.len() == STRIP * self.row_len {
                self.weigh_strip(rows, source.stride, strip);
                continue;
            }
            // At the end there are too few rows, or the windows would reach beyond them.
            let (mut padded, mut resized) =
                (vec![0; STRIP * self.reach], vec![0; STRIP * self.row_len]);
            let len = source.len.min(self.reach);
            for (y, row) in
                padded.chunks_mut(self.reach).take(strip.len() / self.row_len).enumerate()
            {
                row[..len].copy_from_slice(&rows[y * source.stride..][..len]);
            }
            self.weigh_strip(&padded, self.reach, &mut resized);
            strip.copy_from_slice(&resized[..strip.len()]);
        }
    }

    fn weigh_strip(&self, rows: &[u8], stride: usize, strip: &mut [u8]) {
        let rows = &rows[..(STRIP - 1) * stride + self.reach];
        let strip = &mut strip[..STRIP * self.row_len];
        // SAFETY: only `Dots` makes an `Across`, which proves that the processor has these features.
        // The slices have just been cut to their lengths.
        unsafe {
            match self.is_wide {
                true => self.weigh_groups::<true>(rows, stride, strip),
                false => self.weigh_groups::<false>(rows, stride, strip),
            }
        }
    }

    /// Checks of bounds would take more instructions than the sums do.
    ///
    /// # Safety
    /// `rows` must hold the reach of the last row, and `strip` all the resized rows. `IS_WIDE` must
    /// be `self.is_wide`.
    #[target_feature(enable = "avx512bw,avx512vl,avx512vbmi,avx512vnni")]
    unsafe fn weigh_groups<const IS_WIDE: bool>(
        &self,
        rows: &[u8],
        stride: usize,
        strip: &mut [u8],
    ) {
        let Self { step, fours, row_len, .. } = *self;
        // If it knew the order, the compiler would make a shuffle for each row.
        let by_rows = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        let by_rows = std::hint::black_box(by_rows);
        for (group, digits) in self.groups.iter().zip(self.digits.chunks_exact(fours)) {
            let four = |index: usize| {
                let gather = |y: usize| {
                    let start = y * stride + group.start + index * step;
                    // SAFETY: no window ends beyond the reach.
                    let at =
                        |at: usize| unsafe { _mm512_loadu_si512(rows.as_ptr().add(at).cast()) };
                    match IS_WIDE {
                        true => {
                            _mm512_permutex2var_epi8(at(start), group.places, at(start + BYTES))
                        }
                        false => _mm512_permutexvar_epi8(group.places, at(start)),
                    }
                };
                ([gather(0), gather(1), gather(2), gather(3)], digits[index])
            };
            let parts = _mm512_permutexvar_epi32(by_rows, weigh(fours, four));
            for (y, part) in cast::<_, [__m128i; STRIP]>(parts).into_iter().enumerate() {
                // SAFETY: no group ends beyond the row.
                unsafe {
                    _mm_storeu_si128(strip.as_mut_ptr().add(y * row_len + group.x).cast(), part)
                };
            }
        }
    }
}
