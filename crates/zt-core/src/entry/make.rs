//! How a format, or a caller, makes an entry.

use std::sync::{Arc, OnceLock};

use super::{Body, Deferred, Entry};
use crate::decoder::Decoder;
use crate::layout::Layout;
use crate::read::Content;
use crate::{Attributes, Axis, ByteOrder, DType, Error, Result, Source, Tensor};

/// Making entries.
impl Entry {
    fn new(name: &str, body: Body) -> Self {
        Self {
            // The default allocates nothing.
            name: if name.is_empty() { Arc::default() } else { name.into() },
            attributes: None,
            row_attributes: None,
            axes: &[],
            body,
            obstacle: None,
            dequantizer: None,
            view: None,
            origin: None,
            has_siblings: false,
        }
    }

    fn ready(name: &str, content: Result<Content>) -> Result<Self> {
        content.map(|content| Self::new(name, Body::Ready(Arc::new(content))))
    }

    /// An entry for a tensor in memory.
    pub fn from_tensor(name: &str, tensor: Tensor) -> Self {
        let layout =
            Layout::new(Source::from_bytes(tensor.bytes().clone())).byte_order(ByteOrder::NATIVE);
        Self::raw(name, tensor.dtype().clone(), tensor.shape(), layout)
            .unwrap_or_else(|error| Self::unreadable(name, error))
    }

    /// An entry whose elements are stored as `layout` says.
    ///
    /// # Errors
    /// If the shape is impossible or reaches past the layout's bytes.
    pub fn raw(name: &str, dtype: DType, shape: &[usize], layout: Layout) -> Result<Self> {
        Self::ready(name, Content::raw(dtype, shape, layout))
    }

    /// An entry of known shape that `decoder` produces.
    ///
    /// # Errors
    /// If the shape is impossible.
    pub fn decoded(
        name: &str,
        dtype: DType,
        shape: &[usize],
        decoder: impl Decoder + 'static,
    ) -> Result<Self> {
        Self::ready(name, Content::decoded(dtype, shape, true, Box::new(decoder)))
    }

    /// An entry of rows of `row_shape`, whose number only [`Decoder::count`] can tell.
    ///
    /// # Errors
    /// If the shape is impossible.
    pub fn counted(
        name: &str,
        dtype: DType,
        row_shape: &[usize],
        decoder: impl Decoder + 'static,
    ) -> Result<Self> {
        Self::ready(
            name,
            Content::decoded(dtype, &[&[1], row_shape].concat(), false, Box::new(decoder)),
        )
    }

    /// An entry with a header of its own, which `describe` reads when it is first needed. Only
    /// the type, shape, axes and elements of the entry that it returns are used, as narrowed by any
    /// selection on it.
    pub fn deferred(
        name: &str,
        describe: impl Fn() -> Result<Entry> + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            name,
            Body::Deferred(Arc::new(Deferred {
                describe: Box::new(describe),
                described: OnceLock::new(),
            })),
        )
    }

    /// An entry that is listed but fails with `error`.
    pub fn unreadable(name: &str, error: Error) -> Self {
        Self::new(name, Body::Unreadable(error))
    }

    /// The same entry under another name.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same entry with other attributes.
    #[must_use]
    pub fn with_attributes(self, attributes: Attributes) -> Self {
        Self { attributes: Some(Arc::new(attributes)), ..self }
    }

    /// Keeps the entry's type and shape, but makes every read fail with `error`: for a picture
    /// whose headers we understand and whose codec we lack.
    #[must_use]
    pub fn with_obstacle(self, error: Error) -> Self {
        Self { obstacle: Some(error), ..self }
    }

    /// Says what each axis means, before any selection. Batches and conversions go by it.
    #[must_use]
    pub fn with_axes(self, axes: &'static [Axis]) -> Self {
        Self { axes, ..self }
    }

    /// Adds attributes that are lists with an item for each position on axis 0, such as frame
    /// delays. A selection narrows them with the array.
    #[must_use]
    pub fn with_row_attributes(self, lists: Attributes) -> Self {
        Self { row_attributes: Some(Arc::new(lists)), ..self }.with_view(None)
    }
}
