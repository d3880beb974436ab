//! Describing, selecting, reading and saving entries.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock};

use zt::codec::Buffer;
use zt::{Archive, Bytes, Entry, Error, Result, Tensor, Warning};

use crate::arguments::{self, c_string, handle, items, pairs, text};
use crate::dlpack::{self, ManagedTensor};
use crate::options;
use crate::status::{free, give, give_handle, report};

/// The header's `zt_entry`.
pub(crate) struct EntryHandle {
    entry: Entry,
    /// Its file, which is told of any damage that a read goes on past.
    archive: Option<Arc<Archive>>,
    description: OnceLock<Description>,
}

/// What an [`EntryInfo`] points to.
struct Description {
    name: CString,
    dtype: CString,
    shape: Vec<usize>,
    bytes: usize,
    attributes: CString,
}

#[repr(C)]
struct EntryInfo {
    name: *const c_char,
    dtype: *const c_char,
    rank: usize,
    shape: *const usize,
    bytes: usize,
    attributes: *const c_char,
}

impl EntryHandle {
    pub(crate) fn new(entry: Entry, archive: Option<Arc<Archive>>) -> Self {
        Self { entry, archive, description: OnceLock::new() }
    }

    fn warnings(&self) -> Vec<Warning> {
        self.archive.as_ref().map(|archive| archive.warnings()).unwrap_or_default()
    }

    fn description(&self) -> Result<&Description> {
        if let Some(description) = self.description.get() {
            return Ok(description);
        }
        let (dtype, shape) = (self.entry.dtype()?, self.entry.exact_shape()?);
        let bytes = dtype.byte_len(&shape)?;
        Ok(self.description.get_or_init(|| Description {
            name: c_string(self.entry.name()),
            dtype: c_string(&dtype.to_string()),
            shape,
            bytes,
            attributes: c_string(&self.entry.attributes().to_string()),
        }))
    }

    fn info(&self) -> Result<EntryInfo> {
        let Description { name, dtype, shape, bytes, attributes } = self.description()?;
        Ok(EntryInfo {
            name: name.as_ptr(),
            dtype: dtype.as_ptr(),
            rank: shape.len(),
            shape: if shape.is_empty() { ptr::null() } else { shape.as_ptr() },
            bytes: *bytes,
            attributes: attributes.as_ptr(),
        })
    }
}

/// Unlike a `Vec`, it fails rather than aborts if there is no memory.
pub(crate) fn copy(bytes: &[u8]) -> Result<Bytes> {
    let mut buffer = Buffer::zeroed(bytes.len())?;
    buffer.copy_from_slice(bytes);
    Ok(buffer.into())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_new(
    name: *const c_char,
    dtype: *const c_char,
    rank: usize,
    shape: *const usize,
    data: *const c_void,
    size: usize,
    entry: *mut *mut EntryHandle,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe {
        give_handle(entry, || {
            let (name, dtype) =
                (text(name, "the name")?, options::dtype(text(dtype, "the dtype")?)?);
            let (shape, data) =
                (items(shape, rank, "the shape")?, items(data.cast(), size, "the data")?);
            let tensor = Tensor::from_bytes(dtype, shape, copy(data)?)?;
            Ok(EntryHandle::new(Entry::from_tensor(name, tensor), None))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_describe(entry: *const EntryHandle, info: *mut EntryInfo) -> c_int {
    // SAFETY: the header's contract.
    unsafe { give(info, || Ok((handle(entry, "the entry")?.info()?, Vec::new()))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_select(
    entry: *const EntryHandle,
    selection: *const c_char,
    part: *mut *mut EntryHandle,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe {
        give_handle(part, || {
            let whole = handle(entry, "the entry")?;
            let part = whole.entry.select(text(selection, "the selection")?)?;
            Ok(EntryHandle::new(part, whole.archive.clone()))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_read(
    entry: *const EntryHandle,
    buffer: *mut c_void,
    size: usize,
) -> c_int {
    report(|| {
        // SAFETY: the header's contract.
        let entry = unsafe { handle(entry, "the entry") }?;
        let bytes = entry.description()?.bytes;
        if size != bytes {
            return Err(Error::invalid(format!(
                "the array takes {bytes} bytes, and the buffer has {size}"
            )));
        }
        let buffer = match size {
            0 => &mut [],
            _ if buffer.is_null() => return Err(Error::invalid("the buffer is NULL")),
            // SAFETY: the caller lends so many bytes for this call.
            _ => unsafe { std::slice::from_raw_parts_mut(buffer.cast(), size) },
        };
        entry.entry.read_into_bytes(buffer)?;
        Ok(entry.warnings())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_dlpack(
    entry: *const EntryHandle,
    tensor: *mut *mut ManagedTensor,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe {
        give(tensor, || {
            let entry = handle(entry, "the entry")?;
            Ok((dlpack::read(&entry.entry)?, entry.warnings()))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_entry_free(entry: *mut EntryHandle) {
    // SAFETY: the header's contract.
    unsafe { free(entry) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_save(
    path: *const c_char,
    entries: *const *const EntryHandle,
    count: usize,
    options: *const *const c_char,
) -> c_int {
    report(|| {
        // SAFETY: the header's contract.
        let (path, options, entries) = unsafe {
            let entries = items(entries, count, "the list of entries")?.iter();
            let entries =
                entries.map(|&entry| handle(entry, "an entry")).collect::<Result<Vec<_>>>()?;
            (arguments::path(path)?, pairs(options)?, entries)
        };
        let mut archive = Archive::new();
        entries.iter().try_for_each(|handle| archive.push(handle.entry.clone()))?;
        options::saving(&options)?.save(path, archive)?;
        // Entries of one file share its warnings.
        let mut warnings: Vec<_> = entries.iter().flat_map(|handle| handle.warnings()).collect();
        warnings.sort_by_cached_key(Warning::to_string);
        warnings.dedup_by_key(|warning| warning.to_string());
        Ok(warnings)
    })
}
