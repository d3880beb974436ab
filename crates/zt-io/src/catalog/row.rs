//! What the facade knows of a format without its code.

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Error, Format, Result, Source};

/// What the files of a format hold, which decides the options that they follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// One array.
    Array,
    /// Any number of named arrays, as a checkpoint does.
    Arrays,
    /// A picture, an animation or pages.
    Pictures,
    /// A vector drawing, which is probed but not decoded.
    Drawing,
    /// Sound.
    Sound,
    /// Video, sound or both.
    Movie,
}

/// Options that a format follows or not as a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a build with few formats has few options")]
pub(crate) enum Follows {
    Pictures,
    Sound,
    /// Choosing a movie's frames.
    Frames,
    Masks,
    Rescale,
    Window,
    Affine,
    Compress,
    Quality,
    Level,
    SampleRate,
    Version,
    Fps,
    Shards,
    Chunks,
    /// Writing to a stream as the file is made: it never goes back to fill in a header.
    Stream,
    /// `pack`, as the arrays' bytes one after another.
    PackBytes,
    /// `pack`, on a canvas that may read back with another number of channels.
    PackRecolored,
}

/// One format of the catalog. As a [`Format`] it stands in for one that the build lacks, and names
/// its feature.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) name: &'static str,
    /// The smallest feature that builds the format in.
    pub(super) gate: &'static str,
    pub(crate) is_built: bool,
    pub(crate) content: Content,
    /// The options that it follows besides those of its content.
    pub(super) extras: &'static [Follows],
    pub(crate) extensions: &'static [&'static str],
    /// Offsets and bytes, any of which marks the format.
    pub(super) signatures: &'static [(usize, &'static [u8])],
}

impl Row {
    /// The feature to name to a user: `png` rather than the `png-rust` beneath it.
    pub(super) fn feature(&self) -> &'static str {
        self.gate.split_once('-').map_or(self.gate, |(family, _)| family)
    }

    pub(crate) fn follows(&self, options: Follows) -> bool {
        self.extras.contains(&options)
            || matches!(
                (self.content, options),
                (Content::Pictures | Content::Drawing, Follows::Pictures)
                    | (Content::Sound, Follows::Sound)
                    | (Content::Movie, Follows::Pictures | Follows::Sound | Follows::Frames)
            )
    }

    pub(crate) fn refusal(&self) -> Error {
        Error::unsupported(format!("{} needs the {:?} feature", self.name, self.feature()))
    }
}

impl Format for Row {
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
        Err(self.refusal())
    }

    fn write(&self, _: &Archive, _: &mut Sink<'_>, _: &Context) -> Result<()> {
        Err(self.refusal())
    }
}
