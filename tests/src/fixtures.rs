//! Finds the committed fixtures.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use zt::{Archive, Context, ErrorKind, OpenOptions, Result, Source, Tensor};

pub(crate) fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(relative)
}

/// Whether this build has the format of the file; sidecars and the like have none.
pub(crate) fn is_built(path: &Path) -> bool {
    zt::detect(path).is_ok_and(|format| zt::missing_feature(format).is_none())
}

/// The fixtures that this build can decode. Those that need FFmpeg are left to the build that has it.
static PATHS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let needs_ffmpeg = |path: &Path| {
        let read_all =
            |archive: Archive| archive.entries().iter().map(|entry| entry.read().err()).collect();
        let errors: Vec<_> = zt::open(path).map_or_else(|error| vec![Some(error)], read_all);
        errors.iter().flatten().any(|error| error.message().contains("\"ffmpeg\" feature"))
    };
    let items = walkdir::WalkDir::new(path("")).min_depth(2).sort_by_file_name().into_iter();
    let paths = items.map(|item| item.unwrap().into_path());
    paths.filter(|path| path.is_file() && is_built(path) && !needs_ffmpeg(path)).collect()
});

/// Runs `check` on every fixture that this build can decode, and reports all that fail.
pub(crate) fn check_each(check: impl Fn(&Path) -> Result<(), String> + Sync) {
    let paths = &*PATHS;
    assert!(!paths.is_empty());
    let outcomes = Context::new()
        .map(paths, |path| Ok(check(path).map_err(|e| format!("{}: {e}", path.display()))));
    let failures: Vec<String> = outcomes.unwrap().into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Opens `bytes` as if they were the file at `path`.
pub(crate) fn open_as(path: &Path, bytes: &[u8]) -> Result<Archive> {
    OpenOptions::new()
        .context(crate::strict_context())
        .open(Source::from_bytes(bytes.to_vec()).with_name(path))
}

/// Every entry that this build can decode.
pub(crate) fn readable(archive: &Archive) -> Result<Vec<(&zt::Entry, Tensor)>> {
    let read = archive.entries().iter().map(|entry| Ok((entry, entry.read()?)));
    read.filter(|found: &Result<_>| {
        !found.as_ref().is_err_and(|e| e.kind() == ErrorKind::Unsupported)
    })
    .collect()
}

/// These state no length, so one that ends between two frames is whole.
const UNSIZED: [&str; 10] = [
    "audio/aac.aac",
    "audio/ac3.ac3",
    "audio/amr.amr",
    "audio/layer2.mp2",
    "video/needs_ffmpeg_h264.ts",
    "video/needs_ffmpeg_hevc.m2ts",
    "video/needs_ffmpeg_mpeg2.mpg",
    "video/recording.mp4",
    "video/streamed.avi",
    "video/streamed.mkv",
];

/// Such a movie is what copying only its first packets gives, so it may lack the B-frames that
/// are shown before its last frame.
pub(crate) fn is_a_whole_shorter_stream(path: &Path, found: &Tensor, whole: &Tensor) -> bool {
    let row_len = whole.bytes().len() / whole.shape().first().map_or(1, |&rows| rows.max(1));
    let mut rows = whole.bytes().chunks(row_len.max(1));
    let is_movie = path.parent().is_some_and(|folder| folder.ends_with("video"));
    UNSIZED.iter().any(|name| path.ends_with(name))
        && found.warnings().is_empty()
        && (whole.bytes().starts_with(found.bytes())
            || is_movie && found.bytes().chunks(row_len.max(1)).all(|row| rows.any(|it| it == row)))
}

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}
