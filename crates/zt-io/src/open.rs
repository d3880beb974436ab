//! Opening with options.

use std::sync::LazyLock;

use zt_core::{Archive, Context, Error, Registry, Result};

use crate::IntoSource;
use crate::catalog::{self, Medium};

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
    #[cfg(feature = "_image")]
    pub(crate) transform: zt_image::Transform,
    #[cfg(feature = "_image")]
    pub(crate) color: Option<zt_image::Color>,
    pub(crate) size: Option<[usize; 2]>,
    draft: bool,
    orient: bool,
    pub(crate) masks: bool,
    #[cfg(feature = "_audio")]
    pub(crate) sampling: zt_audio::Sampling,
    seconds: bool,
    rate: bool,
    mono: bool,
}

impl OpenOptions {
    /// No conversions, default limits, and all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits, threads and interrupt check.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Gives what can be decoded of an image, a sound or a movie that has lost values, with
    /// [warnings](Archive::warnings) that say which are not real. Off by default.
    #[must_use]
    pub fn salvage(self, salvage: bool) -> Self {
        Self { context: self.context.with_salvage(salvage), ..self }
    }

    /// Every format, configured with these options. Register your own in it, then call
    /// [`Registry::open`].
    pub fn registry(&self) -> Registry {
        catalog::registry(self)
    }

    /// Opens a file, reading its headers only.
    ///
    /// # Errors
    /// As [`open`](crate::open), or if an option does not apply to the file's format.
    pub fn open(&self, input: impl IntoSource) -> Result<Archive> {
        let source = input.into_source(&self.context)?;
        let configured = self.given().next().map(|_| self.registry());
        let archive = configured.as_ref().unwrap_or(&PLAIN).open(&source, &self.context)?;
        let named = |error| source.name().into_iter().fold(error, Error::with_path);
        self.check(archive.format().unwrap_or_default()).map_err(named)?;
        Ok(archive)
    }

    fn check(&self, format: &str) -> Result<()> {
        if self.draft && self.size.is_none() {
            return Err(Error::invalid("the draft option needs the resize option"));
        }
        let medium = catalog::known(format).map(|known| known.medium);
        let has_pictures = matches!(medium, Some(Medium::Pictures | Medium::Movie));
        let has_sound = matches!(medium, Some(Medium::Sound | Medium::Movie));
        let applies = |option| match option {
            "masks" => matches!(format, "png" | "apng"),
            "seconds" | "rate" | "mono" => has_sound,
            _ => has_pictures,
        };
        check_options(self.given().map(|option| (option, true, applies(option))), format)
    }

    /// The names of the options that are set.
    fn given(&self) -> impl Iterator<Item = &'static str> {
        let options = [
            #[cfg(feature = "_image")]
            ("color", self.color.is_some()),
            ("resize", self.size.is_some()),
            ("orient", self.orient),
            ("masks", self.masks),
            ("seconds", self.seconds),
            ("rate", self.rate),
            ("mono", self.mono),
        ];
        options.into_iter().filter_map(|(option, is_given)| is_given.then_some(option))
    }
}

/// Fails on the first option that is given but does not apply.
pub(crate) fn check_options(
    options: impl IntoIterator<Item = (&'static str, bool, bool)>,
    format: &str,
) -> Result<()> {
    match options.into_iter().find(|(_, is_given, applies)| *is_given && !applies) {
        Some((option, ..)) => {
            Err(Error::invalid(format!("the {option} option does not apply to {format} files")))
        }
        None => Ok(()),
    }
}

/// Options for images and video.
#[cfg(feature = "_image")]
impl OpenOptions {
    /// Converts to 8-bit grey, RGB or RGBA, or gives a palette's indices.
    #[must_use]
    pub fn color(self, color: zt_image::Color) -> Self {
        Self { transform: self.transform.color(color), color: Some(color), ..self }
    }

    /// Resizes with an antialiased bilinear filter.
    #[must_use]
    pub fn resize(self, height: usize, width: usize) -> Self {
        Self {
            transform: self.transform.resize(height, width),
            size: Some([height, width]),
            ..self
        }
    }

    /// Lets [`resize`](Self::resize) use JPEG's scaled decode, which is faster and gives slightly
    /// different pixels.
    #[must_use]
    pub fn draft(self, draft: bool) -> Self {
        Self { transform: self.transform.draft(draft), draft, ..self }
    }

    /// Applies the EXIF orientation, or a video's rotation.
    #[must_use]
    pub fn orient(self, orient: bool) -> Self {
        Self { transform: self.transform.orient(orient), orient, ..self }
    }

    /// Reads a grey APNG as a stack of masks, `(H, W, N)`.
    #[must_use]
    pub fn masks(self, masks: bool) -> Self {
        Self { masks, ..self }
    }
}

/// Options for audio and video.
#[cfg(feature = "_audio")]
impl OpenOptions {
    /// Keeps the time from `start` up to `end`, or to the end of the file.
    #[must_use]
    pub fn seconds(self, start: f64, end: Option<f64>) -> Self {
        Self { sampling: self.sampling.seconds(start, end), seconds: true, ..self }
    }

    /// Resamples audio to `rate` samples a second.
    #[must_use]
    pub fn rate(self, rate: u32) -> Self {
        Self { sampling: self.sampling.rate(rate), rate: true, ..self }
    }

    /// Averages the channels of audio.
    #[must_use]
    pub fn mono(self, mono: bool) -> Self {
        Self { sampling: self.sampling.mono(mono), mono, ..self }
    }
}
