//! Where the voxels lie, by the three methods of nifti1.h.

use crate::header::{Header, PIXDIM, QFORM_CODE, QUATERN, SFORM_CODE, SROW};

/// The first three rows of the matrix that takes an index to a place.
pub(crate) type Affine = [[f64; 4]; 3];

/// The names of the `NIFTI_XFORM_` codes from 1 on, as nibabel has them.
pub(crate) const SPACES: [&str; 5] = ["scanner", "aligned", "talairach", "mni", "template"];

/// The names of the `NIFTI_UNITS_` codes. Those of space and of time share one byte.
pub(crate) const SPACE_UNITS: [(u8, &str); 3] = [(1, "meter"), (2, "mm"), (3, "micron")];
pub(crate) const TIME_UNITS: [(u8, &str); 6] =
    [(8, "sec"), (16, "msec"), (24, "usec"), (32, "hz"), (40, "ppm"), (48, "rads")];

/// The affine that nibabel chooses, and the space that it leads to.
pub(crate) fn affine(header: &Header, shape: &[usize]) -> (Affine, Option<&'static str>) {
    let space = |field| SPACES.get((header.get(field, 0) as usize).checked_sub(1)?).copied();
    if let Some(space) = space(SFORM_CODE) {
        let row = |row: usize| std::array::from_fn(|column| header.get(SROW, 4 * row + column));
        return (std::array::from_fn(row), Some(space));
    }
    let zooms: [f64; 3] = std::array::from_fn(|axis| zoom(header, axis));
    if let Some(space) = space(QFORM_CODE) {
        return (from_quaternion(header, zooms), Some(space));
    }
    // As in Analyze: the origin is the middle, and the first axis runs from right to left.
    let row = |axis: usize| {
        let step =
            shape.get(axis).map_or(1.0, |_| zooms[axis]) * if axis == 0 { -1.0 } else { 1.0 };
        let mut row = [0.0; 4];
        row[axis] = step;
        row[3] = -step * (shape.get(axis).map_or(1.0, |&len| len as f64) - 1.0) / 2.0;
        row
    };
    (std::array::from_fn(row), None)
}

/// The spacing along an axis. Old writers leave one of space zero, or give it a sign.
pub(crate) fn zoom(header: &Header, axis: usize) -> f64 {
    match header.get(PIXDIM, axis + 1) {
        zoom if axis >= 3 => zoom,
        0.0 => 1.0,
        zoom => zoom.abs(),
    }
}

fn from_quaternion(header: &Header, mut zooms: [f64; 3]) -> Affine {
    let [b, c, d, x, y, z] = std::array::from_fn(|index| header.get(QUATERN, index));
    // Rounding can leave b, c and d of a half turn a little too long or short for an a of zero.
    let squared = 1.0 - (b * b + c * c + d * d);
    let a = if squared < 3.0 * f64::from(f32::EPSILON) { 0.0 } else { squared.sqrt() };
    let scale = 2.0 / (a * a + b * b + c * c + d * d);
    let rotation = [
        [1.0 - scale * (c * c + d * d), scale * (b * c - a * d), scale * (b * d + a * c)],
        [scale * (b * c + a * d), 1.0 - scale * (b * b + d * d), scale * (c * d - a * b)],
        [scale * (b * d - a * c), scale * (c * d + a * b), 1.0 - scale * (b * b + c * c)],
    ];
    // pixdim[0] is qfac, which mirrors the third axis.
    if header.get(PIXDIM, 0) == -1.0 {
        zooms[2] = -zooms[2];
    }
    std::array::from_fn(|row| {
        let [i, j, k] = rotation[row];
        [i * zooms[0], j * zooms[1], k * zooms[2], [x, y, z][row]]
    })
}
