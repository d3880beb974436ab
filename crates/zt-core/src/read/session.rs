//! One pass over an entry, in one call or several.

use std::sync::Arc;

use super::cast::{Pass, read_cast};
use super::decoded::{Decoding, Progress};
use super::fetch::Fetcher;
use super::{Content, Data, Target};
use crate::buffer::is_aligned;
use crate::cast::Conversion;
use crate::indices::Indices;
use crate::origin::Origin;
use crate::view::View;
use crate::{Bytes, Context, Error, Result};

pub(crate) struct Session {
    origin: Option<Arc<Origin>>,
    pub(crate) content: Arc<Content>,
    shape: Vec<usize>,
    /// Whether the pass covers every element, and so answers for the checksum.
    is_whole: bool,
    trust_mapping: bool,
    fetcher: Option<Fetcher>,
    progress: Progress,
    /// The pass over what a cast reads from.
    source: Option<Box<Session>>,
}

impl Session {
    pub(crate) fn new(
        content: Arc<Content>,
        origin: Option<Arc<Origin>>,
        view: &View,
        trust_mapping: bool,
    ) -> Result<Self> {
        let shape = content.exact_shape(Origin::context(origin.as_deref()))?;
        let is_all =
            |(axis, &len): (&Indices, &usize)| axis.len() >= len && axis.sorted().0.len() == len;
        let is_whole = view.axes.iter().zip(shape).all(is_all);
        Self::over(content, origin, is_whole, trust_mapping)
    }

    fn over(
        content: Arc<Content>,
        origin: Option<Arc<Origin>>,
        is_whole: bool,
        trust_mapping: bool,
    ) -> Result<Self> {
        let shape = content.block_shape(Origin::context(origin.as_deref()))?;
        let source = match &content.data {
            // A cast touches every byte, so a mapping's checksum costs it little.
            Data::Cast(cast) => {
                Some(Box::new(Self::over(cast.source.clone(), origin.clone(), is_whole, false)?))
            }
            _ => None,
        };
        Ok(Self {
            origin,
            content,
            shape,
            is_whole,
            trust_mapping,
            fetcher: None,
            progress: Progress::default(),
            source,
        })
    }

    pub(crate) fn axes(&self, view: &View) -> Result<Vec<Indices>> {
        self.content.block_axes(view, self.context())
    }

    fn context(&self) -> &Context {
        Origin::context(self.origin.as_deref())
    }

    pub(crate) fn read(&mut self, axes: &[Indices]) -> Result<Bytes> {
        self.fill(axes, Target::Pending(self.content.byte_len(axes)?))
    }

    pub(crate) fn read_last(mut self, view: &View) -> Result<Bytes> {
        let bytes = self.read(&self.axes(view)?)?;
        self.finish().map(|()| bytes)
    }

    pub(crate) fn read_last_into(mut self, view: &View, output: &mut [u8]) -> Result<()> {
        let axes = self.axes(view)?;
        let len = self.content.byte_len(&axes)?;
        if output.len() != len {
            let (shape, dtype) = (view.shape(), &self.content.dtype);
            let message = format!(
                "shape {shape:?} of {dtype} takes {len} bytes, but the buffer has {}",
                output.len()
            );
            return Err(Error::invalid(message));
        }
        if is_aligned(output, self.content.dtype.alignment()) {
            self.fill(&axes, Target::Given(output))?;
        } else {
            output.copy_from_slice(&self.read(&axes)?);
        }
        self.finish()
    }

    fn fill(&mut self, axes: &[Indices], mut target: Target<'_>) -> Result<Bytes> {
        if target.len() == 0 {
            return target.finish();
        }
        let (dtype, context) = (&self.content.dtype, Origin::context(self.origin.as_deref()));
        match &self.content.data {
            Data::Raw(raw) => {
                let fetcher = self.fetcher.get_or_insert_with(|| raw.fetcher(self.is_whole));
                raw.read(dtype, axes, target, fetcher, self.trust_mapping, context)
            }
            Data::Decoded(decoder) => {
                let (decoder, shape, progress) =
                    (decoder.as_ref(), &self.shape, &mut self.progress);
                Decoding { decoder, shape, item_size: dtype.size(), progress, context }
                    .read(axes, target)
            }
            Data::Cast(cast) => {
                if target.is_pending() {
                    context.check_decoded_bytes(target.len() as u64)?;
                }
                if let Some(source) = &mut self.source {
                    read_cast(cast, source.as_mut(), dtype, axes, target.bytes()?, context)?;
                }
                target.finish()
            }
        }
    }

    /// Checks the checksum, if one is due.
    pub(crate) fn finish(&mut self) -> Result<()> {
        match &self.content.data {
            Data::Raw(raw) => {
                self.fetcher.get_or_insert_with(|| raw.fetcher(self.is_whole)).finish()
            }
            Data::Decoded(_) => Ok(()),
            Data::Cast(_) => self.source.as_mut().map_or(Ok(()), |source| source.finish()),
        }
    }
}

impl Pass for Session {
    fn read_piece(&mut self, axes: &[Indices]) -> Result<Bytes> {
        self.read(axes)
    }

    fn convert_run(
        &mut self,
        axes: &[Indices],
        conversion: &Conversion,
        output: &mut [u8],
    ) -> Result<bool> {
        let Data::Raw(raw) = &self.content.data else { return Ok(false) };
        let Some(offset) = raw.native_run(&self.content.dtype, axes) else { return Ok(false) };
        let fetcher = self.fetcher.get_or_insert_with(|| raw.fetcher(self.is_whole));
        fetcher.convert(offset, output, conversion, Origin::context(self.origin.as_deref()))
    }
}
