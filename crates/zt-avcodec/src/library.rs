//! Which FFmpeg this build has, and what to say when it has none.

use std::fmt::Display;

use zt_core::{Error, Result};

use crate::ffi::Shim;

/// Whether this build has FFmpeg, by either feature.
pub const IS_ENABLED: bool = cfg!(any(feature = "system", feature = "bundled"));

pub(crate) const COMMANDS: &str = "run `cargo install --path crates/zt-cli --features ffmpeg-bundled` for the command, \
    or `cargo xtask wheel` for Python";

/// The error for `what`, such as `HEVC`, in a build without FFmpeg.
pub fn refusal(what: impl Display) -> Error {
    Error::unsupported(format!(
        "{what} needs the \"ffmpeg\" feature or \"ffmpeg-bundled\"; {COMMANDS}"
    ))
}

/// The error for `what` if this build's FFmpeg was made without it.
pub(crate) fn lacking(what: impl Display) -> Error {
    Error::unsupported(if cfg!(feature = "bundled") {
        format!(
            "the bundled FFmpeg cannot read {what}; convert the file, or build with the \"ffmpeg\" feature and a full FFmpeg"
        )
    } else {
        format!("the FFmpeg that zt was built with cannot read {what}; {COMMANDS}")
    })
}

/// The shim's functions, for the sake of `what`.
#[cfg(not(any(feature = "system", feature = "bundled")))]
pub(crate) fn shim(what: impl Display) -> Result<&'static Shim> {
    Err(refusal(what))
}

/// The shim's functions.
#[cfg(all(feature = "system", not(feature = "bundled")))]
pub(crate) fn shim(_: impl Display) -> Result<&'static Shim> {
    Ok(&crate::ffi::LINKED)
}

/// The shim's functions, for the sake of `what`. Loading them now, rather than linking them,
/// spares every dependent program a run path, and costs nothing to one that reads no video.
#[cfg(feature = "bundled")]
pub(crate) fn shim(what: impl Display) -> Result<&'static Shim> {
    use std::sync::LazyLock;

    use libloading::Library;

    fn load(folder: &str) -> std::result::Result<Shim, libloading::Error> {
        let path = format!("{folder}/libzt-avcodec-{}.so", env!("CARGO_PKG_VERSION"));
        // SAFETY: the build script gave this version's shim that name. It is never unloaded, and
        // its FFmpeg is ours alone, so its log may be silenced.
        unsafe {
            let shim = Shim::look_up(Box::leak(Box::new(Library::new(path)?)))?;
            (shim.zt_silence)();
            Ok(shim)
        }
    }

    // The loader takes $ORIGIN for the folder of the program or Python module that calls it.
    static LOADED: LazyLock<std::result::Result<Shim, libloading::Error>> = LazyLock::new(|| {
        load("$ORIGIN/zt-ffmpeg").or_else(|error| match option_env!("ZT_FFMPEG_FOLDER") {
            Some(built) => load(built).map_err(|_| error),
            None => Err(error),
        })
    });
    LOADED.as_ref().map_err(|error| {
        Error::unsupported(format!(
            "{what} needs the bundled FFmpeg, which does not load ({error}); \
             copy the folder zt-ffmpeg from where the program was built to beside it"
        ))
    })
}
