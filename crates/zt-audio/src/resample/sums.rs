//! The sums that make one output. Each has one order, and multiplies and adds without fusing, so
//! every instruction set gives the same bits.

/// How many outputs [`Row`]s give at once. With more, the rows of one sum outgrow the first cache.
pub(super) const LANES: usize = 16;

/// How many successive outputs of each lane are made in one pass over the rows.
pub(super) const GROUP: usize = 4;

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

/// The weights of one output, and the row at which they start.
pub(super) type Taps<'a> = (&'a [f32], usize);

/// Each lane's product with the weights of each output. These have one length, and ascending starts.
#[allow(unsafe_code)]
pub(super) fn dot_lanes(outputs: &[Taps<'_>; GROUP], rows: &[Row]) -> [[f32; LANES]; GROUP] {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx")]
        fn with_avx(outputs: &[Taps<'_>; GROUP], rows: &[Row]) -> [[f32; LANES]; GROUP] {
            sum_rows(outputs, rows)
        }
        #[target_feature(enable = "avx512f")]
        fn with_avx512(outputs: &[Taps<'_>; GROUP], rows: &[Row]) -> [[f32; LANES]; GROUP] {
            sum_rows(outputs, rows)
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the feature that the function is compiled for.
            return unsafe { with_avx512(outputs, rows) };
        }
        if is_x86_feature_detected!("avx") {
            // SAFETY: the processor has the feature that the function is compiled for.
            return unsafe { with_avx(outputs, rows) };
        }
    }
    sum_rows(outputs, rows)
}

/// Loads are the bottleneck, so a row that all outputs need is loaded once. Each output still adds
/// its own taps from first to last, whichever others share its group.
#[inline(always)]
fn sum_rows(outputs: &[Taps<'_>; GROUP], rows: &[Row]) -> [[f32; LANES]; GROUP] {
    let [a, b, c, d] = *outputs;
    let shared = d.1..a.1 + a.0.len();
    let [mut sum_a, mut sum_b, mut sum_c, mut sum_d] = [[0.0; LANES]; GROUP];
    add_rows(&mut sum_a, a.0, &rows[a.1..shared.start]);
    add_rows(&mut sum_b, b.0, &rows[b.1..shared.start]);
    add_rows(&mut sum_c, c.0, &rows[c.1..shared.start]);
    let (rows, later) = rows[shared.start..].split_at(shared.len());
    let (shared_a, _) = a.0[shared.start - a.1..].split_at(rows.len());
    let (shared_b, later_b) = b.0[shared.start - b.1..].split_at(rows.len());
    let (shared_c, later_c) = c.0[shared.start - c.1..].split_at(rows.len());
    let (shared_d, later_d) = d.0.split_at(rows.len());
    for (tap, row) in rows.iter().enumerate() {
        add_products(&mut sum_a, shared_a[tap], row);
        add_products(&mut sum_b, shared_b[tap], row);
        add_products(&mut sum_c, shared_c[tap], row);
        add_products(&mut sum_d, shared_d[tap], row);
    }
    add_rows(&mut sum_b, later_b, later);
    add_rows(&mut sum_c, later_c, later);
    add_rows(&mut sum_d, later_d, later);
    [sum_a, sum_b, sum_c, sum_d]
}

#[inline(always)]
fn add_rows(sums: &mut [f32; LANES], weights: &[f32], rows: &[Row]) {
    for (&weight, row) in weights.iter().zip(rows) {
        add_products(sums, weight, row);
    }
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
