//! Writing files so that a failure loses nothing.

use std::fmt;
use std::fs;
use std::io::{self, BufWriter, Cursor, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::error::contain_panic;
use crate::{Error, Result};

/// As the kernel's own limit.
const MAX_LINKS: usize = 40;

trait WriteSeek: Write + Seek + Send {}

impl<T: Write + Seek + Send> WriteSeek for T {}

/// Where an encoder writes: buffered, seekable, and empty at first.
pub struct Sink<'a>(&'a mut dyn WriteSeek);

impl<'a> Sink<'a> {
    pub(crate) fn new(writer: &'a mut (impl Write + Seek + Send)) -> Self {
        Self(writer)
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Seek for Sink<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.0.seek(target)
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink").finish_non_exhaustive()
    }
}

/// Has `write` fill a file beside `path`, then renames it to `path`.
///
/// A link at `path` is followed, and a file that is replaced keeps its permissions. A pipe or
/// device is written to once everything is encoded.
///
/// # Errors
/// If `write` or the file system fails; `path` is then as it was, and no other file is left.
pub fn save_with<T>(path: &Path, write: impl FnOnce(&mut Sink<'_>) -> Result<T>) -> Result<T> {
    let save = || match fs::metadata(path) {
        Ok(old) if old.is_dir() => Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        Ok(old) if !old.is_file() => {
            let mut bytes = Cursor::new(Vec::new());
            let result = write(&mut Sink::new(&mut bytes))?;
            fs::write(path, bytes.into_inner())?;
            Ok(result)
        }
        old => replace(&follow_links(path)?, old.ok().map(|old| old.permissions()), write),
    };
    contain_panic(save).map_err(|error| error.with_path(path))
}

fn replace<T>(
    path: &Path,
    permissions: Option<fs::Permissions>,
    write: impl FnOnce(&mut Sink<'_>) -> Result<T>,
) -> Result<T> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // Opened by hand, the file gets the permissions of any new file rather than private ones.
    let create = |path: &Path| fs::OpenOptions::new().write(true).create_new(true).open(path);
    let temporary =
        tempfile::Builder::new().prefix(".zt-").suffix(".tmp").make_in(folder, create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    let mut writer = BufWriter::with_capacity(128 << 10, temporary.as_file());
    let result = write(&mut Sink::new(&mut writer))?;
    writer.flush()?;
    drop(writer);
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(result)
}

fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(target);
    }
    Err(Error::from(io::Error::other("too many levels of symbolic links")))
}
