//! How a call's outcome reaches C.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use zt::{Error, ErrorKind, Result, Warning};

use crate::arguments::c_string;

const INTERNAL: c_int = 9;

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static WARNINGS: RefCell<CString> = RefCell::default();
}

/// The constants of the header.
fn code(error: &Error) -> c_int {
    match error.kind() {
        _ if error.is_panic() => INTERNAL,
        ErrorKind::Io => 1,
        ErrorKind::UnknownFormat => 2,
        ErrorKind::Damaged => 3,
        ErrorKind::Unsupported => 4,
        ErrorKind::LimitExceeded => 5,
        ErrorKind::NoSuchEntry => 6,
        ErrorKind::OutOfRange => 7,
        ErrorKind::InvalidArgument => 8,
        _ => INTERNAL,
    }
}

/// Runs the body of a function that reads, and keeps its error or its warnings for this thread.
pub(crate) fn report(work: impl FnOnce() -> Result<Vec<Warning>>) -> c_int {
    let (status, error, warnings) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(warnings)) => (0, String::new(), warnings),
        Ok(Err(error)) => (code(&error), error.to_string(), Vec::new()),
        Err(_) => (INTERNAL, "zt has failed unexpectedly; please report it".to_owned(), Vec::new()),
    };
    let warnings: Vec<_> = warnings.iter().map(Warning::to_string).collect();
    // A call from a thread's own destructors may find these gone.
    let _ = ERROR.try_with(|kept| kept.replace(c_string(&error)));
    let _ = WARNINGS.try_with(|kept| kept.replace(c_string(&warnings.join("\n"))));
    status
}

/// As [`report`], for a function that puts its result in `output`.
///
/// # Safety
/// `output` is null or can be written.
pub(crate) unsafe fn give<T>(
    output: *mut T,
    work: impl FnOnce() -> Result<(T, Vec<Warning>)>,
) -> c_int {
    report(|| {
        if output.is_null() {
            return Err(Error::invalid("the pointer for the result is NULL"));
        }
        // SAFETY: it can be written. What C holds there is only pointers and sizes, so that after
        // a failure it is null and zero.
        unsafe { ptr::write_bytes(output, 0, 1) };
        let (result, warnings) = work()?;
        // SAFETY: as above.
        unsafe { output.write(result) };
        Ok(warnings)
    })
}

/// As [`give`], for a handle that the caller later passes to [`free`].
///
/// # Safety
/// As [`give`].
pub(crate) unsafe fn give_handle<T>(
    output: *mut *mut T,
    work: impl FnOnce() -> Result<T>,
) -> c_int {
    // SAFETY: the caller makes the same promise.
    unsafe { give(output, || Ok((Box::into_raw(Box::new(work()?)), Vec::new()))) }
}

/// # Safety
/// `handle` is null, or came from a box and is not used again.
pub(crate) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the caller hands the box back.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(unsafe { Box::from_raw(handle) })));
    }
}

#[unsafe(no_mangle)]
extern "C" fn zt_last_error() -> *const c_char {
    ERROR.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn zt_last_warnings() -> *const c_char {
    WARNINGS.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
