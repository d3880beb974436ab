//! Adding rows to a file.

use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use zt_core::codec::{Layout, save_with};
use zt_core::{Archive, ByteOrder, Context, Entry, Error, Result, Source};

use crate::header::{Header, MAGIC};
use crate::write::{RowWriter, count_rows, dictionary, frame};

/// Adds the rows of a tensor or an entry to the `.npy` file at `path`, which is created if
/// need be. Threads and processes may append at once; each takes the file's lock in turn.
///
/// The rows reach the disk before the header counts them, so after an interruption the file
/// still holds the earlier rows. A file that is big-endian, in Fortran order or without room in
/// its header is rewritten once, atomically, in the form that can grow in place.
///
/// # Errors
/// If the rows have another type or shape than the file's, or reading or writing fails.
pub fn append(path: impl AsRef<Path>, rows: impl Into<Archive>) -> Result<()> {
    let path = path.as_ref();
    append_entry(path, rows.into().primary()?).map_err(|error| error.with_path(path))
}

fn append_entry(path: &Path, rows: &Entry) -> Result<()> {
    let existed = path.exists();
    let Locked(file) = &mut Locked::open(path)?;
    if file.metadata()?.len() > 0 {
        return grow(file, path, rows);
    }
    // Of those who race to create the file, the first to hold the lock finds it empty.
    start(file, path, rows).inspect_err(|_| {
        _ = if existed { file.set_len(0) } else { fs::remove_file(path) };
    })
}

fn start(file: &mut File, path: &Path, rows: &Entry) -> Result<()> {
    let mut shape = rows.exact_shape()?;
    let Some(len) = shape.first_mut() else {
        file.write_all(&Header::encode(rows.dtype()?, &[])?)?;
        return rows.write_to(file);
    };
    *len = 0;
    file.write_all(&Header::encode(rows.dtype()?, &shape)?)?;
    grow(file, path, rows)
}

fn grow(file: &mut File, path: &Path, rows: &Entry) -> Result<()> {
    let source = Source::from_file(file.try_clone()?)?;
    let header = Header::read(source.reader(), &Context::new())?;
    let earlier = header.entry("data", Layout::new(source.clone()))?;
    let (dtype, end) = (header.dtype()?, header.end()?);
    // Anything else after the array is what an interrupted append left.
    if source.array(end).is_ok_and(|next| next == *MAGIC) {
        return Err(Error::unsupported(
            "a second array follows the first, and appending would overwrite it",
        ));
    }
    let count = count_rows(rows, dtype, &header.shape)?;
    let shape = [&[header.shape[0].saturating_add(count)], &header.shape[1..]].concat();

    let is_plain =
        !header.fortran_order && header.orders.iter().all(|order| *order == ByteOrder::Little);
    match frame(&dictionary(dtype, &shape)?, header.len as usize).filter(|_| is_plain) {
        Some(grown) => {
            write_rows(file, end, rows).inspect_err(|_| drop(file.set_len(end)))?;
            file.rewind()?;
            Ok(file.write_all(&grown)?)
        }
        None => save_with(path, |sink| {
            let mut writer = RowWriter::new(sink, dtype.clone(), &shape[1..])?;
            writer.push(earlier)?;
            writer.push(rows)?;
            writer.finish().map(drop)
        }),
    }
}

fn write_rows(file: &mut File, offset: u64, rows: &Entry) -> Result<()> {
    file.set_len(offset)?;
    file.seek(SeekFrom::Start(offset))?;
    rows.write_to(&mut *file)?;
    Ok(file.sync_data()?)
}

/// A file that no other append has. The lock belongs to every copy of the descriptor, so closing
/// ours would leave it with a child that was forked meanwhile; unlocking takes it from all.
struct Locked(File);

impl Locked {
    /// Whoever held the lock before may have replaced or removed the file, leaving ours unnamed.
    fn open(path: &Path) -> Result<Self> {
        loop {
            let mut options = OpenOptions::new();
            let locked =
                Self(options.read(true).write(true).create(true).truncate(false).open(path)?);
            locked.0.lock()?;
            if is_named(&locked.0, path)? {
                return Ok(locked);
            }
        }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

#[cfg(unix)]
fn is_named(file: &File, path: &Path) -> Result<bool> {
    use std::os::unix::fs::MetadataExt;
    match path.metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
        named => Ok(named?.ino() == file.metadata()?.ino()),
    }
}

#[cfg(not(unix))]
fn is_named(_: &File, path: &Path) -> Result<bool> {
    Ok(path.try_exists()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A child that is forked has just such a copy of the descriptor.
    #[test]
    fn a_copy_of_the_descriptor_does_not_keep_the_lock() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let locked = Locked::open(file.path())?;
        let _copy = locked.0.try_clone()?;
        assert!(file.as_file().try_lock().is_err());
        drop(locked);
        assert!(file.as_file().try_lock().is_ok());
        Ok(())
    }
}
