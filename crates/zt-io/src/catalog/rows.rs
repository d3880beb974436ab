//! The catalog: one row a format.

#![allow(unused_imports, unused_macros, reason = "which rows are built depends on the features")]

use zt_core::{Format, Registry};

use super::row::{Content, Follows, Row};
use super::settings::{Reading, Writing, with};

/// A row reads: name `in` feature: content + further options, extensions, signatures `=>` the
/// format, set up for reading and for writing.
macro_rules! catalog {
    (|$reading:ident, $writing:ident| $(
        $name:literal in $gate:literal: $content:ident $(+ $extra:ident)*, $extensions:expr,
            [$($at:literal: $signature:literal),*] => $format:expr;
    )*) => {
        pub(super) const ROWS: &[Row] = &[$(Row {
            name: $name,
            gate: $gate,
            is_built: cfg!(feature = $gate),
            content: Content::$content,
            extras: &[$(Follows::$extra),*],
            extensions: &$extensions,
            signatures: &[$(($at, $signature)),*],
        }),*];

        #[allow(unused_variables)]
        pub(crate) fn registry($reading: &Reading, $writing: &Writing) -> Registry {
            let mut registry = Registry::new();
            $(
                #[cfg(feature = $gate)]
                registry.register($format);
            )*
            ROWS.iter().filter(|row| !row.is_built).for_each(|row| registry.register(*row));
            $reading.outside().for_each(|format| registry.register(format));
            registry
        }

        /// The format of this name alone, if it is built or comes from outside.
        #[cfg(feature = "_image")]
        pub(crate) fn reader(name: &str, $reading: &Reading) -> Option<Box<dyn Format>> {
            if let Some(format) = $reading.outside().filter(|it| it.name() == name).last() {
                return Some(Box::new(format));
            }
            #[allow(unused_variables)]
            let $writing = &Writing::default();
            $(
                #[cfg(feature = $gate)]
                if name == $name {
                    return Some(Box::new($format));
                }
            )*
            None
        }
    };
}

/// The containers of zt-video take the same options.
macro_rules! movie {
    ($format:ident, $reading:ident) => {{
        use zt_video::$format as Movie;
        let movie = Movie::new().transform($reading.transform).sampling($reading.sampling());
        with(with(movie, $reading.frames, Movie::frames), $reading.fps, Movie::fps)
    }};
}

catalog! { |r, w|
    "npy" in "npy": Array + Stream, ["npy"], [0: b"\x93NUMPY"] => zt_npy::Npy::new();
    "npz" in "npz-rust": Arrays + Compress, ["npz"], [0: b"PK\x03\x04"] => zt_npz::Npz::new().compress(w.compress);
    "lz4" in "lz4": Array + PackBytes + Stream, ["lz4"], [0: b"\x04\x22\x4d\x18"] => zt_lz4::Lz4::new();

    "png" in "png-rust": Pictures + Level + Masks, ["png"], [0: b"\x89PNG"]
        => with(zt_image::Png::new().transform(r.transform), w.level, zt_image::Png::level);
    "apng" in "apng": Pictures + Level + Masks + Fps + Stream, ["apng", "png"], [0: b"\x89PNG"]
        => with(with(zt_image::Apng::new(), w.level, zt_image::Apng::level), w.fps, zt_image::Apng::fps)
            .transform(r.transform).masks(r.masks || w.masks);
    "jpeg" in "jpeg-decode": Pictures + Quality, ["jpg", "jpeg", "jpe", "jfif", "mpo"], [0: b"\xff\xd8\xff"]
        => with(zt_image::Jpeg::new().transform(r.transform), w.quality, zt_image::Jpeg::quality);
    "gif" in "gif": Pictures + Quality + Fps + PackRecolored + Stream, ["gif"], [0: b"GIF8"]
        => with(with(zt_image::Gif::new(), w.quality, zt_image::Gif::quality), w.fps, zt_image::Gif::fps).transform(r.transform);
    "webp" in "webp": Pictures + Quality + Fps + PackRecolored, ["webp"], [8: b"WEBP"]
        => with(with(zt_image::Webp::new(), w.quality, zt_image::Webp::quality), w.fps, zt_image::Webp::fps).transform(r.transform);
    "tiff" in "tiff": Pictures + Compress + Level + Stream, ["tif", "tiff"], [0: b"II*\0", 0: b"MM\0*", 0: b"II+\0", 0: b"MM\0+"]
        => with(zt_image::Tiff::new().transform(r.transform), w.level.or(w.compress.then_some(6)), zt_image::Tiff::level);
    "jpeg2000" in "jpeg2000": Pictures + Quality, ["jp2", "j2k", "j2c", "jpc", "jpf", "jpx", "jph"], [4: b"jP  ", 0: b"\xff\x4f\xff\x51"]
        => with(zt_image::Jpeg2000::new().transform(r.transform), w.quality, zt_image::Jpeg2000::quality)
            .codestream(w.is_named_as(&["j2k", "j2c", "jpc"]));
    "jxl" in "jxl": Pictures, ["jxl"], [0: b"\xff\x0a", 4: b"JXL \r\n\x87\n"] => zt_jxl::Jxl::new().transform(r.transform);
    "exr" in "exr": Pictures, ["exr"], [0: b"\x76\x2f\x31\x01"] => zt_exr::Exr::new().transform(r.transform);
    "avif" in "avif": Pictures, ["avif", "avifs"], [4: b"ftypavi"] => zt_heif::Avif::new().transform(r.transform);
    "heic" in "heic": Pictures, ["heic", "heif", "hif", "heics", "heifs"], [4: b"ftyphe", 4: b"ftypmif", 4: b"ftypmsf1"]
        => zt_heif::Heic::new().transform(r.transform);
    "bmp" in "bmp": Pictures, ["bmp"], [] => zt_image::Bmp::new().transform(r.transform);
    "dib" in "bmp": Pictures, ["dib"], [] => zt_image::Dib::new().transform(r.transform);
    "ico" in "ico": Pictures + PackRecolored, ["ico"], [] => zt_image::Ico::new().transform(r.transform);
    "pcx" in "pcx": Pictures, ["pcx"], [] => zt_image::Pcx::new().transform(r.transform);
    "pnm" in "pnm": Pictures, ["pnm", "ppm", "pgm", "pbm", "pam", "pfm"], [0: b"P4\n", 0: b"P5\n", 0: b"P6\n"]
        => zt_image::Pnm::new().transform(r.transform);
    "sgi" in "sgi": Pictures, ["sgi", "rgb", "rgba", "bw"], [] => zt_image::Sgi::new().transform(r.transform);
    "tga" in "tga": Pictures, ["tga", "icb", "vda", "vst"], [] => zt_image::Tga::new().transform(r.transform);
    "xbm" in "xbm": Pictures, ["xbm"], [] => zt_image::Xbm::new().transform(r.transform);
    "wmf" in "wmf": Drawing, ["wmf"], [0: b"\xd7\xcd\xc6\x9a"] => zt_image::Wmf::new();
    "emf" in "wmf": Drawing, ["emf"], [40: b" EMF"] => zt_image::Emf::new();
    "dicom" in "dicom": Pictures + Rescale + Window, ["dcm", "dicom"], [128: b"DICM"] => r.dicom();
    "nifti" in "nifti": Array + Rescale + Compress + Affine + Stream, ["nii", "nii.gz"], [344: b"n+1\0", 4: b"n+2\0"]
        => with(zt_nifti::Nifti::new().rescale(r.rescale), w.affine, zt_nifti::Nifti::affine)
            .compress(w.compress || w.is_named_as(&["gz", "nii.gz"]));

    "wav" in "wav": Sound + SampleRate + Stream, ["wav", "wave", "rf64", "bwf"], [8: b"WAVE"]
        => with(zt_audio::Wav::new().sampling(r.sampling()), w.sample_rate, zt_audio::Wav::sample_rate);
    "flac" in "flac": Sound + SampleRate, ["flac"], [0: b"fLaC"]
        => with(zt_audio::Flac::new().sampling(r.sampling()), w.sample_rate, zt_audio::Flac::sample_rate);
    "mp3" in "mp3": Sound, ["mp3", "mp2", "mp1", "mpga"], [0: b"ID3"] => zt_audio::Mp3::new().sampling(r.sampling());
    // Before `ogg`, as the earlier of two that are equally sure of a file wins.
    "ogv" in "ogv": Movie, ["ogv"], [] => movie!(Ogv, r);
    "ogg" in "ogg": Sound + SampleRate, ["ogg", "oga", "opus"], [0: b"OggS"]
        => with(zt_audio::Ogg::new().sampling(r.sampling()), w.sample_rate, zt_audio::Ogg::sample_rate);
    "m4a" in "m4a": Sound, ["m4a", "m4b", "m4r"], [4: b"ftypM4A"] => zt_audio::M4a::new().sampling(r.sampling());
    "w64" in "wav": Sound, ["w64"], [0: b"riff\x2e\x91\xcf\x11"] => zt_audio::W64::new().sampling(r.sampling());
    "aiff" in "aiff": Sound, ["aiff", "aif", "aifc"], [8: b"AIFF", 8: b"AIFC"] => zt_audio::Aiff::new().sampling(r.sampling());
    "caf" in "caf": Sound, ["caf"], [0: b"caff"] => zt_audio::Caf::new().sampling(r.sampling());
    "au" in "au": Sound, ["au", "snd"], [0: b".snd"] => zt_audio::Au::new().sampling(r.sampling());
    "sphere" in "sphere": Sound, ["sph", "nist"], [0: b"NIST_1A"] => zt_audio::Sphere::new().sampling(r.sampling());
    "adts" in "adts": Sound, ["aac", "adts"], [] => zt_audio::Adts::new().sampling(r.sampling());
    "amr" in "amr": Sound, ["amr", "awb"], [0: b"#!AMR"] => zt_audio::Amr::new().sampling(r.sampling());
    "ac3" in "ac3": Sound, ["ac3", "eac3", "ec3"], [] => zt_audio::Ac3::new().sampling(r.sampling());

    "mp4" in "mp4-container": Movie + Quality + SampleRate + Fps, ["mp4", "mov", "m4v", "3gp"], [4: b"ftyp"] => {
        let mp4 = with(movie!(Mp4, r), w.quality, zt_video::Mp4::quality);
        with(with(mp4, w.sample_rate, zt_video::Mp4::sample_rate), w.fps, zt_video::Mp4::frame_rate)
    };
    "mkv" in "mkv-container": Movie, ["mkv", "webm", "mka"], [0: b"\x1a\x45\xdf\xa3"] => movie!(Matroska, r);
    "avi" in "avi-container": Movie, ["avi"], [8: b"AVI "] => movie!(Avi, r);
    "mpegts" in "mpegts": Movie, ["ts", "m2ts", "mts"], [] => movie!(MpegTs, r);
    "mpegps" in "mpegps": Movie, ["mpg", "mpeg", "vob"], [0: b"\0\0\x01\xba"] => movie!(MpegPs, r);
    "flv" in "flv": Movie, ["flv"], [0: b"FLV\x01"] => movie!(Flv, r);
    "asf" in "asf": Movie, ["asf", "wmv", "wma"], [0: b"\x30\x26\xb2\x75\x8e\x66\xcf\x11"] => movie!(Asf, r);

    "safetensors" in "safetensors": Arrays + Shards + Stream, ["safetensors"], [4: b"\0\0\0\0{\""]
        => with(zt_safetensors::Safetensors::new(), w.max_shard_bytes, zt_safetensors::Safetensors::max_shard_bytes);
    "safetensors-index" in "safetensors": Arrays, ["safetensors.index.json"], [] => zt_safetensors::SafetensorsIndex::new();
    "torch" in "torch": Arrays, ["pt", "pth", "ckpt"], [2: b"\x8a\x0a\x6c\xfc\x9c\x46"] => zt_torch::Torch::new();
    "torch-index" in "torch": Arrays, ["bin.index.json"], [] => zt_torch::TorchIndex::new();
    "torch-distributed" in "torch": Arrays, [], [] => zt_torch::TorchDistributed::new();
    "gguf" in "gguf": Arrays, ["gguf"], [0: b"GGUF"] => zt_gguf::Gguf::new();
    "gguf-split" in "gguf": Arrays, [], [] => zt_gguf::GgufSplit::new();
    "onnx" in "onnx": Arrays, ["onnx"], [] => zt_onnx::Onnx::new();
    "mat" in "mat": Arrays, ["mat"], [0: b"MATLAB 5.0"] => zt_mat::Mat::new();
    "hdf5" in "hdf5": Arrays, ["h5", "hdf5", "mat"], [0: b"\x89HDF"] => zt_hdf5::Hdf5::new();
    "keras" in "keras": Arrays, [], [] => zt_hdf5::Keras::new();
    "zarr" in "zarr": Arrays + Chunks, ["zarr"], [] => with(zt_zarr::Zarr::new(), w.chunks.as_deref(), zt_zarr::Zarr::chunks);
    "zt" in "ztensor": Arrays + Compress + Version + Stream, ["zt"], []
        => with(zt_ztensor::Ztensor::new().compress(w.compress), w.zt_version(), zt_ztensor::Ztensor::version);
}
