//! The file that a save fills before it takes the target's name.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// It is removed when it is dropped.
pub(super) enum Draft {
    /// With no name yet, it also goes when the process is killed.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Hidden(NamedTempFile),
}

impl Draft {
    /// It has the permissions of any new file, rather than a temporary one's private ones.
    pub(super) fn beside(target: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(target)) {
            return Ok(Self::Unnamed(file));
        }
        hidden(target, |path| File::create_new(path)).map(Self::Hidden)
    }

    pub(super) fn file(&self) -> &File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => file,
            Self::Hidden(file) => file.as_file(),
        }
    }

    pub(super) fn publish(self, target: &Path) -> io::Result<()> {
        let path = match self {
            // A link cannot replace a file, so it is renamed like any other.
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => {
                hidden(target, |path| unnamed::link(&file, path))?.into_temp_path()
            }
            Self::Hidden(file) => file.into_temp_path(),
        };
        path.persist(target).map_err(|failure| failure.error)
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

fn hidden<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".zt-").suffix(".tmp").make_in(folder_of(target), make)
}

/// `O_TMPFILE`, as open(2) describes it.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io::{self, Seek};
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` on a file system that has no such files, as NFS.
    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok().map(File::from)
    }

    pub(super) fn link(mut file: &File, path: &Path) -> io::Result<()> {
        let own = format!("/proc/self/fd/{}", file.as_raw_fd());
        if rustix::fs::linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
        // A sandbox may have no /proc, or forbid links.
        let (mut copy, metadata) = (File::create_new(path)?, file.metadata()?);
        let mut fill = || {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&copy, Some(metadata.uid()), Some(metadata.gid()));
            copy.set_permissions(metadata.permissions())?;
            file.rewind()?;
            io::copy(&mut file, &mut copy).map(drop)
        };
        fill().inspect_err(|_| drop(std::fs::remove_file(path)))
    }
}
