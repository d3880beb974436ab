//! Normalised `float32` planes from 8-bit RGB, which is what most models take.

use super::view::View;

/// `lines` has each channel's gain and offset. The product is rounded before the sum, so that every
/// processor gives the same bits.
pub(super) fn from_rgb(source: View<'_>, flips: bool, lines: &[(f64, f64)], planes: &mut [f32]) {
    let lines = [0, 1, 2].map(|channel| (lines[channel].0 as f32, lines[channel].1 as f32));
    let (red, rest) = planes.split_at_mut(planes.len() / 3);
    let (green, blue) = rest.split_at_mut(red.len());
    let [red, green, blue] = [red, green, blue].map(|it| it.chunks_exact_mut(source.region.width));
    for (((pixels, red), green), blue) in source.rows().zip(red).zip(green).zip(blue) {
        #[cfg(target_arch = "x86_64")]
        if red.len() >= avx2::STEP && is_x86_feature_detected!("avx2") {
            #[allow(unsafe_code)]
            // SAFETY: the processor has AVX2.
            unsafe {
                avx2::row(pixels.as_chunks().0, flips, lines, [red, green, blue]);
            }
            continue;
        }
        row(pixels.as_chunks().0, flips, lines, [red, green, blue]);
    }
}

fn row(pixels: &[[u8; 3]], flips: bool, lines: [(f32, f32); 3], planes: [&mut [f32]; 3]) {
    for (channel, (floats, (gain, offset))) in planes.into_iter().zip(lines).enumerate() {
        for (float, pixel) in floats.iter_mut().zip(pixels) {
            *float = f32::from(pixel[channel]) * gain + offset;
        }
        if flips {
            floats.reverse();
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned};

    /// The pixels that are done at a time, and so the fewest in a row.
    pub(super) const STEP: usize = 8;

    #[target_feature(enable = "avx2")]
    pub(super) fn row(
        pixels: &[[u8; 3]],
        flips: bool,
        lines: [(f32, f32); 3],
        planes: [&mut [f32]; 3],
    ) {
        // A step is loaded as its first 16 bytes and its last 16, the other way round if it flips.
        let (halves, reds) = if flips {
            ([8, 0], _mm256_setr_epi32(13, 10, 7, 4, 9, 6, 3, 0))
        } else {
            ([0, 8], _mm256_setr_epi32(0, 3, 6, 9, 4, 7, 10, 13))
        };
        // A place with its top bit set gives a zero.
        let reds = _mm256_or_si256(reds, _mm256_set1_epi32(!0xFF));
        let (last, [red, green, blue]) = (pixels.len() - STEP, planes);
        for step in 0..pixels.len().div_ceil(STEP) {
            // The last step goes over some pixels again.
            let x = last.min(step * STEP);
            let bytes = pixels[if flips { last - x } else { x }..][..STEP].as_flattened();
            let half = |index: usize| pod_read_unaligned(&bytes[halves[index]..][..16]);
            let bytes = _mm256_set_m128i(half(1), half(0));
            let put = |channel: usize, floats: &mut [f32]| {
                let places = _mm256_add_epi32(reds, _mm256_set1_epi32(channel as i32));
                let samples = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, places));
                let scaled = _mm256_mul_ps(samples, _mm256_set1_ps(lines[channel].0));
                let values = _mm256_add_ps(scaled, _mm256_set1_ps(lines[channel].1));
                floats[..pixels.len()][x..][..STEP]
                    .copy_from_slice(&cast::<_, [f32; STEP]>(values));
            };
            put(0, red);
            put(1, green);
            put(2, blue);
        }
    }
}

#[test]
fn the_fastest_planes_are_those_of_the_portable_code() {
    use crate::picture::{Model, Picture};

    let lines = [(0.017, -2.1), (0.5, 0.25), (-1.3, 7.0)];
    for (width, flips) in (1..30).flat_map(|width| [(width, false), (width, true)]) {
        let pixels: Vec<u8> = (0..3 * width).map(|index| (index * 101) as u8).collect();
        let picture = Picture::new(1, width, zt_core::DType::U8, Model::Rgb);
        let (mut fast, mut plain) = (vec![0.0; 3 * width], [(); 3].map(|()| vec![0.0; width]));
        from_rgb(View::whole(&picture, &pixels), flips, &lines, &mut fast);
        let lines = lines.map(|(gain, offset)| (gain as f32, offset as f32));
        row(pixels.as_chunks().0, flips, lines, plain.each_mut().map(|plane| &mut plane[..]));
        assert_eq!(fast, plain.concat());
    }
}
