//! Writing a format that is chosen by name.

use std::io::Write;
use std::path::Path;

use zt_core::codec::stream_with;
use zt_core::{Archive, Axis, Context, Error, Format, Registry, Result};

use crate::catalog::{self, Follows, Outside, Reading, Writing};
use crate::input::located;

/// Options for writing a format that is chosen at run time, by name or extension. An option that
/// does not apply to it is an error.
///
/// A format that is known at compile time takes the same options on its own value.
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    context: Context,
    writing: Writing,
    outside: Vec<Outside>,
}

impl SaveOptions {
    /// Every format's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the threads and interrupt check.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Names the format, or one of its extensions, in place of the path's extension.
    #[must_use]
    pub fn format(mut self, name: &str) -> Self {
        self.writing.format = Some(name.to_owned());
        self
    }

    /// Compresses npz, zt and TIFF files.
    #[must_use]
    pub fn compress(mut self, compress: bool) -> Self {
        self.writing.compress = compress;
        self
    }

    /// The quality of JPEG, from 1 to 100. It makes WebP and JPEG 2000 lossy.
    #[must_use]
    pub fn quality(mut self, quality: u8) -> Self {
        self.writing.quality = Some(quality);
        self
    }

    /// The compression level of PNG, APNG and TIFF, from 0 to 9.
    #[must_use]
    pub fn level(mut self, level: u8) -> Self {
        self.writing.level = Some(level);
        self
    }

    /// Writes an `(H, W, N)` stack of masks as an APNG.
    #[must_use]
    pub fn masks(mut self, masks: bool) -> Self {
        self.writing.masks = masks;
        self
    }

    /// The sample rate of audio. It must agree with any `sample_rate` attribute of the entry.
    #[must_use]
    pub fn sample_rate(mut self, rate: u32) -> Self {
        self.writing.sample_rate = Some(rate);
        self
    }

    /// The version of a zt container: `2`, the default, or `1.2`.
    #[must_use]
    pub fn version(mut self, version: &str) -> Self {
        self.writing.version = Some(version.to_owned());
        self
    }

    /// The frames a second of a movie or an animation, in place of the entry's `fps` attribute.
    #[must_use]
    pub fn fps(mut self, fps: f64) -> Self {
        self.writing.fps = Some(fps);
        self
    }

    /// The first three rows of a NIfTI volume's affine, in place of the entry's `affine` attribute.
    #[must_use]
    pub fn affine(mut self, affine: [[f64; 4]; 3]) -> Self {
        self.writing.affine = Some(affine);
        self
    }

    /// Splits safetensors into shards of at most this many bytes, with an index beside them.
    #[must_use]
    pub fn max_shard_bytes(mut self, bytes: u64) -> Self {
        self.writing.max_shard_bytes = Some(bytes);
        self
    }

    /// The shape of a Zarr chunk, for each array that has as many axes.
    #[must_use]
    pub fn chunks(mut self, shape: &[usize]) -> Self {
        self.writing.chunks = Some(shape.to_vec());
        self
    }

    /// Adds a format of your own, in place of any of the same name. It is then chosen by its
    /// name or its extensions, like the others.
    #[must_use]
    pub fn register(mut self, format: impl Format + 'static) -> Self {
        self.outside.push(Outside::new(format));
        self
    }

    /// The name of the format that [`save`](Self::save) would write at `path`.
    ///
    /// # Errors
    /// If there is none, it cannot be written, or an option does not apply to it.
    pub fn format_for(&self, path: impl AsRef<Path>) -> Result<&'static str> {
        self.with_encoder(Some(path.as_ref()), &Archive::new(), |format| Ok(format.name()))
    }

    /// Saves a tensor, an entry or an archive. The file is replaced only once the new one is
    /// complete.
    ///
    /// # Errors
    /// As [`format_for`](Self::format_for) and [`save`](crate::save).
    pub fn save(&self, path: impl AsRef<Path>, data: impl Into<Archive>) -> Result<()> {
        let (path, archive) = (path.as_ref(), data.into());
        self.with_encoder(Some(path), &archive, |format| format.save(&archive, path, &self.context))
    }

    /// Encodes a tensor, an entry or an archive in memory, in the [`format`](Self::format) named.
    ///
    /// # Errors
    /// As [`format_for`](Self::format_for) and [`encode`](crate::encode).
    pub fn encode(&self, data: impl Into<Archive>) -> Result<Vec<u8>> {
        let archive = data.into();
        self.with_encoder(None, &archive, |format| format.encode(&archive, &self.context))
    }

    /// As [`encode`](Self::encode), to a stream such as standard output, in bounded memory. npy,
    /// lz4, safetensors, zt, NIfTI, WAV, TIFF, APNG and GIF are passed on as they are made; any
    /// other format once it is complete, waiting in an unnamed temporary file if it is large.
    ///
    /// # Errors
    /// As [`encode`](Self::encode), or if the stream fails. It may then have had a part of the file.
    pub fn write(&self, mut stream: impl Write + Send, data: impl Into<Archive>) -> Result<()> {
        let archive = data.into();
        self.with_encoder(None, &archive, |format| {
            archive.check_total_bytes()?;
            let is_outside = self.outside.iter().any(|outside| outside.name() == format.name());
            let row = catalog::row(format.name()).filter(|_| !is_outside);
            let seeks = !row.is_some_and(|row| row.follows(Follows::Stream));
            stream_with(&mut stream, seeks, |sink| {
                format.write(&archive, &mut sink.watched(&self.context), &self.context)
            })
        })
    }

    /// Runs `work` on the format that the options or `path` name, set up with the options.
    fn with_encoder<T>(
        &self,
        path: Option<&Path>,
        archive: &Archive,
        work: impl FnOnce(&dyn Format) -> Result<T>,
    ) -> Result<T> {
        let extension = || Some(path?.extension()?.to_str()?.to_owned());
        let writing = Writing {
            format: self.writing.format.clone().or_else(extension),
            ..self.writing.clone()
        };
        let reading = Reading { outside: self.outside.clone(), ..Reading::default() };
        let registry = catalog::registry(&reading, &writing);
        work(self.choose(&registry, path, archive).map_err(|error| located(error, path))?)
    }

    fn choose<'a>(
        &self,
        registry: &'a Registry,
        path: Option<&Path>,
        archive: &Archive,
    ) -> Result<&'a dyn Format> {
        let mut format = match &self.writing.format {
            Some(name) => catalog::by_name(registry, name)?,
            // A folder's name may end in a slash.
            None => path
                .and_then(|path| registry.by_extension(path.components().as_path()))
                .ok_or_else(|| {
                    Error::invalid(
                        "no format is named, and there is no known extension such as .npy or .png",
                    )
                })?,
        };
        let is_outside = self.outside.iter().any(|outside| outside.name() == format.name());
        let is_animation =
            || self.writing.masks || self.writing.fps.is_some() || has_frames(archive);
        if let Some(animated) = catalog::animated(format.name())
            && !is_outside
            && is_animation()
        {
            format = catalog::by_name(registry, animated.name)?;
        }
        let (name, row) = (format.name(), catalog::row(format.name()).filter(|_| !is_outside));
        if let Some(absent) = row.filter(|row| !row.is_built) {
            return Err(absent.refusal());
        }
        if !format.can_write() {
            return Err(Error::unsupported(format!("{name} files can be read but not written")));
        }
        let follows = |group| row.is_some_and(|row| row.follows(group));
        catalog::check_options(self.writing.given(), name, follows)?;
        self.writing.check().map(|()| format)
    }
}

/// A plain array says nothing of its axes, and four of them can only be frames of pictures.
fn has_frames(archive: &Archive) -> bool {
    archive.primary().is_ok_and(|entry| match entry.axes() {
        Some(axes) => axes.contains(&Axis::Frame) && axes.len() == 4,
        None => entry.shape().is_ok_and(|shape| shape.len() == 4),
    })
}
