//! An opened file.

use std::collections::{HashMap, hash_map};
use std::fmt;
use std::sync::Arc;

use crate::origin::Origin;
use crate::{Attributes, Context, DType, Entry, Error, ErrorKind, Result, Tensor, Warning};

/// How many names a message lists.
const NAMES_SHOWN: usize = 20;

type Check = Arc<dyn Fn(&Context) -> Result<()> + Send + Sync>;

/// Ordered, named, lazy entries, plus attributes: what every file opens as, and what every
/// encoder takes.
///
/// # Gathering arrays under names
///
/// ```
/// use zt_core::{Archive, Entry, Tensor};
///
/// let mut model = Archive::new();
/// model.push(Entry::from_tensor("weight", Tensor::from_vec(&[2, 2], vec![0.5_f32; 4])?))?;
/// model.push(Entry::from_tensor("bias", Tensor::from_vec(&[2], vec![0.0_f32, 1.0])?))?;
/// model.attributes_mut().insert("step", 1000);
///
/// let names: Vec<&str> = model.entries().iter().map(Entry::name).collect();
/// assert_eq!(names, ["weight", "bias"]);
/// assert_eq!(model.entry("bias")?.read()?.as_slice::<f32>()?, [0.0, 1.0]);
/// # Ok::<(), zt_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Archive {
    /// Dropped before the entries, so that names are freed in order and leave the heap tidy.
    positions: HashMap<Arc<str>, usize>,
    entries: Vec<Entry>,
    attributes: Attributes,
    remarks: Vec<String>,
    primary: Option<Box<str>>,
    pub(crate) checks: Vec<Check>,
    pub(crate) origin: Option<Arc<Origin>>,
}

/// Reading.
impl Archive {
    /// The name of the format that the archive was opened as; `None` if it was built in memory.
    pub fn format(&self) -> Option<&'static str> {
        self.origin.as_ref().map(|origin| origin.format)
    }

    /// Every entry, in the file's order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The entry of that name, which may be given with a leading `/`, as HDF5 spells its paths.
    ///
    /// # Errors
    /// If there is none; the message lists those there are.
    pub fn entry(&self, name: &str) -> Result<&Entry> {
        let found =
            self.positions.get(name).or_else(|| self.positions.get(name.strip_prefix('/')?));
        let found = found.map(|&position| &self.entries[position]);
        found.ok_or_else(|| self.no_such_entry(&format!("there is no entry {name:?}")))
    }

    /// The entry that a read with no name takes: the only one, or a movie's `video`.
    ///
    /// # Errors
    /// If there is no such entry; the message lists those there are.
    pub fn primary(&self) -> Result<&Entry> {
        match (&self.primary, &self.entries[..]) {
            (Some(name), _) => self.entry(name),
            (None, [only]) => Ok(only),
            (None, _) => Err(self.no_such_entry("one entry must be named")),
        }
    }

    /// What the file says about itself as a whole.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// Oddities that do not keep the file from being read, such as a misleading extension.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The damage that opening and reading this file have gone on past so far, in any of its
    /// entries. A [`Tensor`] carries the same list; this one also serves reads into a buffer.
    pub fn warnings(&self) -> Vec<Warning> {
        self.origin.as_ref().map(|origin| origin.warnings()).unwrap_or_default()
    }

    /// The groups of names that stand for the very same stored elements, as a model's tied weights
    /// do. A writer stores those once for each name. This reads the header of every entry.
    pub fn tied_entries(&self) -> Vec<Vec<&str>> {
        let mut groups: Vec<Vec<&str>> = Vec::new();
        let mut seen = HashMap::new();
        for entry in &self.entries {
            let Some(identity) = entry.identity() else { continue };
            let group = *seen.entry(identity).or_insert(groups.len());
            match groups.get_mut(group) {
                Some(names) => names.push(entry.name()),
                None => groups.push(vec![entry.name()]),
            }
        }
        groups.retain(|names| names.len() > 1);
        groups
    }

    /// [Casts](Entry::cast) the entries of a model. A float type changes only floats and quantized
    /// entries, and so leaves indices and masks alone; any other type changes every number. An
    /// entry for which there is no such cast becomes unreadable.
    #[must_use]
    pub fn cast(mut self, dtype: DType) -> Self {
        for entry in &mut self.entries {
            *entry = entry.cast_among_many(dtype.clone());
        }
        self
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        match &self.origin {
            Some(origin) => origin.locate(error),
            None => error,
        }
    }

    fn no_such_entry(&self, problem: &str) -> Error {
        let names: Vec<String> =
            self.entries.iter().take(NAMES_SHOWN).map(|e| format!("{:?}", e.name())).collect();
        let message = match self.entries.len() {
            0 => "there are no entries".to_owned(),
            1..=NAMES_SHOWN => format!("{problem}; the entries are {}", names.join(", ")),
            len => format!(
                "{problem}; the entries are {} and {} more",
                names.join(", "),
                len - NAMES_SHOWN
            ),
        };
        self.locate(Error::new(ErrorKind::NoSuchEntry, message))
    }
}

/// Building.
impl Archive {
    /// An archive with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entry.
    ///
    /// # Errors
    /// If its name is taken. That counts as damage, since names mostly come from files.
    pub fn push(&mut self, entry: Entry) -> Result<()> {
        let hash_map::Entry::Vacant(position) = self.positions.entry(entry.shared_name()) else {
            return Err(Error::damaged(format!("two entries are named {:?}", entry.name())));
        };
        position.insert(self.entries.len());
        self.entries.push(entry);
        Ok(())
    }

    /// The attributes, for changing.
    pub fn attributes_mut(&mut self) -> &mut Attributes {
        &mut self.attributes
    }

    /// Adds to the [`remarks`](Self::remarks).
    pub fn add_remark(&mut self, remark: impl Into<String>) {
        self.remarks.push(remark.into());
    }

    /// Names the [`primary`](Self::primary) entry.
    pub fn set_primary(&mut self, name: &str) {
        self.primary = Some(name.into());
    }

    /// Adds a step to [`verify`](Self::verify), for rules of the format that concern no one entry.
    pub fn add_check(&mut self, check: impl Fn(&Context) -> Result<()> + Send + Sync + 'static) {
        self.checks.push(Arc::new(check));
    }

    /// The same archive with each entry replaced by what `change` makes of it, which keeps its
    /// name and its file.
    ///
    /// # Errors
    /// The first that `change` returns.
    pub fn map_entries(mut self, mut change: impl FnMut(&Entry) -> Result<Entry>) -> Result<Self> {
        for entry in &mut self.entries {
            *entry = entry.guard(|| change(entry))?.in_place_of(entry);
        }
        Ok(self)
    }

    /// The same file with only `entries`, which may have other names.
    ///
    /// # Errors
    /// If two of them have one name.
    pub fn with_entries(self, entries: Vec<Entry>) -> Result<Self> {
        let mut chosen = Self { entries: Vec::new(), positions: HashMap::new(), ..self };
        for entry in entries {
            chosen.push(entry).map_err(|error| chosen.locate(Error::invalid(error.message())))?;
        }
        chosen.primary.take_if(|name| !chosen.positions.contains_key(&**name));
        Ok(chosen)
    }

    pub(crate) fn bind(&mut self, origin: Arc<Origin>) {
        let has_siblings = self.entries.len() > 1;
        self.entries.iter_mut().for_each(|entry| entry.bind(&origin, has_siblings));
        for remark in
            origin.context.findings().map(|found| found.remarks.list()).unwrap_or_default()
        {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
        self.origin = Some(origin);
    }
}

/// The [`entries`](Archive::entries).
impl<'a> IntoIterator for &'a Archive {
    type Item = &'a Entry;
    type IntoIter = std::slice::Iter<'a, Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}

impl From<Entry> for Archive {
    fn from(entry: Entry) -> Self {
        Self {
            positions: HashMap::from([(entry.shared_name(), 0)]),
            entries: vec![entry],
            ..Self::default()
        }
    }
}

/// An archive of one entry, named `data`.
impl From<Tensor> for Archive {
    fn from(tensor: Tensor) -> Self {
        Entry::from_tensor("data", tensor).into()
    }
}

macro_rules! archives_from_references {
    ($($type:ty),*) => {$(
        impl From<&$type> for Archive {
            fn from(value: &$type) -> Self {
                value.clone().into()
            }
        }
    )*};
}

archives_from_references!(Tensor, Entry, Archive);

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive")
            .field("format", &self.format())
            .field("entries", &self.entries)
            .finish_non_exhaustive()
    }
}
