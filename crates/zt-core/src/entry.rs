//! One lazy array of an archive.

mod cast;
mod make;
mod read;
mod size;
mod stream;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use stream::{Batches, Pieces};

use crate::cast::BlockDecoder;
use crate::error::contain_panic;
use crate::origin::Origin;
use crate::read::{Content, Place, Session};
use crate::view::View;
use crate::{Attributes, Axis, Context, DType, Error, ErrorKind, Result, Selection, Warning};

static NO_ATTRIBUTES: Attributes = Attributes::new();

/// How the stored elements of a quantized entry become the numbers that they stand for.
#[derive(Clone)]
enum Dequantizer {
    Blocks(BlockDecoder),
    Values(Arc<Entry>),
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

/// Describing and selecting.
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
    /// Takes a [`Selection`], or NumPy's notation as text (`"::10, 0"`). For axis 0 alone it takes
    /// an [`Index`](crate::Index), a range, an integer, or positions (`[3, 5]` or a `Vec`), and for
    /// several axes a tuple of those: `(.., 0..4)`.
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

    /// What tied entries have in common; `None` for one that is empty, narrowed or unreadable.
    pub(crate) fn identity(&self) -> Option<(Place, &DType, Vec<Option<usize>>)> {
        let whole = || Ok((self.content()?, self.selected()?.is_none()));
        let (content, _) = self.guard(whole).ok().filter(|(_, is_whole)| *is_whole)?;
        let shape = content.known_shape();
        (!shape.contains(&Some(0))).then(|| (content.place(), &content.dtype, shape))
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

    /// Starts a pass over `view` of the elements.
    fn session(&self, view: &View, trust_mapping: bool) -> Result<Session> {
        let content = self.readable_content()?.clone();
        self.check_pixels()?;
        Session::new(content, self.origin.clone(), view, trust_mapping)
    }

    fn warnings(&self) -> Vec<Warning> {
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
