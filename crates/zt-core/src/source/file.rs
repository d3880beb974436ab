//! Positioned reads from a file on disk.

use std::fs::{File, Metadata};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::{Error, Result};

/// A file that holds a descriptor only while it is read.
pub(super) struct Closed {
    path: PathBuf,
    stamp: Stamp,
}

/// The size, the time of the last change, and the inode where there are such.
type Stamp = (u64, Option<SystemTime>, u64);

impl Closed {
    /// `path` is absolute, as the working directory may change.
    pub(super) fn new(path: PathBuf, file: &File) -> io::Result<Self> {
        Ok(Self { path, stamp: stamp(&file.metadata()?) })
    }

    pub(super) fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = |buffer| {
            let file = File::open(&self.path)?;
            // The offsets that were parsed from the old file would pick wrong values from a new one.
            if stamp(&file.metadata()?) != self.stamp {
                return Err(io::Error::other("the file has changed since it was opened"));
            }
            read_file(&file, offset, buffer)
        };
        read(buffer).map_err(|error| Error::from(error).with_path(&self.path))
    }
}

fn stamp(metadata: &Metadata) -> Stamp {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    (metadata.len(), metadata.modified().ok(), inode)
}

#[cfg(unix)]
pub(super) fn read_file(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
pub(super) fn read_file(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match std::os::windows::fs::FileExt::seek_read(
            file,
            &mut buffer[filled..],
            offset + filled as u64,
        )? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            len => filled += len,
        }
    }
    Ok(())
}
