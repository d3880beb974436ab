//! Finds the file by which a Zarr store is opened.

use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::path::{Path, PathBuf};

use zt_core::{Error, Result, Source};

/// The files that mark the root of a store, the best one to open it by first.
pub const ROOT_FILES: [&str; 4] = ["zarr.json", ".zmetadata", ".zarray", ".zgroup"];

/// The file to open the store in `folder` by, if that is one.
pub fn root_in(folder: &Path) -> Option<PathBuf> {
    ROOT_FILES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The file to open the store at `url` by, if that is one, as `open` gives it for its own URL.
///
/// A server has no folders to tell by, so the requests are made only if the caller says that it
/// `is_store`, or its path has a part that ends in `.zarr`.
///
/// # Errors
/// If `open` fails for a reason other than that a file is not there.
pub fn root_at(
    url: &str,
    is_store: bool,
    open: impl Fn(&str) -> Result<Source>,
) -> Result<Option<Source>> {
    let (path, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let Some((_, rest)) = path.split_once("://") else { return Ok(None) };
    let is_named = rest.split('/').any(|part| part.ends_with(".zarr"));
    let is_file = ROOT_FILES.iter().chain(&[".zip"]).any(|name| path.ends_with(name));
    if is_file || !is_store && !is_named {
        return Ok(None);
    }
    // A bucket that may not be listed answers 403 for a key that is not there.
    let is_missing = |error: &Error| {
        error.io_error().is_some_and(|io| matches!(io.kind(), NotFound | PermissionDenied))
    };
    let mut tries = ROOT_FILES
        .iter()
        .map(|name| open(&format!("{}/{name}{query}", path.trim_end_matches('/'))));
    tries.find(|found| !found.as_ref().is_err_and(is_missing)).transpose()
}
