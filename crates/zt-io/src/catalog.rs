//! Every format that zt knows, whether or not this build has it.

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Error, Format, Registry, Result, Source};

use crate::OpenOptions;

/// Which reading options a format follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Medium {
    Arrays,
    Pictures,
    Sound,
    Movie,
}

/// A format as far as it is known without its code. As a [`Format`], it names its feature.
#[derive(Clone, Copy)]
pub(crate) struct Known {
    name: &'static str,
    feature: &'static str,
    is_built: bool,
    pub(crate) medium: Medium,
    extensions: &'static [&'static str],
    /// Offsets and bytes, any of which marks the format.
    signatures: &'static [(usize, &'static [u8])],
}

macro_rules! catalog {
    (|$options:ident| $(
        $name:literal in $feature:literal, $medium:ident, $extensions:expr, [$($at:literal: $signature:literal),*]
            => $format:expr;
    )*) => {
        const KNOWN: &[Known] = &[$(Known {
            name: $name,
            feature: $feature,
            is_built: cfg!(feature = $feature),
            medium: Medium::$medium,
            extensions: &$extensions,
            signatures: &[$(($at, $signature)),*],
        }),*];

        pub(crate) fn registry(#[allow(unused_variables)] $options: &OpenOptions) -> Registry {
            let mut registry = Registry::new();
            $(
                #[cfg(feature = $feature)]
                registry.register($format);
            )*
            KNOWN.iter().filter(|known| !known.is_built).for_each(|known| registry.register(*known));
            registry
        }
    };
}

catalog! { |o|
    "npy" in "npy", Arrays, ["npy"], [0: b"\x93NUMPY"] => zt_npy::Npy::new();
    "npz" in "npz", Arrays, ["npz"], [0: b"PK\x03\x04"] => zt_npz::Npz::new();
    "lz4" in "lz4", Arrays, ["lz4"], [0: b"\x04\x22\x4d\x18"] => zt_lz4::Lz4::new();

    "png" in "png", Pictures, ["png"], [0: b"\x89PNG"] => zt_image::Png::new().transform(o.transform);
    "apng" in "apng", Pictures, ["apng", "png"], [0: b"\x89PNG"]
        => zt_image::Apng::new().transform(o.transform).masks(o.masks);
    "jpeg" in "jpeg", Pictures, ["jpg", "jpeg", "jpe", "jfif", "mpo"], [0: b"\xff\xd8\xff"] => zt_image::Jpeg::new().transform(o.transform);
    "gif" in "gif", Pictures, ["gif"], [0: b"GIF8"] => zt_image::Gif::new().transform(o.transform);
    "webp" in "webp", Pictures, ["webp"], [8: b"WEBP"] => zt_image::Webp::new().transform(o.transform);
    "tiff" in "tiff", Pictures, ["tif", "tiff"], [0: b"II*\0", 0: b"MM\0*", 0: b"II+\0", 0: b"MM\0+"]
        => zt_image::Tiff::new().transform(o.transform);
    "jpeg2000" in "jpeg2000", Pictures, ["jp2", "j2k", "j2c", "jpc", "jpf", "jpx", "jph"], [4: b"jP  ", 0: b"\xff\x4f\xff\x51"]
        => zt_image::Jpeg2000::new().transform(o.transform);
    "bmp" in "bmp", Pictures, ["bmp"], [] => zt_image::Bmp::new().transform(o.transform);
    "dib" in "bmp", Pictures, ["dib"], [] => zt_image::Dib::new().transform(o.transform);
    "ico" in "ico", Pictures, ["ico"], [] => zt_image::Ico::new().transform(o.transform);
    "pcx" in "pcx", Pictures, ["pcx"], [] => zt_image::Pcx::new().transform(o.transform);
    "pnm" in "pnm", Pictures, ["pnm", "ppm", "pgm", "pbm", "pam", "pfm"], [0: b"P4\n", 0: b"P5\n", 0: b"P6\n"]
        => zt_image::Pnm::new().transform(o.transform);
    "sgi" in "sgi", Pictures, ["sgi", "rgb", "rgba", "bw"], [] => zt_image::Sgi::new().transform(o.transform);
    "tga" in "tga", Pictures, ["tga", "icb", "vda", "vst"], [] => zt_image::Tga::new().transform(o.transform);
    "xbm" in "xbm", Pictures, ["xbm"], [] => zt_image::Xbm::new().transform(o.transform);
    "wmf" in "wmf", Pictures, ["wmf"], [0: b"\xd7\xcd\xc6\x9a"] => zt_image::Wmf::new();
    "emf" in "wmf", Pictures, ["emf"], [40: b" EMF"] => zt_image::Emf::new();
    "dicom" in "dicom", Pictures, ["dcm", "dicom"], [128: b"DICM"] => zt_dicom::Dicom::new().transform(o.transform);

    "wav" in "wav", Sound, ["wav", "wave", "rf64", "bwf"], [8: b"WAVE"] => zt_audio::Wav::new().sampling(o.sampling);
    "flac" in "flac", Sound, ["flac"], [0: b"fLaC"] => zt_audio::Flac::new().sampling(o.sampling);
    "mp3" in "mp3", Sound, ["mp3", "mp2", "mp1", "mpga"], [0: b"ID3"] => zt_audio::Mp3::new().sampling(o.sampling);
    "ogg" in "ogg", Sound, ["ogg", "oga", "opus"], [0: b"OggS"] => zt_audio::Ogg::new().sampling(o.sampling);
    "m4a" in "m4a", Sound, ["m4a", "m4b", "m4r"], [4: b"ftypM4A"] => zt_audio::M4a::new().sampling(o.sampling);

    "mp4" in "mp4", Movie, ["mp4", "mov", "m4v", "3gp"], [4: b"ftyp"] => zt_video::Mp4::new().transform(o.transform).sampling(o.sampling);
    "mkv" in "mkv", Movie, ["mkv", "webm", "mka"], [0: b"\x1a\x45\xdf\xa3"]
        => zt_video::Matroska::new().transform(o.transform).sampling(o.sampling);
    "avi" in "avi", Movie, ["avi"], [8: b"AVI "] => zt_video::Avi::new().transform(o.transform).sampling(o.sampling);

    "safetensors" in "safetensors", Arrays, ["safetensors"], [4: b"\0\0\0\0{\""] => zt_safetensors::Safetensors::new();
    "safetensors-index" in "safetensors", Arrays, ["safetensors.index.json"], [] => zt_safetensors::SafetensorsIndex::new();
    "torch" in "torch", Arrays, ["pt", "pth", "ckpt"], [2: b"\x8a\x0a\x6c\xfc\x9c\x46"] => zt_torch::Torch::new();
    "gguf" in "gguf", Arrays, ["gguf"], [0: b"GGUF"] => zt_gguf::Gguf::new();
    "onnx" in "onnx", Arrays, ["onnx"], [] => zt_onnx::Onnx::new();
    "hdf5" in "hdf5", Arrays, ["h5", "hdf5"], [0: b"\x89HDF"] => zt_hdf5::Hdf5::new();
    "zt" in "ztensor", Arrays, ["zt"], [] => zt_ztensor::Ztensor::new();
}

pub(crate) fn known(name: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.name == name)
}

/// The Cargo feature that the format of this name needs, if this build lacks it.
pub fn missing_feature(format: &str) -> Option<&'static str> {
    known(format).filter(|known| !known.is_built).map(|known| known.feature)
}

impl Known {
    fn missing(&self) -> Error {
        Error::unsupported(format!("{} needs the {:?} feature", self.name, self.feature))
    }
}

impl Format for Known {
    fn name(&self) -> &'static str {
        self.name
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.extensions
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        // Left to npz, a PyTorch zip file would open as a list of its raw members.
        let is_torch =
            || head.starts_with(b"PK\x03\x04") && head.windows(9).any(|name| name == b"/data.pkl");
        let is_signed = |&(at, signature): &(usize, &[u8])| {
            head.get(at..).is_some_and(|rest| rest.starts_with(signature))
        };
        if self.name == "torch" && is_torch() {
            Confidence::Certain
        } else if self.signatures.iter().any(is_signed) {
            Confidence::Likely
        } else {
            // A PNG signature is what tells an animation from junk named `.png`.
            Confidence::IfNamed.when(self.name != "apng")
        }
    }

    fn parse(&self, _: &Source, _: &Context) -> Result<Archive> {
        Err(self.missing())
    }

    fn write(&self, _: &Archive, _: &mut Sink<'_>, _: &Context) -> Result<()> {
        Err(self.missing())
    }
}

#[test]
fn the_catalog_has_the_names_and_extensions_of_the_formats_themselves() {
    for format in OpenOptions::new().registry().formats() {
        assert_eq!(known(format.name()).map(|known| known.extensions), Some(format.extensions()));
    }
}
