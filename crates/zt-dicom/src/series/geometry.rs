//! Putting slices in order, and placing the volume in the patient.

use zt_core::{Attributes, Context, Error, Result, Value};

use super::slice::{Slice, Vector};

/// How far two direction cosines or spacings may differ and still be the same. Files round them.
const SAME: f64 = 1e-3;

/// How far a slice may lie from its place in an even stack, as a share of the step.
const MAX_DRIFT: f64 = 0.1;

fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

/// `a + b * factor`.
fn add(a: Vector, b: Vector, factor: f64) -> Vector {
    std::array::from_fn(|axis| a[axis] + b[axis] * factor)
}

fn position(slice: &Slice) -> Vector {
    slice.plane().unwrap_or_default().0
}

/// What keeps `slice` from standing in one array with `first`.
fn mismatch(slice: &Slice, first: &Slice) -> Option<&'static str> {
    fn differs<const N: usize>(slices: [&Slice; 2], name: &str) -> bool {
        let [a, b] = slices.map(|slice| slice.numbers::<N>(name).unwrap_or([0.0; N]));
        a.iter().zip(b).any(|(a, b)| (a - b).abs() > SAME)
    }
    let faults = [
        ("size or type", (&slice.shape, &slice.dtype) != (&first.shape, &first.dtype)),
        ("orientation", differs::<6>([slice, first], "image_orientation")),
        ("pixel spacing", differs::<2>([slice, first], "pixel_spacing")),
    ];
    faults.into_iter().find_map(|(fault, is_found)| is_found.then_some(fault))
}

/// Sorts `slices` along their normal, and gives the attributes that place them. Under salvage an
/// uneven stack is kept, and has none.
pub(super) fn arrange(slices: &mut [Slice], context: &Context) -> Result<Attributes> {
    for slice in &slices[1..] {
        if let Some(fault) = mismatch(slice, &slices[0]) {
            let (a, b) = (&slices[0].name, &slice.name);
            return Err(Error::unsupported(format!(
                "{a} and {b} are of one series but differ in {fault}"
            )));
        }
    }
    let [across, down] = slices[0].plane().unwrap_or_default().1;
    let normal: Vector = std::array::from_fn(|axis| {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        across[next] * down[last] - across[last] * down[next]
    });
    let height = |slice: &Slice| dot(position(slice), normal);
    slices.sort_by(|a, b| height(a).total_cmp(&height(b)));

    let (first, count) = (&slices[0], slices.len());
    // The step is not always along the normal: a tilted gantry shears the stack.
    let step = match count {
        1 => {
            let stated =
                |name| first.attributes.get(name).and_then(Value::as_float).filter(|it| *it > 0.0);
            let thickness = stated("spacing_between_slices").or(stated("slice_thickness"));
            add([0.0; 3], normal, thickness.unwrap_or(1.0))
        }
        _ => add(
            [0.0; 3],
            add(position(&slices[count - 1]), position(first), -1.0),
            1.0 / (count - 1) as f64,
        ),
    };
    let mut attributes = Attributes::new();
    if let Some(fault) = unevenness(slices, step, height) {
        context
            .salvage(Error::damaged(fault), "the slices are stacked in order, with no affine")?;
        return Ok(attributes);
    }
    let [row_spacing, column_spacing] = first.numbers("pixel_spacing").unwrap_or([1.0; 2]);
    // NIfTI's axes point right and anterior, where DICOM's point left and posterior.
    let row = |axis: usize| {
        let row = [
            step[axis],
            down[axis] * row_spacing,
            across[axis] * column_spacing,
            position(first)[axis],
        ];
        row.map(|value| if axis < 2 { 0.0 - value } else { value }).to_vec()
    };
    attributes.insert("affine", vec![row(0), row(1), row(2), vec![0.0, 0.0, 0.0, 1.0]]);
    attributes.insert("spacing", vec![length(step), row_spacing, column_spacing]);
    attributes.insert("space", "scanner");
    attributes.insert("space_unit", "mm");
    Ok(attributes)
}

/// A repeat or a gap in sorted slices, in words.
fn unevenness(slices: &[Slice], step: Vector, height: impl Fn(&Slice) -> f64) -> Option<String> {
    let mut gaps: Vec<_> =
        slices.windows(2).map(|pair| (height(&pair[1]) - height(&pair[0]), pair)).collect();
    gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((least, closest), usual) = (*gaps.first()?, gaps[(gaps.len() - 1) / 2].0);
    if least < SAME {
        let (a, b) = (&closest[0].name, &closest[1].name);
        return Some(format!("{a} and {b} lie in one place, as copies, echoes and phases do"));
    }
    let drift = |(index, slice): (usize, &Slice)| {
        length(add(add(position(&slices[0]), step, index as f64), position(slice), -1.0))
    };
    if slices.iter().enumerate().map(drift).all(|drift| drift <= MAX_DRIFT * length(step)) {
        return None;
    }
    let (gap, pair) =
        gaps.iter().max_by(|a, b| (a.0 - usual).abs().total_cmp(&(b.0 - usual).abs()))?;
    let (a, b) = (&pair[0].name, &pair[1].name);
    Some(format!(
        "the slices are not evenly spaced: most are {usual:.2} mm apart, but {a} and {b} are {gap:.2} mm"
    ))
}
