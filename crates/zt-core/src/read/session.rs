//! One pass over an entry, in one call or several.

use std::sync::Arc;

use super::decoded::{Decoding, Progress};
use super::fetch::Fetcher;
use super::{Content, Data, Target};
use crate::buffer::is_aligned;
use crate::cast::Conversion;
use crate::indices::Indices;
use crate::view::View;
use crate::{Bytes, Entry, Error, Result};

pub(crate) struct Session {
    pub(super) entry: Entry,
    pub(super) content: Arc<Content>,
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
    pub(crate) fn new(entry: Entry, view: &View, trust_mapping: bool) -> Result<Self> {
        let content = entry.readable_content()?.clone();
        let is_all =
            |(axis, &len): (&Indices, &usize)| axis.len() >= len && axis.sorted().0.len() == len;
        let is_whole = view.axes.iter().zip(content.exact_shape(entry.context())?).all(is_all);
        Self::over(entry, content, is_whole, trust_mapping)
    }

    fn over(
        entry: Entry,
        content: Arc<Content>,
        is_whole: bool,
        trust_mapping: bool,
    ) -> Result<Self> {
        let shape = content.block_shape(entry.context())?;
        let source = match &content.data {
            // A cast touches every byte, so a mapping's checksum costs it little.
            Data::Cast(cast) => {
                Some(Box::new(Self::over(entry.clone(), cast.source.clone(), is_whole, false)?))
            }
            _ => None,
        };
        Ok(Self {
            entry,
            content,
            shape,
            is_whole,
            trust_mapping,
            fetcher: None,
            progress: Progress::default(),
            source,
        })
    }

    pub(super) fn axes(&self, view: &View) -> Result<Vec<Indices>> {
        self.content.block_axes(view, self.entry.context())
    }

    pub(super) fn byte_len(&self, axes: &[Indices]) -> Result<usize> {
        if axes.iter().any(Indices::is_empty) {
            return Ok(0);
        }
        let len = axes
            .iter()
            .try_fold(self.content.dtype.size(), |len, axis| len.checked_mul(axis.len()));
        len.filter(|&len| isize::try_from(len).is_ok())
            .ok_or_else(|| Error::invalid("the selection is larger than any array can be"))
    }

    pub(super) fn read(&mut self, axes: &[Indices]) -> Result<Bytes> {
        self.fill(axes, Target::Pending(self.byte_len(axes)?))
    }

    pub(crate) fn read_last(mut self, view: &View) -> Result<Bytes> {
        let bytes = self.read(&self.axes(view)?)?;
        self.finish().map(|()| bytes)
    }

    pub(crate) fn read_last_into(mut self, view: &View, output: &mut [u8]) -> Result<()> {
        let axes = self.axes(view)?;
        let len = self.byte_len(&axes)?;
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
        let (dtype, context) = (&self.content.dtype, self.entry.context());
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
                    cast.read(source, dtype, axes, target.bytes()?)?;
                }
                target.finish()
            }
        }
    }

    /// Casts the selection straight from its storage, if it is one run there; else returns false.
    pub(super) fn convert_run(
        &mut self,
        axes: &[Indices],
        conversion: &Conversion,
        output: &mut [u8],
    ) -> Result<bool> {
        let Data::Raw(raw) = &self.content.data else { return Ok(false) };
        let Some(offset) = raw.native_run(&self.content.dtype, axes) else { return Ok(false) };
        let fetcher = self.fetcher.get_or_insert_with(|| raw.fetcher(self.is_whole));
        fetcher.convert(offset, output, conversion, self.entry.context())
    }

    /// Checks the checksum, if one is due.
    pub(super) fn finish(&mut self) -> Result<()> {
        match &self.content.data {
            Data::Raw(raw) => {
                self.fetcher.get_or_insert_with(|| raw.fetcher(self.is_whole)).finish()
            }
            Data::Decoded(_) => Ok(()),
            Data::Cast(_) => self.source.as_mut().map_or(Ok(()), |source| source.finish()),
        }
    }
}
