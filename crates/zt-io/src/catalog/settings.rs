//! The options that formats follow, each stored once.

use zt_core::{Error, Result};

use super::outside::Outside;
use super::row::Follows;

/// What a caller asks of a reader.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    #[cfg(feature = "_image")]
    pub(crate) transform: zt_picture::Transform,
    pub(crate) masks: bool,
    pub(crate) seconds: Option<(f64, Option<f64>)>,
    pub(crate) rate: Option<u32>,
    pub(crate) mono: bool,
    pub(crate) frames: Option<usize>,
    pub(crate) fps: Option<f64>,
    pub(crate) rescale: bool,
    #[cfg(feature = "dicom")]
    pub(crate) window: Option<zt_dicom::Window>,
    pub(crate) outside: Vec<Outside>,
}

impl Reading {
    /// The name and the group of each option that is set.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, Follows)> {
        let others = only_given([
            ("masks", self.masks, Follows::Masks),
            ("rescale", self.rescale, Follows::Rescale),
            #[cfg(feature = "dicom")]
            ("window", self.window.is_some(), Follows::Window),
            ("seconds", self.seconds.is_some(), Follows::Sound),
            ("rate", self.rate.is_some(), Follows::Sound),
            ("mono", self.mono, Follows::Sound),
            ("frames", self.frames.is_some(), Follows::Frames),
            ("fps", self.fps.is_some(), Follows::Frames),
        ]);
        #[cfg(feature = "_image")]
        let others = self.given_for_pictures().chain(others);
        others
    }

    #[cfg(feature = "_image")]
    fn given_for_pictures(&self) -> impl Iterator<Item = (&'static str, Follows)> {
        let request = zt_picture::Request::of(self.transform);
        let options = [
            ("color", request.color.is_some()),
            ("resize", request.size.is_some() || request.shorter.is_some()),
            ("orient", request.orient),
            ("crop", request.crop.is_some()),
            ("filter", request.filter != zt_picture::Filter::default()),
            ("center_crop", request.center_crop.is_some()),
            ("flip", request.flip),
            ("normalize", self.normalizes()),
            ("channels_first", request.channels_first),
            ("frame", request.frame.is_some()),
        ];
        only_given(options.map(|(name, is_given)| (name, is_given, Follows::Pictures)))
    }

    #[cfg(feature = "_image")]
    pub(crate) fn normalizes(&self) -> bool {
        zt_picture::Request::of(self.transform).normalizes()
    }

    /// Fails on options that make no sense together, whatever the file.
    pub(crate) fn check(&self) -> Result<()> {
        #[cfg(feature = "_image")]
        if let zt_picture::Request { draft: true, size: None, shorter: None, .. } =
            zt_picture::Request::of(self.transform)
        {
            return Err(Error::invalid("the draft option needs the resize option"));
        }
        if self.frames.is_some() && self.fps.is_some() {
            return Err(Error::invalid("the frames and fps options exclude each other"));
        }
        Ok(())
    }

    #[cfg(feature = "_audio")]
    #[allow(dead_code, reason = "the Python package has the options with no sound format")]
    pub(super) fn sampling(&self) -> zt_audio::Sampling {
        use zt_audio::Sampling;
        let window = |sampling: Sampling, (start, end)| sampling.seconds(start, end);
        let sampling = with(Sampling::new().mono(self.mono), self.seconds, window);
        with(sampling, self.rate, Sampling::rate)
    }

    #[cfg(feature = "dicom")]
    pub(crate) fn dicom(&self) -> zt_dicom::Dicom {
        let dicom = zt_dicom::Dicom::new().transform(self.transform).rescale(self.rescale);
        with(dicom, self.window, zt_dicom::Dicom::window)
    }

    /// The caller's own formats, with these options.
    pub(super) fn outside(&self) -> impl Iterator<Item = Outside> {
        let formats = self.outside.iter().cloned();
        #[cfg(feature = "_image")]
        let formats = formats.map(|format| format.transform(self.transform));
        formats
    }
}

/// What a caller asks of a writer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writing {
    /// The name or the extension by which the format was chosen.
    pub(crate) format: Option<String>,
    pub(crate) compress: bool,
    pub(crate) quality: Option<u8>,
    pub(crate) level: Option<u8>,
    pub(crate) masks: bool,
    pub(crate) sample_rate: Option<u32>,
    pub(crate) version: Option<String>,
    pub(crate) fps: Option<f64>,
    pub(crate) affine: Option<[[f64; 4]; 3]>,
    pub(crate) max_shard_bytes: Option<u64>,
    pub(crate) chunks: Option<Vec<usize>>,
}

impl Writing {
    /// The name and the group of each option that is set.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, Follows)> {
        only_given([
            ("compress", self.compress, Follows::Compress),
            ("quality", self.quality.is_some(), Follows::Quality),
            ("level", self.level.is_some(), Follows::Level),
            ("masks", self.masks, Follows::Masks),
            ("sample rate", self.sample_rate.is_some(), Follows::SampleRate),
            ("version", self.version.is_some(), Follows::Version),
            ("fps", self.fps.is_some(), Follows::Fps),
            ("affine", self.affine.is_some(), Follows::Affine),
            ("max_shard_bytes", self.max_shard_bytes.is_some(), Follows::Shards),
            ("chunks", self.chunks.is_some(), Follows::Chunks),
        ])
    }

    /// Fails on a value that no format takes.
    pub(crate) fn check(&self) -> Result<()> {
        match self.version.as_deref() {
            None | Some("2" | "1.2") => Ok(()),
            Some(other) => Err(Error::invalid(format!(
                "zt containers are written as version 2 or 1.2, not {other:?}"
            ))),
        }
    }

    #[cfg(any(feature = "jpeg2000", feature = "nifti"))]
    pub(super) fn is_named_as(&self, names: &[&str]) -> bool {
        let given = self.format.as_deref().unwrap_or_default();
        names.iter().any(|name| given.eq_ignore_ascii_case(name))
    }

    #[cfg(feature = "ztensor")]
    pub(super) fn zt_version(&self) -> Option<zt_ztensor::Version> {
        use zt_ztensor::Version;
        self.version.as_deref().map(|text| if text == "1.2" { Version::V1_2 } else { Version::V2 })
    }
}

fn only_given<const N: usize>(
    options: [(&'static str, bool, Follows); N],
) -> impl Iterator<Item = (&'static str, Follows)> {
    options.into_iter().filter_map(|(name, is_given, group)| is_given.then_some((name, group)))
}

/// Sets an option on a builder, if it was given.
#[allow(dead_code, reason = "some builds have no format with such an option")]
pub(super) fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
