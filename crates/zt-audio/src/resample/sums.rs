//! The sums that make one output. Each has one order, and multiplies and adds without fusing, so
//! every instruction set gives the same bits.

/// How many outputs [`Row`]s give at once. With more, the rows of one sum outgrow the first cache.
pub(super) const LANES: usize = 16;

/// Partial sums that [`dot`] keeps apart, so that they fill vector registers.
pub(super) const PARTS: usize = 16;

/// One input for each of [`LANES`] outputs that have the same weights.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Row(pub(super) [f32; LANES]);

/// Gives each lane the `samples` from `spacing` further on than the lane before. Past their end
/// it keeps old values, whose sums are of no use.
pub(super) fn fill_lanes(rows: &mut [Row], samples: &[f32], spacing: usize) {
    for group in (0..LANES).step_by(4) {
        let from = |lane: usize| samples.get((group + lane) * spacing..).unwrap_or_default();
        // Four lanes at a time make one store of four values.
        let fours = from(0).iter().zip(from(1)).zip(from(2)).zip(from(3));
        let done = fours.len().min(rows.len());
        for (row, (((&a, &b), &c), &d)) in rows.iter_mut().zip(fours) {
            row.0[group..group + 4].copy_from_slice(&[a, b, c, d]);
        }
        for lane in 0..3 {
            for (row, &sample) in rows[done..].iter_mut().zip(&from(lane)[done..]) {
                row.0[group + lane] = sample;
            }
        }
    }
}

/// Each lane's product with `weights`, of which there is an even number.
#[allow(unsafe_code)]
pub(super) fn dot_lanes(weights: &[f32], rows: &[Row]) -> Row {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx")]
        fn with_avx(weights: &[f32], rows: &[Row]) -> Row {
            sum_rows(weights, rows)
        }
        if is_x86_feature_detected!("avx") {
            // SAFETY: the processor has the feature that the function is compiled for.
            return unsafe { with_avx(weights, rows) };
        }
    }
    sum_rows(weights, rows)
}

/// The even and the odd taps have sums of their own, so that no addition waits for the one before.
#[inline(always)]
fn sum_rows(weights: &[f32], rows: &[Row]) -> Row {
    let (mut evens, mut odds) = ([0.0; LANES], [0.0; LANES]);
    for ([even, odd], [even_row, odd_row]) in weights.as_chunks().0.iter().zip(rows.as_chunks().0) {
        add_products(&mut evens, *even, even_row);
        add_products(&mut odds, *odd, odd_row);
    }
    add_products(&mut evens, 1.0, &Row(odds));
    Row(evens)
}

#[inline(always)]
fn add_products(sums: &mut [f32; LANES], weight: f32, row: &Row) {
    for (sum, sample) in sums.iter_mut().zip(&row.0) {
        *sum += weight * sample;
    }
}

/// The product of `weights`, whose length is a multiple of [`PARTS`], and `samples`.
pub(super) fn dot(weights: &[f32], samples: &[f32]) -> f32 {
    let mut sums = [0.0; PARTS];
    for (weights, samples) in
        weights.as_chunks::<PARTS>().0.iter().zip(samples.as_chunks::<PARTS>().0)
    {
        for part in 0..PARTS {
            sums[part] += weights[part] * samples[part];
        }
    }
    sums.iter().sum()
}
