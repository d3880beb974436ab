//! Folders that are one file in several parts.

use std::path::PathBuf;

use zt_core::{Error, ErrorKind, Result};

/// Given the failure to open a path as a file: the file that stands for it if it is the folder
/// of a store or a model, and the format to open that as if detection would not do.
pub(super) fn find(failure: Error) -> Result<(PathBuf, Option<&'static str>)> {
    let Some(folder) = failure.path().filter(|path| path.is_dir()) else { return Err(failure) };
    #[cfg(feature = "zarr")]
    if let Some(root) = zt_paths::zarr::root_in(folder) {
        return Ok((root, Some("zarr")));
    }
    match zt_shards::find_model(folder) {
        Err(error) if error.kind() == ErrorKind::UnknownFormat => Err(failure),
        found => found.map_err(|error| error.with_path(folder)),
    }
}
