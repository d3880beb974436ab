//! Which FFmpeg a build has, and the tests that depend on it.

use std::path::Path;

use serde_json::Value;

use crate::shell::{self, Result, cargo, command, run};

/// The folders of the packages whose tests reach FFmpeg.
const PACKAGES: [&str; 5] = ["tests", "zt-audio", "zt-avcodec", "zt-heif", "zt-video"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Codecs {
    Builtin,
    System,
    Bundled,
}

impl Codecs {
    /// What the wheel has. FFmpeg is bundled only on Linux.
    pub(crate) const DEFAULT: Self =
        if cfg!(target_os = "linux") { Self::Bundled } else { Self::Builtin };

    /// The arguments that turn it on for cargo or maturin.
    pub(crate) fn flags(self) -> &'static str {
        match self {
            Self::Builtin => "",
            Self::System => "--features zt-io/ffmpeg",
            Self::Bundled => "--features zt-io/ffmpeg-bundled",
        }
    }

    /// Runs again the tests that it changes, and leaves a `zt` command that has it in the target folder.
    ///
    /// Naming those packages to cargo would change the features of their dependencies, and so
    /// compile them all again. It builds the whole workspace's tests instead, most of which it has.
    pub(crate) fn test(self) -> Result {
        if self == Self::Builtin {
            return Ok(());
        }
        let arguments =
            "test --workspace --tests --locked --no-run --message-format json-render-diagnostics";
        let messages = shell::output(&mut cargo(&format!("{arguments} {}", self.flags())))?;
        for line in messages.lines() {
            let message: Value = serde_json::from_str(line)?;
            if let Some(program) = message["executable"].as_str()
                && let Some(folder) =
                    message["manifest_path"].as_str().and_then(|path| Path::new(path).parent())
                && message["profile"]["test"] == true
                && PACKAGES.iter().any(|package| folder.ends_with(package))
            {
                run(command(program, "--quiet")
                    .current_dir(folder)
                    .env("CARGO_MANIFEST_DIR", folder))?;
            }
        }
        Ok(())
    }
}
