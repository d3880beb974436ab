//! What is fuzzed: every format of the catalog, and the parsers that no single file reaches.

use zt::{Content, OpenOptions};

/// What an input stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// A file of this format.
    File(&'static str),
    /// The members of a zip of this format, which so gets past their CRCs.
    Zipped(&'static str),
    /// A file of this format, then the files that it refers to.
    Files(&'static str),
    /// The slices of a DICOM series.
    Series,
    /// A movie, for the built-in decoders that FFmpeg otherwise stands in for.
    Builtin,
    /// A file to load in a batch.
    Batch,
    /// A tar or a zip, whose members are listed and unpacked.
    Members,
    /// Any file, whose format is to be told.
    Detection,
    /// The text of a selection.
    Selection,
}

pub(crate) struct Target {
    pub(crate) name: &'static str,
    pub(crate) family: &'static str,
    pub(crate) input: Input,
}

const BESIDES_FORMATS: [(&str, &str, Input); 12] = [
    ("npz-members", "numpy", Input::Zipped("npz")),
    ("members", "numpy", Input::Members),
    ("detection", "numpy", Input::Detection),
    ("selection", "numpy", Input::Selection),
    ("batch", "image", Input::Batch),
    ("dicom-series", "dicom", Input::Series),
    ("builtin", "video", Input::Builtin),
    ("torch-members", "weights", Input::Zipped("torch")),
    ("onnx-external", "weights", Input::Files("onnx")),
    ("nifti-pair", "science", Input::Files("nifti")),
    ("zarr-members", "science", Input::Zipped("zarr")),
    ("zarr-folder", "science", Input::Files("zarr")),
];

/// The targets with the most code behind them.
const LARGE: [&str; 22] = [
    "avi",
    "avif",
    "builtin",
    "dicom",
    "flac",
    "gguf",
    "hdf5",
    "heic",
    "jpeg",
    "m4a",
    "mat",
    "mkv",
    "mp3",
    "mp4",
    "npy",
    "ogg",
    "onnx",
    "tiff",
    "torch-members",
    "wav",
    "zarr-members",
    "zt",
];

impl Target {
    fn of_format(name: &'static str) -> Self {
        let family = match (name, Content::of(name)) {
            ("npy" | "npz" | "lz4", _) => "numpy",
            ("dicom", _) => "dicom",
            ("hdf5" | "mat" | "nifti" | "zarr", _) => "science",
            (_, Some(Content::Pictures | Content::Drawing)) => "image",
            (_, Some(Content::Sound)) => "audio",
            (_, Some(Content::Movie)) => "video",
            _ => "weights",
        };
        let is_split = ["-index", "-distributed", "-split"].iter().any(|end| name.ends_with(end));
        Self { name, family, input: if is_split { Input::Files(name) } else { Input::File(name) } }
    }

    /// How many parts of its family's time it gets.
    pub(crate) fn share(&self) -> u32 {
        if LARGE.contains(&self.name) { 3 } else { 1 }
    }
}

pub(crate) fn all() -> Vec<Target> {
    let registry = OpenOptions::new().registry();
    let others = BESIDES_FORMATS.map(|(name, family, input)| Target { name, family, input });
    registry.formats().map(|format| Target::of_format(format.name())).chain(others).collect()
}
