//! C's pointers as Rust's references. `what` names the argument in messages.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use zt::{Error, Result};

fn null(what: &str) -> Error {
    Error::invalid(format!("{what} is NULL"))
}

/// A zero byte, which a file may have in a name, becomes `\0`.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// # Safety
/// `pointer` is null, or is a handle that lives for `'a`.
pub(crate) unsafe fn handle<'a, T>(pointer: *const T, what: &str) -> Result<&'a T> {
    // SAFETY: the caller makes the same promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(what))
}

/// # Safety
/// `pointer` is null, or leads to `len` items that stay unchanged for `'a`.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, len: usize, what: &str) -> Result<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(what)),
        _ if len > isize::MAX as usize / size_of::<T>() => {
            Err(Error::invalid(format!("{what} is larger than any memory")))
        }
        // SAFETY: the caller makes the same promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, len) }),
    }
}

/// # Safety
/// `pointer` is null, or leads to a C string that stays unchanged for `'a`.
unsafe fn bytes<'a>(pointer: *const c_char, what: &str) -> Result<&'a [u8]> {
    if pointer.is_null() {
        return Err(null(what));
    }
    // SAFETY: the caller makes the same promise.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

/// # Safety
/// As [`bytes`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    // SAFETY: the caller makes the same promise.
    str::from_utf8(unsafe { bytes(pointer, what) }?)
        .map_err(|_| Error::invalid(format!("{what} is not UTF-8")))
}

/// # Safety
/// As [`bytes`].
pub(crate) unsafe fn path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        // SAFETY: the caller makes the same promise.
        Ok(std::ffi::OsStr::from_bytes(unsafe { bytes(pointer, "the path") }?).as_ref())
    }
    #[cfg(not(unix))]
    {
        // SAFETY: the caller makes the same promise.
        unsafe { text(pointer, "the path") }.map(Path::new)
    }
}

/// # Safety
/// `list` is null, or leads to C strings up to a null one, which all stay unchanged for `'a`.
pub(crate) unsafe fn pairs<'a>(mut list: *const *const c_char) -> Result<Vec<(&'a str, &'a str)>> {
    let mut pairs = Vec::new();
    // SAFETY: each step goes past a string that is not null, so it stays within the list.
    unsafe {
        while !list.is_null() && !(*list).is_null() {
            let name = text(*list, "an option's name")?;
            pairs.push((name, text(*list.add(1), "the value of an option")?));
            list = list.add(2);
        }
    }
    Ok(pairs)
}
