//! Stored values as the real ones that they stand for.

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Archive, Context, DType, Entry, Error, Index, Integrity, Kind, Result, Selection};

/// How much a streamed read takes from one pass over the file.
const PASS_BYTES: usize = 128 << 20;
const MIN_PASS_ROWS: usize = 32;

/// `stored * slope + intercept`, as `float32`.
pub(crate) fn rescaled(stored: &Entry, scaling: Option<(f64, f64)>) -> Result<Entry> {
    let dtype = stored.dtype()?;
    if !matches!(dtype.kind(), Kind::Int | Kind::Uint | Kind::Float) {
        return Err(Error::invalid(format!(
            "the rescale option does not apply to voxels of {dtype}"
        )));
    }
    let Some((slope, intercept)) = scaling else { return stored.cast(DType::F32) };
    if !intercept.is_finite() {
        return Err(Error::damaged("the header has a slope, but an intercept that is no number"));
    }
    let shape = stored.exact_shape()?;
    let row_len = DType::F32.byte_len(shape.get(1..).unwrap_or_default())?;
    let granule = (PASS_BYTES / row_len.max(1)).max(MIN_PASS_ROWS);
    let decoder =
        Rescaling { stored: stored.clone(), rank: shape.len(), granule, slope, intercept };
    Entry::decoded(stored.name(), DType::F32, &shape, decoder)
}

struct Rescaling {
    stored: Entry,
    rank: usize,
    granule: usize,
    slope: f64,
    intercept: f64,
}

impl Decoder for Rescaling {
    fn selectable_axes(&self) -> usize {
        self.rank
    }

    /// The first axis is the fastest in the file, so a few rows cost a pass over all of it.
    fn granule(&self) -> usize {
        self.granule
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let whole = Index::Slice { start: None, stop: None, step: 1 };
        let mut part = self.stored.clone();
        // An axis at a time, as a selection holds at most one list.
        for (axis, wanted) in output.axes().iter().enumerate() {
            let index = match wanted.as_range() {
                Some(range) => Index::Slice {
                    start: Some(range.start as i64),
                    stop: Some(range.end as i64),
                    step: 1,
                },
                None => Index::List(wanted.iter().map(|position| position as i64).collect()),
            };
            let indices = std::iter::repeat_n(whole.clone(), axis).chain([index]);
            part = part.select(indices.collect::<Selection>())?;
        }
        let real = |stored: f64| (stored * self.slope + self.intercept) as f32;
        let values = output.values::<f32>()?;
        // A float32 holds these exactly, so they need no wider copy.
        if part.dtype()?.size() <= 2 || *part.dtype()? == DType::F32 {
            part.cast(DType::F32)?.read_into(values)?;
            values.iter_mut().for_each(|value| *value = real((*value).into()));
        } else {
            let wide = part.cast(DType::F64)?.read()?;
            values
                .iter_mut()
                .zip(wide.as_slice::<f64>()?)
                .for_each(|(value, &it)| *value = real(it));
        }
        Ok(())
    }

    fn verify(&self, _: &Verification<'_>) -> Result<Integrity> {
        Archive::from(&self.stored).verify().map(|_| Integrity::Decoded)
    }
}
