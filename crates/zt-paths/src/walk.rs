//! The files under a folder.

use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zt_core::{Error, Result};

/// Whether the last part of a path, or of the name of a tar's or a zip's member, starts with a dot.
/// macOS puts such a `._1.jpg` beside each file that it packs, which by its name would be damaged.
pub fn is_hidden(path: impl AsRef<Path>) -> bool {
    path.as_ref().file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files under `root`, sorted by path. Hidden files are left out, and links are followed unless
/// they loop. A folder that `is_whole` is given in place of its files.
///
/// An error has the path that it concerns, and the walk goes on after it.
pub fn walk(
    root: &Path,
    is_whole: fn(&Path) -> bool,
) -> impl Iterator<Item = Result<PathBuf>> + Send + use<> {
    let items = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let mut items = items.filter_entry(|item| item.depth() == 0 || !is_hidden(item.file_name()));
    let root = root.to_owned();
    std::iter::from_fn(move || {
        loop {
            match items.next()? {
                Ok(item) if item.file_type().is_file() => return Some(Ok(item.into_path())),
                Ok(item) if is_whole(item.path()) => {
                    items.skip_current_dir();
                    return Some(Ok(item.into_path()));
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(&root).to_owned();
                    let is_loop = error.depth() > 0 && is_link_loop(&path);
                    // A link to an enclosing folder has no cause, and its files have other names.
                    if let Some(cause) = error.into_io_error().filter(|_| !is_loop) {
                        return Some(Err(Error::from(cause).with_path(path)));
                    }
                }
            }
        }
    })
}

/// Whether following the link at `path` never ends, unlike a link whose target is missing.
fn is_link_loop(path: &Path) -> bool {
    path.is_symlink()
        && path.metadata().is_err_and(|error| !matches!(error.kind(), NotFound | PermissionDenied))
}
