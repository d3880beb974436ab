//! One lazy array of an archive.

mod cast;

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use cast::Dequantizer;

use crate::decoder::Decoder;
use crate::error::contain_panic;
use crate::layout::Layout;
use crate::read::{Batches, Content, Pieces, Place, Session};
use crate::view::View;
use crate::{
    Attributes, Axis, ByteOrder, Context, DType, Element, Error, ErrorKind, Result, Selection,
    Source, Stored, Tensor, Warning, element,
};

static NO_ATTRIBUTES: Attributes = Attributes::new();

static UNLIMITED: Context = Context::unlimited();

/// The file that an entry or archive came from.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) path: Option<Box<Path>>,
    pub(crate) format: &'static str,
    pub(crate) context: Context,
}

impl Origin {
    pub(crate) fn locate(&self, error: Error) -> Error {
        error.located(self.path.as_deref(), Some(self.format))
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let findings = self.context.findings();
        findings.map(|found| found.warnings(|error| self.locate(error))).unwrap_or_default()
    }

    pub(crate) fn context(origin: Option<&Self>) -> &Context {
        origin.map_or(&UNLIMITED, |origin| &origin.context)
    }
}

#[derive(Clone)]
enum Body {
    Ready(Arc<Content>),
    Deferred(Arc<Deferred>),
    Unreadable(Error),
}

struct Deferred {
    describe: Box<dyn Fn() -> Result<Entry> + Send + Sync>,
    described: OnceLock<Result<Entry>>,
}

impl Deferred {
    fn entry(&self) -> Result<&Entry> {
        let described = match self.described.get() {
            Some(described) => described,
            None => match (self.describe)() {
                // These may go away on another try.
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Interrupted) => {
                    return Err(error);
                }
                described => self.described.get_or_init(|| described),
            },
        };
        described.as_ref().map_err(Error::clone)
    }
}

/// A named array that has not been read yet. Cheap to clone, and safe to read from several threads.
///
/// An entry that cannot be read stays listed, and every call that needs its contents fails.
///
/// # Reading a part, and streaming the rest
///
/// ```
/// use zt_core::{Entry, Tensor};
///
/// let table = Entry::from_tensor("table", Tensor::from_vec(&[5, 2], (0..10_u8).collect())?);
/// let last_column = table.select(":, -1")?; // reads nothing yet
/// assert_eq!(last_column.exact_shape()?, [5]);
/// assert_eq!(last_column.read()?.as_slice::<u8>()?, [1, 3, 5, 7, 9]);
///
/// for batch in table.select(1..)?.batches(2)? {
///     assert_eq!(batch?.shape(), [2, 2]);
/// }
/// # Ok::<(), zt_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Entry {
    name: Arc<str>,
    attributes: Option<Arc<Attributes>>,
    /// The attributes that have an item for each row, before any selection.
    row_attributes: Option<Arc<Attributes>>,
    /// The meaning of each stored axis, or none.
    axes: &'static [Axis],
    body: Body,
    /// Why the elements cannot be read, although their type and shape are known.
    obstacle: Option<Error>,
    dequantizer: Option<Dequantizer>,
    view: Option<Arc<View>>,
    origin: Option<Arc<Origin>>,
    /// Whether errors should name the entry: the only one of a file goes without saying.
    has_siblings: bool,
}

/// Making entries.
impl Entry {
    fn new(name: &str, body: Body) -> Self {
        Self {
            name: name.into(),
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

    fn with_view(mut self, view: Option<View>) -> Self {
        self.view = view.map(Arc::new).or(self.view);
        let rows = self.view.as_ref().and_then(|view| view.axes.first());
        for (name, whole) in self.row_attributes.iter().flat_map(|lists| lists.iter()) {
            let narrowed = whole
                .as_list()
                .zip(rows)
                .map(|(items, rows)| rows.iter().map(|row| items.get(row).cloned()).collect());
            Arc::make_mut(self.attributes.get_or_insert_default())
                .insert(name, narrowed.unwrap_or_else(|| whole.clone()));
        }
        self
    }

    pub(crate) fn in_place_of(self, old: &Self) -> Self {
        let (name, origin) = (old.name.clone(), old.origin.clone());
        Self { name, origin, has_siblings: old.has_siblings, ..self }
    }

    pub(crate) fn bind(&mut self, origin: &Arc<Origin>, has_siblings: bool) {
        self.origin.get_or_insert_with(|| origin.clone());
        self.has_siblings |= has_siblings;
    }
}

/// Describing and reading.
impl Entry {
    /// The entry's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What is needed to interpret the array.
    pub fn attributes(&self) -> &Attributes {
        self.attributes.as_deref().unwrap_or(&NO_ATTRIBUTES)
    }

    /// Why the entry cannot be read, as far as its headers tell.
    pub fn error(&self) -> Option<Error> {
        self.guard(|| self.readable_content()).err()
    }

    /// The type of the elements.
    ///
    /// # Errors
    /// If the entry is unreadable.
    pub fn dtype(&self) -> Result<&DType> {
        self.guard(|| Ok(&self.content()?.dtype))
    }

    /// The shape as far as headers tell it: a length that would take a scan is `None`.
    ///
    /// # Errors
    /// If the entry is unreadable.
    pub fn shape(&self) -> Result<Vec<Option<usize>>> {
        self.guard(|| match self.selected()? {
            Some(view) => Ok(view.shape().into_iter().map(Some).collect()),
            None => Ok(self.content()?.known_shape()),
        })
    }

    /// What each axis of the [`shape`](Self::shape) means, as pictures and sound say; `None` for
    /// a plain array, and for an entry that is unreadable.
    pub fn axes(&self) -> Option<Vec<Axis>> {
        let axes = self.guard(|| {
            let stored = self.stored_axes()?;
            Ok(match self.selected()? {
                _ if stored.is_empty() || stored.len() != self.content()?.known_shape().len() => {
                    None
                }
                Some(view) => Some(view.kept.iter().map(|&axis| stored[axis]).collect()),
                None => Some(stored.to_vec()),
            })
        });
        axes.ok().flatten()
    }

    /// The shape, scanning the file once if its headers do not tell.
    ///
    /// # Errors
    /// If the entry is unreadable, or the scan meets damage.
    pub fn exact_shape(&self) -> Result<Vec<usize>> {
        self.guard(|| Ok(self.view()?.shape()))
    }

    /// Narrows the entry, reading no elements. It needs the [`exact_shape`](Self::exact_shape).
    ///
    /// Takes a [`Selection`], NumPy's notation as text (`"::10, 0"`), or for axis 0 alone an
    /// [`Index`](crate::Index), a range, an integer or a `Vec` of positions.
    ///
    /// # Errors
    /// If the selection is malformed, is out of range, or splits the blocks of a quantized type
    /// that has not been [cast](Self::cast).
    pub fn select(&self, selection: impl TryInto<Selection, Error: Into<Error>>) -> Result<Self> {
        self.guard(|| {
            let view = self.view()?.select(&selection.try_into().map_err(Into::into)?)?;
            self.content()?.block_axes(&view, self.context())?;
            Ok(self.clone().with_view(Some(view)))
        })
    }

    /// Reads the array. Elements that a mapping or bytes in memory already hold in C order,
    /// native byte order and aligned are shared, not copied.
    ///
    /// # Errors
    /// If the entry is unreadable, damaged or over the limit on decoded bytes.
    pub fn read(&self) -> Result<Tensor> {
        self.guard(|| {
            let view = self.view()?;
            let bytes = Session::new(self.clone(), &view, true)?.read_last(&view)?;
            let tensor = Tensor::from_bytes(self.content()?.dtype.clone(), &view.shape(), bytes)?;
            Ok(tensor.with_warnings(self.warnings()))
        })
    }

    /// Reads the array into `values`. After a failure they hold nothing of use.
    ///
    /// # Errors
    /// As [`read`](Self::read), or if their type or number is not the entry's.
    pub fn read_into<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.guard(|| element::expect::<T>(self.dtype()?))?;
        if let Some(bytes) = T::bytes_mut(values) {
            return self.read_into_bytes(bytes);
        }
        let mut bytes = crate::buffer::Buffer::zeroed(size_of_val(values))?;
        self.read_into_bytes(&mut bytes)?;
        values.copy_from_slice(
            T::view(&bytes).ok_or_else(|| Error::damaged("a bool is neither 0 nor 1"))?,
        );
        Ok(())
    }

    /// As [`read_into`](Self::read_into), for any element type.
    ///
    /// # Errors
    /// As [`read`](Self::read), or if the length of `bytes` is not the entry's.
    pub fn read_into_bytes(&self, bytes: &mut [u8]) -> Result<()> {
        self.guard(|| {
            let view = self.view()?;
            Session::new(self.clone(), &view, false)?.read_last_into(&view, bytes)
        })
    }

    /// Reads `rows` positions of axis 0 at a time, in constant memory. The last batch may be shorter.
    ///
    /// # Errors
    /// If the entry is unreadable or has no axes, or `rows` is zero.
    pub fn batches(&self, rows: usize) -> Result<Batches> {
        self.guard(|| Batches::new(self, rows))
    }

    /// Reads the array's bytes in pieces of a size that suits the format, in bounded memory.
    ///
    /// # Errors
    /// If the entry is unreadable, or implausibly large for its file.
    pub fn pieces(&self) -> Result<Pieces> {
        self.guard(|| Pieces::new(self))
    }

    /// Writes the elements in C order, little-endian, in bounded memory.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub fn write_to(&self, mut writer: impl Write) -> Result<()> {
        for piece in self.pieces()? {
            writer.write_all(&crate::read::to_little_endian(self.dtype()?, piece?)?)?;
        }
        Ok(())
    }

    /// Lends the bytes as they are stored, whatever their strides, byte order and alignment.
    ///
    /// # Errors
    /// Rather than copy: unless the entry is whole and stored raw, in one byte order, in a source
    /// that is mapped or in memory.
    pub fn stored(&self) -> Result<Stored> {
        self.guard(|| {
            let is_whole = self.selected()?.is_none();
            let stored = self.readable_content()?.stored().filter(|_| is_whole);
            stored.ok_or_else(|| {
                Error::unsupported("only a whole, uncompressed entry of a mapped file can be lent")
            })
        })
    }

    /// What tied entries have in common; `None` for one that is empty, narrowed or unreadable.
    pub(crate) fn identity(&self) -> Option<(Place, &DType, Vec<Option<usize>>)> {
        let whole = || Ok((self.content()?, self.selected()?.is_none()));
        let (content, _) = self.guard(whole).ok().filter(|(_, is_whole)| *is_whole)?;
        let shape = content.known_shape();
        (!shape.contains(&Some(0))).then(|| (content.place(), &content.dtype, shape))
    }

    pub(crate) fn shared_name(&self) -> Arc<str> {
        self.name.clone()
    }

    pub(crate) fn content(&self) -> Result<&Arc<Content>> {
        match &self.body {
            Body::Ready(content) => Ok(content),
            Body::Unreadable(error) => Err(error.clone()),
            Body::Deferred(deferred) => deferred.entry()?.content(),
        }
    }

    /// The content, for one who is about to read its elements.
    pub(crate) fn readable_content(&self) -> Result<&Arc<Content>> {
        match (&self.obstacle, &self.body) {
            (Some(error), _) => Err(error.clone()),
            (None, Body::Deferred(deferred)) => deferred.entry()?.readable_content(),
            (None, _) => self.content(),
        }
    }

    /// The selection on the content: this entry's, or that of the entry that it defers to. One
    /// made here started from that one, and so includes it.
    fn selected(&self) -> Result<Option<&Arc<View>>> {
        match (&self.view, &self.body) {
            (None, Body::Deferred(deferred)) => deferred.entry()?.selected(),
            (view, _) => Ok(view.as_ref()),
        }
    }

    fn stored_axes(&self) -> Result<&'static [Axis]> {
        match (self.axes, &self.body) {
            ([], Body::Deferred(deferred)) => deferred.entry()?.stored_axes(),
            (axes, _) => Ok(axes),
        }
    }

    pub(crate) fn view(&self) -> Result<Arc<View>> {
        match self.selected()? {
            Some(view) => Ok(view.clone()),
            None => Ok(Arc::new(View::whole(self.content()?.exact_shape(self.context())?))),
        }
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.origin.as_ref().map(|origin| origin.warnings()).unwrap_or_default()
    }

    pub(crate) fn context(&self) -> &Context {
        Origin::context(self.origin.as_deref())
    }

    /// Runs `work` so that its failure or panic names the file and the entry.
    pub(crate) fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        contain_panic(work).map_err(|error| {
            let error = if self.has_siblings { error.with_entry(&self.name) } else { error };
            match &self.origin {
                Some(origin) => origin.locate(error),
                None => error,
            }
        })
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &self.name)
            .field("attributes", self.attributes())
            .finish_non_exhaustive()
    }
}
