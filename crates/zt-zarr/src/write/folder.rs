//! Puts a store in a folder so that a failure loses nothing.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use zt_core::codec::inherit_access;
use zt_core::{Archive, Context, Error, Result};
use zt_paths::zarr::root_in;

use super::tree::store;

/// Writes the store beside `path`, and then swaps it in. A link at `path` is followed.
pub(crate) fn folder(
    archive: &Archive,
    chunks: Option<&[usize]>,
    path: &Path,
    context: &Context,
) -> Result<()> {
    let path = match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)?,
        path => path?,
    };
    check_replaceable(&path)?;
    let parent = path.parent().unwrap_or(&path);
    let work = tempfile::Builder::new().prefix(".zt-").suffix(".tmp").tempdir_in(parent)?;
    let (new, old) = (work.path().join("new"), work.path().join("old"));
    let put = |key: &str, bytes: &[u8]| {
        let path = new.join(key);
        // A key that is there already is another's, on a disk that ignores case.
        let mut file = fs::File::create_new(&path).or_else(|_| {
            fs::create_dir_all(path.parent().unwrap_or(&new))?;
            fs::File::create_new(&path)
        })?;
        Ok(file.write_all(bytes)?)
    };
    store(archive, chunks, &put, false, context)?;

    // No portable call swaps two folders, so the old one is moved aside first.
    let is_replaced = check_replaceable(&path)?;
    if is_replaced {
        inherit_access(&path, &new)?;
        fs::rename(&path, &old)?;
    }
    let renamed = fs::rename(&new, &path);
    if renamed.is_err() && is_replaced && fs::rename(&old, &path).is_err() {
        let kept = work.keep().join("old");
        let message = format!("it could not be replaced, and is now at {}", kept.display());
        return Err(std::io::Error::other(message).into());
    }
    Ok(renamed?)
}

/// Whether there is something at `path`, which may only be a store or an empty folder.
fn check_replaceable(path: &Path) -> Result<bool> {
    if !path.exists() {
        return Ok(false);
    }
    let is_store = root_in(path).is_some();
    if is_store || fs::read_dir(path).is_ok_and(|mut items| items.next().is_none()) {
        return Ok(true);
    }
    Err(Error::invalid(
        "it is not the folder of a Zarr store, and so is not replaced; remove it first",
    ))
}
