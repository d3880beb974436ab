//! Opening files, and listing them.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock};

use zt::{Archive, Bytes, Error};

use crate::arguments::{self, c_string, handle, items, pairs, text};
use crate::entry::{EntryHandle, copy};
use crate::options::Opening;
use crate::status::{free, give, give_handle, report};

/// The header's `zt_archive`.
pub(crate) struct ArchiveHandle {
    archive: Arc<Archive>,
    listing: OnceLock<Listing>,
}

/// What an [`ArchiveInfo`] points to.
struct Listing {
    format: CString,
    attributes: CString,
    _names: Vec<CString>,
    pointers: Vec<Name>,
}

#[repr(transparent)]
struct Name(*const c_char);

// SAFETY: it points to a string that its listing owns and never changes.
unsafe impl Send for Name {}
// SAFETY: as above.
unsafe impl Sync for Name {}

#[repr(C)]
struct ArchiveInfo {
    format: *const c_char,
    count: usize,
    names: *const Name,
    attributes: *const c_char,
}

impl ArchiveHandle {
    fn new(archive: Archive) -> Self {
        Self { archive: Arc::new(archive), listing: OnceLock::new() }
    }

    fn info(&self) -> ArchiveInfo {
        let listing = self.listing.get_or_init(|| {
            let names: Vec<_> =
                self.archive.entries().iter().map(|entry| c_string(entry.name())).collect();
            Listing {
                format: c_string(self.archive.format().unwrap_or_default()),
                attributes: c_string(&self.archive.attributes().to_string()),
                pointers: names.iter().map(|name| Name(name.as_ptr())).collect(),
                _names: names,
            }
        });
        ArchiveInfo {
            format: listing.format.as_ptr(),
            count: listing.pointers.len(),
            names: if listing.pointers.is_empty() {
                ptr::null()
            } else {
                listing.pointers.as_ptr()
            },
            attributes: listing.attributes.as_ptr(),
        }
    }
}

type Release = unsafe extern "C" fn(*mut c_void);

/// The caller's memory, which goes back when nothing uses it any more.
struct Loan {
    bytes: &'static [u8],
    release: Release,
    owner: *mut c_void,
}

// SAFETY: the header says that any thread may call `release`, and nothing else touches `owner`.
unsafe impl Send for Loan {}
// SAFETY: the bytes are only read.
unsafe impl Sync for Loan {}

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.bytes = &[];
        // SAFETY: the caller gave the function for this owner, and it is called only here.
        unsafe { (self.release)(self.owner) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_open(
    path: *const c_char,
    options: *const *const c_char,
    archive: *mut *mut ArchiveHandle,
) -> c_int {
    // SAFETY: the header's contract, which for `map` includes that the file does not change.
    unsafe {
        give_handle(archive, || {
            let (path, Opening { options, is_mapped }) =
                (arguments::path(path)?, Opening::parse(&pairs(options)?)?);
            let archive = match path.to_str() {
                _ if is_mapped => options.map(path),
                // Only text is taken for a URL.
                Some(text) => options.open(text),
                None => options.open(path),
            };
            archive.map(ArchiveHandle::new)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_open_bytes(
    data: *const c_void,
    size: usize,
    release: Option<Release>,
    owner: *mut c_void,
    options: *const *const c_char,
    archive: *mut *mut ArchiveHandle,
) -> c_int {
    // Made first, so that every failure releases it.
    let loan = release.map(|release| Loan { bytes: &[], release, owner });
    // SAFETY: the header's contract. Lent bytes stay until the loan is dropped.
    unsafe {
        give_handle(archive, || {
            let data = items(data.cast::<u8>(), size, "the data")?;
            let Opening { options, is_mapped } = Opening::parse(&pairs(options)?)?;
            if is_mapped {
                return Err(Error::invalid("the option map applies only to a path"));
            }
            let bytes = match loan {
                Some(mut loan) => {
                    loan.bytes = data;
                    Bytes::from_owner(loan)
                }
                None => copy(data)?,
            };
            options.open(bytes).map(ArchiveHandle::new)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_archive_describe(
    archive: *const ArchiveHandle,
    info: *mut ArchiveInfo,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe { give(info, || Ok((handle(archive, "the archive")?.info(), Vec::new()))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_archive_entry(
    archive: *const ArchiveHandle,
    name: *const c_char,
    entry: *mut *mut EntryHandle,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe {
        give_handle(entry, || {
            let archive = &handle(archive, "the archive")?.archive;
            let found = if name.is_null() {
                archive.primary()
            } else {
                archive.entry(text(name, "the name")?)
            };
            Ok(EntryHandle::new(found?.clone(), Some(archive.clone())))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_archive_verify(archive: *const ArchiveHandle) -> c_int {
    // SAFETY: the header's contract.
    report(|| unsafe { handle(archive, "the archive") }?.archive.verify().map(|_| Vec::new()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zt_archive_free(archive: *mut ArchiveHandle) {
    // SAFETY: the header's contract.
    unsafe { free(archive) }
}
