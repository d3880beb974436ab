//! Opening with options.

#[cfg(feature = "_folders")]
mod folder;
mod medical;
mod names;
#[cfg(feature = "_image")]
mod pictures;
#[cfg(feature = "_audio")]
mod sound;

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use zt_core::{Archive, Context, DType, Entry, Error, Format, Registry, Result, Source};

use self::names::Names;
use crate::IntoSource;
use crate::catalog::{self, Follows, Outside, Reading, Writing};
use crate::input::{Remote, located};

/// The formats with no options set. Making them anew would take as long as probing a file does.
static PLAIN: LazyLock<Registry> = LazyLock::new(|| OpenOptions::new().registry());

/// Options for opening files of any format. Nothing is converted unless one asks for it, and an
/// option that does not apply to a file is an error.
///
/// ```
/// # #[cfg(feature = "png")] {
/// let grey = zt::Tensor::from_vec(&[4, 6], vec![9_u8; 24])?;
/// let png = zt::encode(grey, &zt::image::Png::new())?;
/// let file = zt::OpenOptions::new().color(zt::image::Color::Rgb).resize(2, 3).open(png)?;
/// assert_eq!(file.primary()?.exact_shape()?, [2, 3, 3]);
/// # }
/// # Ok::<(), zt::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    pub(crate) context: Context,
    pub(crate) reading: Reading,
    remote: Remote,
    format: Option<String>,
    pub(crate) dtype: Option<DType>,
    names: Names,
    /// Whether to stack the slices of a DICOM series, and of which if there are several.
    #[cfg(all(feature = "dicom", feature = "members"))]
    pub(crate) series: Option<Option<String>>,
}

impl OpenOptions {
    /// No conversions, default limits, and all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits, threads and interrupt check. It leaves [`salvage`](Self::salvage) on.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        let salvage = context.salvages() || self.context.salvages();
        Self { context: context.with_salvage(salvage), ..self }
    }

    /// Gives what can be decoded of an image, a sound or a movie that has lost values, with
    /// [warnings](Archive::warnings) that say which are not real. Off by default.
    #[must_use]
    pub fn salvage(self, salvage: bool) -> Self {
        Self { context: self.context.with_salvage(salvage), ..self }
    }

    /// Reads every file as the format of this name, whatever its content suggests.
    #[must_use]
    pub fn format(self, name: &str) -> Self {
        Self { format: Some(name.to_owned()), ..self }
    }

    /// Casts every entry while it is read, as [`Entry::cast`] does. [`Archive::cast`] leaves the
    /// integers of a checkpoint alone.
    #[must_use]
    pub fn dtype(self, dtype: DType) -> Self {
        let options = Self { dtype: Some(dtype), ..self };
        #[cfg(feature = "_image")]
        let options = options.normalize_into_dtype();
        options
    }

    /// Keeps only the entries that one of `patterns` matches: a whole name, a prefix such as
    /// `model` for `model.bias`, or a glob with `*` and `?`. One that matches nothing is an error.
    #[must_use]
    pub fn names(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.names.patterns = Some(patterns.into_iter().map(Into::into).collect());
        self
    }

    /// Takes off each name the prefix by which [`names`](Self::names) chose it, so that `model.*`
    /// gives `model.bias` as `bias`.
    #[must_use]
    pub fn strip_prefix(mut self, strip: bool) -> Self {
        self.names.strips_prefix = strip;
        self
    }

    /// Sets the timeout and the retries for URLs.
    #[cfg(feature = "http")]
    #[must_use]
    pub fn http(mut self, http: crate::Http) -> Self {
        self.remote.http = http;
        self
    }

    /// Adds a header, such as `Authorization`, to the requests for a URL. It is never sent on to
    /// another host, and never printed.
    #[cfg(feature = "http")]
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.remote.headers.push(name, value);
        self
    }

    /// Adds a format of your own, in place of any of the same name. It is then detected like the
    /// others, and the options for pictures apply to its entries, in batches too.
    #[must_use]
    pub fn register(mut self, format: impl Format + 'static) -> Self {
        self.reading.outside.push(Outside::new(format));
        self
    }

    /// Every format, configured with these options.
    pub fn registry(&self) -> Registry {
        catalog::registry(&self.reading, &Writing::default())
    }

    /// The bytes of a file, fetched with these options if it is a URL.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn source(&self, input: impl IntoSource) -> Result<Source> {
        #[cfg(feature = "zarr")]
        if let Some(url) = input.as_location() {
            let is_store = self.format.as_deref() == Some("zarr");
            let open = |url: &str| self.remote.open(url, &self.context);
            if let Some(root) = zt_paths::zarr::root_at(url, is_store, open)? {
                return Ok(root);
            }
        }
        self.remote.open(input, &self.context)
    }

    /// Opens a file or a model's folder, reading headers only.
    ///
    /// # Errors
    /// As [`open`](crate::open), or if an option does not apply to the file's format.
    pub fn open(&self, input: impl IntoSource) -> Result<Archive> {
        self.open_found(self.source(input), |path| Source::open(path))
    }

    /// As [`open`](Self::open), through a memory map, so that entries stored raw are read without
    /// a copy.
    ///
    /// # Safety
    /// As [`Source::map`]: the file must not change while the archive or a tensor from it lives.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<Archive> {
        // A pipe cannot be mapped, and is read within the limits.
        if path.as_ref().metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return self.open(path.as_ref());
        }
        // SAFETY: the caller makes the same promise.
        let map = |path: &Path| unsafe { Source::map(path) };
        self.open_found(map(path.as_ref()), map)
    }

    /// Opens `found` or, if it failed for being a folder, the file that stands for its model.
    #[allow(unused_variables, reason = "only checkpoints come as folders")]
    fn open_found(
        &self,
        found: Result<Source>,
        open_file: impl Fn(&Path) -> Result<Source>,
    ) -> Result<Archive> {
        #[cfg(all(feature = "dicom", feature = "members"))]
        if let Some(wanted) = &self.series {
            return self.open_series(found, wanted.as_deref());
        }
        #[cfg(feature = "_folders")]
        if let Err(failure) = found {
            let (file, format) = folder::find(failure)?;
            return self.open_source(&open_file(&file)?, format.or(self.format.as_deref()));
        }
        self.open_source(&found?, self.format.as_deref())
    }

    fn open_source(&self, source: &Source, format: Option<&str>) -> Result<Archive> {
        let open = || {
            let registry = self.configured();
            let archive = catalog::open(&registry, source, format, &self.context)?;
            self.check()?;
            let format = archive.format().unwrap_or_default();
            let follows = |group| self.is_followed(format, group);
            catalog::check_options(self.reading.given(), format, follows)?;
            self.finish(archive)
        };
        open().map_err(|error| located(error, source.name()))
    }

    /// Fails on options that make no sense together, whatever the file.
    pub(crate) fn check(&self) -> Result<()> {
        #[cfg(feature = "_image")]
        if self.reading.normalizes()
            && let Some(dtype) =
                self.dtype.as_ref().filter(|dtype| zt_picture::Float::of(dtype).is_none())
        {
            return Err(Error::invalid(format!(
                "normalize gives floats of 16 to 64 bits, not {dtype}"
            )));
        }
        self.reading.check()
    }

    /// Applies the options that concern no format.
    pub(crate) fn finish(&self, archive: Archive) -> Result<Archive> {
        let archive = self.names.choose(archive)?;
        let Some(dtype) = &self.dtype else { return Ok(archive) };
        archive.map_entries(|entry| {
            Ok(entry
                .cast(dtype.clone())
                .unwrap_or_else(|error| Entry::unreadable(entry.name(), error)))
        })
    }

    pub(crate) fn configured(&self) -> Cow<'static, Registry> {
        if self.reading.given().next().is_none() && self.reading.outside.is_empty() {
            Cow::Borrowed(&PLAIN)
        } else {
            Cow::Owned(self.registry())
        }
    }

    /// The format that `source` is read as, and on failure whether it is a picture all the same.
    pub(crate) fn detect<'a>(
        &self,
        registry: &'a Registry,
        source: &Source,
    ) -> Result<&'a dyn Format, (Error, bool)> {
        catalog::choose(registry, source, self.format.as_deref())
    }

    pub(crate) fn is_followed(&self, format: &str, group: Follows) -> bool {
        if self.reading.outside.iter().any(|outside| outside.name() == format) {
            return group == Follows::Pictures;
        }
        catalog::row(format).is_some_and(|row| row.follows(group))
    }
}
