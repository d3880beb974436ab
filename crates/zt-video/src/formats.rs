//! The containers as formats. They take the same options.

use zt_audio::Sampling;
use zt_avcodec::Container;
use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::Transform;

use crate::libavformat::framing;
use crate::movie::Movie;
use crate::options::Options;
use crate::{avi, libavformat, matroska, mp4, write};

fn opener(
    parse: impl Fn(&Source, &Context) -> Result<Movie>,
) -> impl Fn(&Source, &Options, &Context) -> Result<Archive> {
    move |source, options, context| parse(source, context)?.into_archive(source, options, context)
}

macro_rules! movie_format {
    ($(#[$doc:meta])* $format:ident, $name:literal, $extensions:expr, $sniff:expr, $open:expr $(, $write:expr)?) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $format(Options);

        impl $format {
            /// Reads every frame and every sample as stored.
            pub fn new() -> Self {
                Self::default()
            }

            /// Converts, crops, resizes or turns each frame, or takes just one.
            #[must_use]
            pub fn transform(self, transform: Transform) -> Self {
                Self(Options { transform, ..self.0 })
            }

            /// Resamples or mixes the sound. A time window narrows every entry to the frames and
            /// samples whose presentation time is at least its start and less than its end. If
            /// a rate or mixing is all that is asked for, `audio` is the primary entry.
            #[must_use]
            pub fn sampling(self, sampling: Sampling) -> Self {
                Self(Options { sampling, ..self.0 })
            }

            /// Lists `count` frames, evenly spaced from the first to the last of the time window:
            /// of `n`, those at `round(linspace(0, n - 1, count))`. Timestamps follow.
            #[must_use]
            pub fn frames(self, count: usize) -> Self {
                Self(Options { frames: Some(count), ..self.0 })
            }

            /// Lists the frame on screen at each multiple of `1 / fps` seconds from the start of the
            /// time window, or from the first frame. Timestamps are those frames' own.
            #[must_use]
            pub fn fps(self, fps: f64) -> Self {
                Self(Options { fps: Some(fps), ..self.0 })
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
                $sniff(head)
            }

            fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
                $open(source, &self.0, context)
            }

            $(
                fn can_write(&self) -> bool {
                    true
                }

                fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
                    $write(archive, self.0.encoding, sink, context)
                }
            )?
        }
    };
}

movie_format! {
    /// MP4 and QuickTime movies, whole or in fragments. Opening reads their tables, and those
    /// usually give the number of frames.
    ///
    /// With the `h264-encode` feature it writes `(N, H, W, 3)` frames of `uint8` as H.264, and with
    /// FFmpeg an entry `audio` as AAC.
    Mp4, "mp4", ["mp4", "mov", "m4v", "3gp"], mp4::sniff, opener(mp4::parse), write::mp4
}

impl Mp4 {
    /// The frames a second to write. By default the frames keep their own times, from the entry
    /// `timestamps`, an animation's `delays` or the attribute `fps`.
    #[must_use]
    pub fn frame_rate(mut self, fps: f64) -> Self {
        self.0.encoding.fps = Some(fps);
        self
    }

    /// The quality of the frames that are written, from 1 to 100; by default 75.
    #[must_use]
    pub fn quality(mut self, quality: u8) -> Self {
        self.0.encoding.quality = Some(quality);
        self
    }

    /// The rate of the sound that is written. It must agree with any `sample_rate` attribute.
    #[must_use]
    pub fn sample_rate(mut self, rate: u32) -> Self {
        self.0.encoding.sample_rate = Some(rate);
        self
    }
}

movie_format! {
    /// Matroska and WebM movies. Counting their frames takes a pass over the file.
    Matroska, "mkv", ["mkv", "webm", "mka"], matroska::sniff, opener(matroska::parse)
}

movie_format! {
    /// AVI movies, with or without an index. Counting their frames reads the start of each.
    Avi, "avi", ["avi"], avi::sniff, opener(avi::parse)
}

movie_format! {
    /// MPEG transport streams, through libavformat. Counting their frames reads the whole file.
    MpegTs, "mpegts", ["ts", "m2ts", "mts"], framing::sniff_transport,
    opener(|source, context| libavformat::parse(source, Container::MpegTs, context))
}

movie_format! {
    /// MPEG program streams, through libavformat. Counting their frames reads the whole file.
    MpegPs, "mpegps", ["mpg", "mpeg", "vob"], framing::sniff_program,
    opener(|source, context| libavformat::parse(source, Container::MpegPs, context))
}

movie_format! {
    /// Flash video, through libavformat. Counting its frames reads the whole file.
    Flv, "flv", ["flv"], framing::sniff_flv,
    opener(|source, context| libavformat::parse(source, Container::Flv, context))
}

movie_format! {
    /// Windows Media, through libavformat. Counting its frames reads the whole file.
    Asf, "asf", ["asf", "wmv", "wma"], framing::sniff_asf,
    opener(|source, context| libavformat::parse(source, Container::Asf, context))
}

#[cfg(feature = "ogv")]
movie_format! {
    /// Ogg with Theora video, through libavformat. Its sound needs no libavformat, and is the
    /// primary entry if it has any.
    Ogv, "ogv", ["ogv"], crate::ogv::sniff, crate::ogv::open
}
