//! Undoes the Paeth filter (PNG, 9.4), which most rows of a photograph have, in vector code.
//!
//! Each pixel waits for the one before it. So all its bytes are done at once, and if they leave
//! room, those of a pixel in the next row too, which follows two pixels behind.

use std::arch::x86_64::*;

/// As the portable code does it, in lanes of 16 bits.
#[inline]
#[target_feature(enable = "sse4.1")]
fn predict(left: __m128i, up: __m128i, corner: __m128i) -> __m128i {
    // Nothing saturates, but this way the compiler keeps the term that is waited for last.
    let known = _mm_subs_epi16(_mm_mullo_epi16(corner, _mm_set1_epi16(3)), up);
    let threshold = _mm_subs_epi16(known, left);
    let (low, high) = (_mm_min_epi16(left, up), _mm_max_epi16(left, up));
    let other = _mm_blendv_epi8(low, corner, _mm_cmpgt_epi16(high, threshold));
    _mm_blendv_epi8(high, other, _mm_cmpgt_epi16(threshold, low))
}

/// Restores `row`, whose pixels have `N` bytes.
#[target_feature(enable = "sse4.1")]
pub(super) fn undo<const N: usize>(mut above: &[u8], mut row: &mut [u8]) {
    let [mut left, mut corner] = [_mm_setzero_si128(); 2];
    let mut next = |up: [u8; 8], residual: [u8; 8]| {
        let widen = |bytes| _mm_cvtepu8_epi16(_mm_cvtsi64_si128(i64::from_le_bytes(bytes)));
        let up = widen(up);
        (left, corner) = (_mm_add_epi8(predict(left, up, corner), widen(residual)), up);
        _mm_cvtsi128_si64(_mm_packus_epi16(left, left)).to_le_bytes()
    };
    // Bytes of later pixels fill the spare lanes, until there are too few of them.
    while let (Some(up), Some(residual)) = (above.first_chunk(), row.first_chunk()) {
        let pixel = next(*up, *residual);
        row[..N].copy_from_slice(&pixel[..N]);
        (above, row) = (&above[N..], &mut row[N..]);
    }
    for (pixel, up) in row.chunks_exact_mut(N).zip(above.chunks_exact(N)) {
        let padded = |bytes: &[u8]| std::array::from_fn(|index| bytes[index % N]);
        let restored = next(padded(up), padded(pixel));
        pixel.copy_from_slice(&restored[..N]);
    }
}

/// Restores `row` and `below`, whose pixels have `N` bytes, at most four.
#[target_feature(enable = "sse4.1")]
pub(super) fn undo_two<const N: usize>(above: &[u8], row: &mut [u8], below: &mut [u8]) {
    let [mut left, mut corner, mut earlier] = [_mm_setzero_si128(); 3];
    let mut next = |up: i32, residual: i32, residual_below: i32| {
        let up = _mm_unpacklo_epi64(_mm_cvtepu8_epi16(_mm_cvtsi32_si128(up)), earlier);
        let residuals = _mm_cvtepu8_epi16(_mm_setr_epi32(residual, residual_below, 0, 0));
        let predicted = predict(left, up, corner);
        (earlier, left, corner) = (left, _mm_add_epi8(predicted, residuals), up);
        _mm_cvtsi128_si64(_mm_packus_epi16(left, left)).to_le_bytes()
    };
    let (len, lag) = (row.len(), 2 * N);
    let mut at = 0;
    while at < len + lag {
        // Within the rows, bytes of the next pixel fill the spare lanes.
        while at >= lag
            && let Some(up) = above.get(at..at + 4)
            && let Some(own) = row.get_mut(at..at + 4)
            && let Some(lower) = below.get_mut(at - lag..at - lag + 4)
        {
            let four = |bytes: &[u8]| i32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
            let pixels = next(four(up), four(own), four(lower));
            own[..N].copy_from_slice(&pixels[..N]);
            lower[..N].copy_from_slice(&pixels[4..4 + N]);
            at += N;
        }
        // Before a row there are zeros, and what is made beyond it is dropped.
        let pixel = |bytes: &[u8], at: usize| {
            let mut four = [0; 4];
            if let Some(pixel) = bytes.get(at..).and_then(<[u8]>::first_chunk::<N>) {
                four[..N].copy_from_slice(pixel);
            }
            i32::from_le_bytes(four)
        };
        let behind = at.wrapping_sub(lag);
        let pixels = next(pixel(above, at), pixel(row, at), pixel(below, behind));
        for (bytes, at, restored) in
            [(&mut *row, at, &pixels[..N]), (below, behind, &pixels[4..4 + N])]
        {
            if let Some(pixel) = bytes.get_mut(at..).and_then(<[u8]>::first_chunk_mut::<N>) {
                pixel.copy_from_slice(restored);
            }
        }
        at += N;
    }
}
