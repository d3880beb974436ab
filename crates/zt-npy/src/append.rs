//! Adding rows to an existing file.

use std::fs::{File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use zt_core::codec::{Layout, save_with};
use zt_core::{Archive, ByteOrder, Context, Entry, Error, Result, Source};

use crate::header::{Header, MAGIC};
use crate::write::{RowWriter, count_rows, dictionary, frame};

/// Adds the rows of a tensor or an entry to the `.npy` file at `path`.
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
    let mut file = open_locked(path)?;
    let source = Source::from_file(file.try_clone()?)?;
    let header = Header::read(source.reader(), &Context::new())?;
    let earlier = header.entry("data", Layout::new(source.clone()))?;
    let end = header.end()?;
    // Anything else after the array is what an interrupted append left.
    if source.array(end).is_ok_and(|next| next == *MAGIC) {
        return Err(Error::unsupported(
            "a second array follows the first, and appending would overwrite it",
        ));
    }
    let count = count_rows(rows, &header.dtype, &header.shape)?;
    let shape = [&[header.shape[0].saturating_add(count)], &header.shape[1..]].concat();

    let is_plain =
        !header.fortran_order && header.orders.iter().all(|order| *order == ByteOrder::Little);
    match frame(&dictionary(&header.dtype, &shape)?, header.len as usize).filter(|_| is_plain) {
        Some(grown) => {
            write_rows(&mut file, end, rows).inspect_err(|_| drop(file.set_len(end)))?;
            file.rewind()?;
            Ok(file.write_all(&grown)?)
        }
        None => save_with(path, |sink| {
            let mut writer = RowWriter::new(sink, header.dtype, &shape[1..])?;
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

/// Whoever held the lock before may have replaced the file, leaving ours without a name.
fn open_locked(path: &Path) -> Result<File> {
    loop {
        let file = OpenOptions::new().read(true).write(true).open(path)?;
        file.lock()?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if file.metadata()?.ino() != path.metadata()?.ino() {
                continue;
            }
        }
        return Ok(file);
    }
}
