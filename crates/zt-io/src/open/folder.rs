//! Folders that are one file in several parts.

use std::path::PathBuf;

use zt_core::{Error, ErrorKind, Result};

/// The files that mark the root of a Zarr store, the best one to open it by first.
const STORE_ROOTS: [&str; 4] = ["zarr.json", ".zmetadata", ".zarray", ".zgroup"];

/// Given the failure to open a path as a file: the file that stands for it if it is the folder
/// of a store or a model, and the format to open that as if detection would not do.
pub(super) fn find(failure: Error) -> Result<(PathBuf, Option<&'static str>)> {
    let Some(folder) = failure.path().filter(|path| path.is_dir()) else { return Err(failure) };
    if let Some(root) = STORE_ROOTS.iter().map(|name| folder.join(name)).find(|it| it.is_file()) {
        return Ok((root, Some("zarr")));
    }
    match zt_shards::find_model(folder) {
        Err(error) if error.kind() == ErrorKind::UnknownFormat => Err(failure),
        found => found.map_err(|error| error.with_path(folder)),
    }
}

/// The root file of the Zarr store at `url`, if it is one. A server has no folders to tell by, so
/// only a URL that `is_store`, or that has a part ending in `.zarr`, costs the requests.
#[cfg(feature = "zarr")]
pub(super) fn find_store(
    url: &str,
    is_store: bool,
    open: impl Fn(&str) -> Result<zt_core::Source>,
) -> Result<Option<zt_core::Source>> {
    use std::io::ErrorKind::{NotFound, PermissionDenied};
    let (path, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let Some((_, rest)) = path.split_once("://") else { return Ok(None) };
    let is_named = rest.split('/').skip(1).any(|part| part.ends_with(".zarr"));
    let is_file = STORE_ROOTS.iter().chain(&[".zip"]).any(|name| path.ends_with(name));
    if is_file || !is_store && !is_named {
        return Ok(None);
    }
    for name in STORE_ROOTS {
        match open(&format!("{}/{name}{query}", path.trim_end_matches('/'))) {
            // A bucket that may not be listed answers 403 for a key that is not there.
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|io| matches!(io.kind(), NotFound | PermissionDenied)) => {}
            found => return found.map(Some),
        }
    }
    Ok(None)
}
