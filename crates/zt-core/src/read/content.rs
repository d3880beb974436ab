//! What an entry holds: type, shape, and the way to its elements.

use std::sync::{Arc, OnceLock};

use super::raw::{Place, Raw};
use crate::cast::{BlockDecoder, Conversion};
use crate::decoder::Decoder;
use crate::indices::Indices;
use crate::layout::Layout;
use crate::view::View;
use crate::{Context, DType, Error, Result, Stored};

/// NumPy's limit.
const MAX_AXES: usize = 64;

pub(crate) struct Content {
    pub(crate) dtype: DType,
    /// Until `exact` is set, the length of axis 0 is a placeholder.
    claimed: Vec<usize>,
    exact: OnceLock<Vec<usize>>,
    pub(crate) data: Data,
}

pub(crate) enum Data {
    Raw(Raw),
    Decoded(Box<dyn Decoder>),
    Cast(Cast),
}

/// Another content, read as another type.
pub(crate) struct Cast {
    pub(crate) source: Arc<Content>,
    pub(super) conversion: Conversion,
    pub(super) decoder: Option<BlockDecoder>,
}

impl Content {
    pub(crate) fn raw(dtype: DType, shape: &[usize], layout: Layout) -> Result<Self> {
        check_shape(&dtype, shape)?;
        let data = Data::Raw(Raw::new(&dtype, &block_shape(&dtype, shape), layout)?);
        Ok(Self { dtype, claimed: Vec::new(), exact: shape.to_vec().into(), data })
    }

    pub(crate) fn decoded(
        dtype: DType,
        shape: &[usize],
        is_exact: bool,
        decoder: Box<dyn Decoder>,
    ) -> Result<Self> {
        check_shape(&dtype, shape)?;
        let exact = if is_exact { shape.to_vec().into() } else { OnceLock::new() };
        Ok(Self { dtype, claimed: shape.to_vec(), exact, data: Data::Decoded(decoder) })
    }

    pub(crate) fn cast(
        source: Arc<Self>,
        dtype: DType,
        decoder: Option<BlockDecoder>,
    ) -> Result<Self> {
        let (claimed, exact) = (source.claimed.clone(), source.exact.clone());
        let conversion = Conversion::new(&source.dtype, &dtype, decoder)?;
        let data = Data::Cast(Cast { source, conversion, decoder });
        check_shape(&dtype, exact.get().unwrap_or(&claimed))?;
        Ok(Self { dtype, claimed, exact, data })
    }

    pub(crate) fn known_shape(&self) -> Vec<Option<usize>> {
        if let Data::Cast(cast) = &self.data {
            return cast.source.known_shape();
        }
        match self.exact.get() {
            Some(shape) => shape.iter().copied().map(Some).collect(),
            None => self
                .claimed
                .iter()
                .enumerate()
                .map(|(axis, &len)| (axis > 0).then_some(len))
                .collect(),
        }
    }

    pub(crate) fn exact_shape(&self, context: &Context) -> Result<&[usize]> {
        if let Some(shape) = self.exact.get() {
            return Ok(shape);
        }
        let mut shape = self.claimed.clone();
        match &self.data {
            Data::Decoded(decoder) => shape[0] = decoder.count(context)?,
            Data::Cast(cast) => shape[0] = cast.source.exact_shape(context)?[0],
            Data::Raw(_) => {}
        }
        check_shape(&self.dtype, &shape)?;
        Ok(self.exact.get_or_init(|| shape))
    }

    /// The shape in units of `dtype.size()` bytes.
    pub(crate) fn block_shape(&self, context: &Context) -> Result<Vec<usize>> {
        Ok(block_shape(&self.dtype, self.exact_shape(context)?))
    }

    /// The positions of `view` on the axes of [`Self::block_shape`].
    pub(crate) fn block_axes(&self, view: &View, context: &Context) -> Result<Vec<Indices>> {
        self.whole_blocks(&view.axes, self.exact_shape(context)?).ok_or_else(|| {
            Error::unsupported(format!(
                "the selection would split blocks of {}; take whole blocks of {} elements, or ask for a dtype",
                self.dtype,
                self.dtype.block_len()
            ))
        })
    }

    /// As [`Self::block_axes`], given the exact `shape`; `None` if `axes` split a block.
    pub(super) fn whole_blocks(&self, axes: &[Indices], shape: &[usize]) -> Option<Vec<Indices>> {
        let block_len = self.dtype.block_len();
        match axes.split_last().zip(shape.last()) {
            _ if block_len == 1 => Some(axes.to_vec()),
            Some(((last, outer), len)) if len.is_multiple_of(block_len) => {
                Some([outer, &[last.as_blocks(block_len)?]].concat())
            }
            _ => {
                let is_whole =
                    axes.iter().zip(shape).all(|(axis, &len)| axis.as_range() == Some(0..len));
                is_whole.then(|| vec![Indices::span(0..block_shape(&self.dtype, shape)[0])])
            }
        }
    }

    pub(crate) fn byte_len(&self, axes: &[Indices]) -> Result<usize> {
        if axes.iter().any(Indices::is_empty) {
            return Ok(0);
        }
        let len = axes.iter().try_fold(self.dtype.size(), |len, axis| len.checked_mul(axis.len()));
        len.filter(|&len| isize::try_from(len).is_ok())
            .ok_or_else(|| Error::invalid("the selection is larger than any array can be"))
    }

    /// The content that any casts start from.
    pub(crate) fn uncast(&self) -> &Self {
        match &self.data {
            Data::Cast(cast) => cast.source.uncast(),
            _ => self,
        }
    }

    /// How many uncompressed bytes of a source the elements span.
    pub(crate) fn plain_len(&self) -> u64 {
        match &self.data {
            Data::Raw(raw) if !raw.is_compressed() => raw.extent,
            _ => 0,
        }
    }

    pub(crate) fn place(&self) -> Place {
        match &self.data {
            Data::Raw(raw) => raw.place(),
            Data::Decoded(_) => ((std::ptr::from_ref(self).addr(), 0), Vec::new()),
            Data::Cast(cast) => cast.source.place(),
        }
    }

    pub(crate) fn stored(&self) -> Option<Stored> {
        match &self.data {
            Data::Raw(raw) => raw.stored(),
            Data::Decoded(_) | Data::Cast(_) => None,
        }
    }
}

fn check_shape(dtype: &DType, shape: &[usize]) -> Result<()> {
    if shape.len() > MAX_AXES {
        return Err(Error::unsupported(format!(
            "{} axes are more than the {MAX_AXES} of an array",
            shape.len()
        )));
    }
    if shape.iter().any(|&len| isize::try_from(len).is_err()) {
        return Err(Error::damaged(format!("shape {shape:?} is larger than any array can be")));
    }
    dtype.byte_len(shape).map(drop)
}

/// Blocks run along the last axis, or through the whole array if they straddle its rows.
fn block_shape(dtype: &DType, shape: &[usize]) -> Vec<usize> {
    match shape {
        _ if dtype.block_len() == 1 => shape.to_vec(),
        [outer @ .., last] if last.is_multiple_of(dtype.block_len()) => {
            [outer, &[last / dtype.block_len()]].concat()
        }
        _ if shape.contains(&0) => vec![0],
        _ => vec![shape.iter().product::<usize>() / dtype.block_len()],
    }
}
