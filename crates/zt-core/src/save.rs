//! Writing files so that a failure loses nothing.

mod draft;

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use self::draft::Draft;
use crate::error::contain_panic;
use crate::sink::{BUFFER_LEN, Sink, stream_with};
use crate::{Error, Result};

/// As the kernel's own limit.
const MAX_LINKS: usize = 40;

/// Has `write` fill a file beside `path`, then renames it to `path`.
///
/// A link at `path` is followed. A file that is replaced must be writable, and keeps its
/// permissions and, as far as this process may give it away, its owner. A pipe or device is written
/// to once everything is encoded.
///
/// # Errors
/// If `write` or the file system fails; `path` is then as it was, and no other file is left.
pub fn save_with<T>(path: &Path, write: impl FnOnce(&mut Sink<'_>) -> Result<T>) -> Result<T> {
    let save = || match fs::metadata(path) {
        Ok(old) if old.is_dir() => Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        Ok(old) if !old.is_file() => stream_with(File::create(path)?, true, write),
        old => replace(&follow_links(path)?, old.ok(), write),
    };
    contain_panic(save).map_err(|error| error.with_path(path))
}

/// For a format of several files, which swaps them in itself: gives `new` the permissions and the
/// owner of the `old` file or folder that it is to replace, as [`save_with`] does. It is for zt's
/// own crates, and may change in any release.
///
/// # Errors
/// If this process may not write to `old`.
pub fn inherit_access(old: &Path, new: &Path) -> Result<()> {
    let inherit = || {
        let metadata = fs::metadata(old)?;
        check_writable(old, &metadata)?;
        #[cfg(unix)]
        give_away(new, &metadata)?;
        fs::set_permissions(new, metadata.permissions())
    };
    inherit().map_err(|error| Error::from(error).with_path(old))
}

fn replace<T>(
    path: &Path,
    old: Option<Metadata>,
    write: impl FnOnce(&mut Sink<'_>) -> Result<T>,
) -> Result<T> {
    if let Some(old) = &old {
        check_writable(path, old)?;
    }
    let draft = Draft::beside(path)?;
    if let Some(old) = old {
        // The owner goes first, since a change of it clears the set-ID bits.
        #[cfg(unix)]
        set_owner(&old, |user, group| std::os::unix::fs::fchown(draft.file(), user, group));
        draft.file().set_permissions(old.permissions())?;
    }
    let mut writer = BufWriter::with_capacity(BUFFER_LEN, draft.file());
    let result = write(&mut Sink::new(&mut writer))?;
    writer.flush()?;
    drop(writer);
    draft.publish(path)?;
    Ok(result)
}

/// Renaming asks only the folder's leave. Trying is the one test that knows of root and of ACLs.
fn check_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let tried = if metadata.is_dir() {
        tempfile::tempfile_in(path)
    } else {
        File::options().write(true).open(path)
    };
    match tried {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
        _ => Ok(()),
    }
}

/// Only root may give a file to another user, but anyone to a group of their own.
#[cfg(unix)]
fn set_owner(old: &Metadata, change: impl Fn(Option<u32>, Option<u32>) -> io::Result<()>) {
    use std::os::unix::fs::MetadataExt;
    let _ = change(Some(old.uid()), Some(old.gid())).or_else(|_| change(None, Some(old.gid())));
}

/// Gives `new`, and all that is in it, the owner of `old`.
#[cfg(unix)]
fn give_away(new: &Path, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, lchown};
    let own = fs::symlink_metadata(new)?;
    if (own.uid(), own.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    // The contents go first: once a folder is another's, that user can change what is in it.
    if own.is_dir() {
        fs::read_dir(new)?.try_for_each(|item| give_away(&item?.path(), old))?;
    }
    set_owner(old, |user, group| lchown(new, user, group));
    Ok(())
}

fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(target);
    }
    Err(Error::from(io::Error::other("too many levels of symbolic links")))
}
