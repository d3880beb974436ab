//! The three containers as formats. They take the same options.

use zt_audio::Sampling;
use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::Transform;

use crate::movie::Options;

macro_rules! movie_format {
    ($(#[$doc:meta])* $format:ident, $module:ident, $name:literal, $extensions:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $format(Options);

        impl $format {
            /// Reads every frame and every sample as stored.
            pub fn new() -> Self {
                Self::default()
            }

            /// Converts, resizes or turns each frame.
            #[must_use]
            pub fn transform(self, transform: Transform) -> Self {
                Self(Options { transform, ..self.0 })
            }

            /// Resamples or mixes the sound. A time window narrows every entry to the frames and
            /// samples whose presentation time is at least its start and less than its end.
            #[must_use]
            pub fn sampling(self, sampling: Sampling) -> Self {
                Self(Options { sampling, ..self.0 })
            }

            /// Keeps to the built-in decoders, as a build without the `ffmpeg` feature does. Off by
            /// default. The frames are the same either way.
            #[must_use]
            pub fn builtin_only(self, builtin_only: bool) -> Self {
                Self(Options { builtin_only, ..self.0 })
            }
        }

        impl Format for $format {
            fn name(&self) -> &'static str {
                $name
            }

            fn extensions(&self) -> &'static [&'static str] {
                &$extensions
            }

            fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
                crate::$module::sniff(head)
            }

            fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
                crate::$module::parse(source, context)?.into_archive(source, &self.0, context)
            }
        }
    };
}

movie_format! {
    /// MP4 and QuickTime movies, whole or in fragments. Opening reads their tables, and those
    /// usually give the number of frames.
    Mp4, mp4, "mp4", ["mp4", "mov", "m4v", "3gp"]
}

movie_format! {
    /// Matroska and WebM movies. Counting their frames takes a pass over the file.
    Matroska, matroska, "mkv", ["mkv", "webm", "mka"]
}

movie_format! {
    /// AVI movies, with or without an index. Counting their frames reads the start of each.
    Avi, avi, "avi", ["avi"]
}
