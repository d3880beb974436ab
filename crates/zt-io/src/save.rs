//! Writing a format that is chosen by name.

use std::path::Path;

use zt_core::{Archive, Context, Error, Format, Result};

use crate::OpenOptions;
use crate::open::check_options;

/// Options for writing a format that is chosen at run time, by name or extension. An option that
/// does not apply to it is an error.
///
/// A format that is known at compile time takes the same options on its own value.
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    context: Context,
    format: Option<String>,
    compress: bool,
    quality: Option<u8>,
    level: Option<u8>,
    masks: bool,
    sample_rate: Option<u32>,
    version: Option<String>,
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
    pub fn format(self, name: &str) -> Self {
        Self { format: Some(name.to_owned()), ..self }
    }

    /// Compresses npz, zt and TIFF files.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// The quality of JPEG, from 1 to 100. It makes WebP and JPEG 2000 lossy.
    #[must_use]
    pub fn quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// The compression level of PNG, APNG and TIFF, from 0 to 9.
    #[must_use]
    pub fn level(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Writes an `(H, W, N)` stack of masks as an APNG.
    #[must_use]
    pub fn masks(self, masks: bool) -> Self {
        Self { masks, ..self }
    }

    /// The sample rate of audio. It must agree with any `sample_rate` attribute of the entry.
    #[must_use]
    pub fn sample_rate(self, rate: u32) -> Self {
        Self { sample_rate: Some(rate), ..self }
    }

    /// The version of a zt container: `2`, the default, or `1.2`.
    #[must_use]
    pub fn version(self, version: &str) -> Self {
        Self { version: Some(version.to_owned()), ..self }
    }

    /// The name of the format that [`save`](Self::save) would write at `path`.
    ///
    /// # Errors
    /// If there is none, it cannot be written, or an option does not apply to it.
    pub fn format_for(&self, path: impl AsRef<Path>) -> Result<&'static str> {
        Ok(self.encoder_for(path.as_ref(), &Archive::new())?.name())
    }

    /// Saves a tensor, an entry or an archive. The file is replaced only once the new one is
    /// complete.
    ///
    /// # Errors
    /// As [`format_for`](Self::format_for) and [`save`](crate::save).
    pub fn save(&self, path: impl AsRef<Path>, data: impl Into<Archive>) -> Result<()> {
        let (path, archive) = (path.as_ref(), data.into());
        self.encoder_for(path, &archive)?.save(&archive, path, &self.context)
    }

    /// Encodes a tensor, an entry or an archive in memory, in the [`format`](Self::format) named.
    ///
    /// # Errors
    /// As [`format_for`](Self::format_for) and [`encode`](crate::encode).
    pub fn encode(&self, data: impl Into<Archive>) -> Result<Vec<u8>> {
        let archive = data.into();
        self.encoder(None, &archive)?.encode(&archive, &self.context)
    }

    fn encoder_for(&self, path: &Path, archive: &Archive) -> Result<Box<dyn Format>> {
        self.encoder(Some(path), archive).map_err(|error| error.with_path(path))
    }

    fn encoder(&self, path: Option<&Path>, archive: &Archive) -> Result<Box<dyn Format>> {
        let registry = OpenOptions::new().registry();
        let found = match &self.format {
            Some(name) => {
                registry.by_name(name).ok_or_else(|| format!("there is no format {name:?}"))
            }
            None => path.and_then(|path| registry.by_extension(path)).ok_or_else(|| {
                "no format is named, and there is no known extension such as .npy or .png"
                    .to_owned()
            }),
        };
        let has_frames = || {
            archive.primary().and_then(|entry| entry.shape()).is_ok_and(|shape| shape.len() == 4)
        };
        let name = match found.map_err(Error::invalid)?.name() {
            "png" if self.masks || has_frames() => "apng",
            name => name,
        };
        let options = [
            ("compress", self.compress, matches!(name, "npz" | "zt" | "tiff")),
            ("quality", self.quality.is_some(), matches!(name, "jpeg" | "webp" | "jpeg2000")),
            ("level", self.level.is_some(), matches!(name, "png" | "apng" | "tiff")),
            ("masks", self.masks, name == "apng"),
            ("sample rate", self.sample_rate.is_some(), matches!(name, "wav" | "flac")),
            ("version", self.version.is_some(), name == "zt"),
        ];
        let encoder = self.configure(name, path)?;
        check_options(options, name).map(|()| encoder)
    }

    #[allow(unused_variables, reason = "which options are used depends on the features")]
    fn configure(&self, name: &str, path: Option<&Path>) -> Result<Box<dyn Format>> {
        Ok(match name {
            #[cfg(feature = "npy")]
            "npy" => Box::new(zt_npy::Npy::new()),
            #[cfg(feature = "npz")]
            "npz" => Box::new(zt_npz::Npz::new().compress(self.compress)),
            #[cfg(feature = "lz4")]
            "lz4" => Box::new(zt_lz4::Lz4::new()),
            #[cfg(feature = "png")]
            "png" => with(zt_image::Png::new(), self.level, zt_image::Png::level),
            #[cfg(feature = "apng")]
            "apng" => {
                with(zt_image::Apng::new().masks(self.masks), self.level, zt_image::Apng::level)
            }
            #[cfg(feature = "jpeg")]
            "jpeg" => with(zt_image::Jpeg::new(), self.quality, zt_image::Jpeg::quality),
            #[cfg(feature = "gif")]
            "gif" => Box::new(zt_image::Gif::new()),
            #[cfg(feature = "webp")]
            "webp" => with(zt_image::Webp::new(), self.quality, zt_image::Webp::quality),
            #[cfg(feature = "tiff")]
            "tiff" => with(
                zt_image::Tiff::new(),
                self.level.or(self.compress.then_some(6)),
                zt_image::Tiff::level,
            ),
            #[cfg(feature = "jpeg2000")]
            "jpeg2000" => with(
                zt_image::Jpeg2000::new().codestream(self.names_a_codestream(path)),
                self.quality,
                zt_image::Jpeg2000::quality,
            ),
            #[cfg(feature = "bmp")]
            "bmp" => Box::new(zt_image::Bmp::new()),
            #[cfg(feature = "bmp")]
            "dib" => Box::new(zt_image::Dib::new()),
            #[cfg(feature = "ico")]
            "ico" => Box::new(zt_image::Ico::new()),
            #[cfg(feature = "pcx")]
            "pcx" => Box::new(zt_image::Pcx::new()),
            #[cfg(feature = "pnm")]
            "pnm" => Box::new(zt_image::Pnm::new()),
            #[cfg(feature = "sgi")]
            "sgi" => Box::new(zt_image::Sgi::new()),
            #[cfg(feature = "tga")]
            "tga" => Box::new(zt_image::Tga::new()),
            #[cfg(feature = "xbm")]
            "xbm" => Box::new(zt_image::Xbm::new()),
            #[cfg(feature = "wav")]
            "wav" => with(zt_audio::Wav::new(), self.sample_rate, zt_audio::Wav::sample_rate),
            #[cfg(feature = "flac")]
            "flac" => with(zt_audio::Flac::new(), self.sample_rate, zt_audio::Flac::sample_rate),
            #[cfg(feature = "safetensors")]
            "safetensors" => Box::new(zt_safetensors::Safetensors::new()),
            #[cfg(feature = "ztensor")]
            "zt" => with(
                zt_ztensor::Ztensor::new().compress(self.compress),
                self.zt_version()?,
                zt_ztensor::Ztensor::version,
            ),
            _ => Err(Error::unsupported(match crate::missing_feature(name) {
                Some(feature) => format!("{name} needs the {feature:?} feature"),
                None => format!("{name} files can be read but not written"),
            }))?,
        })
    }

    /// Whether the format's name, or else the extension, stands for JPEG 2000 without its boxes.
    #[cfg(feature = "jpeg2000")]
    fn names_a_codestream(&self, path: Option<&Path>) -> bool {
        let name = self.format.as_deref().or_else(|| path?.extension()?.to_str());
        name.is_some_and(|name| {
            ["j2k", "j2c", "jpc"].iter().any(|bare| name.eq_ignore_ascii_case(bare))
        })
    }

    #[cfg(feature = "ztensor")]
    fn zt_version(&self) -> Result<Option<zt_ztensor::Version>> {
        match self.version.as_deref() {
            None => Ok(None),
            Some("2") => Ok(Some(zt_ztensor::Version::V2)),
            Some("1.2") => Ok(Some(zt_ztensor::Version::V1_2)),
            Some(other) => Err(Error::invalid(format!(
                "zt containers are written as version 2 or 1.2, not {other:?}"
            ))),
        }
    }
}

/// Sets an option on a format, if it was given.
#[allow(dead_code, reason = "some builds have no format with such an option")]
fn with<F: Format + 'static, T>(
    format: F,
    value: Option<T>,
    set: impl FnOnce(F, T) -> F,
) -> Box<dyn Format> {
    match value {
        Some(value) => Box::new(set(format, value)),
        None => Box::new(format),
    }
}
