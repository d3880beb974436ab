//! The callbacks through which libavformat reads a [`Source`].

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice, thread};

use zt_core::{Context, Error, Result, Source};

use crate::ffi;

pub(crate) struct Input {
    source: Source,
    pub(crate) context: Context,
    /// The error or panic of a callback, kept until C has returned.
    failure: Cell<Option<thread::Result<Error>>>,
}

impl Input {
    pub(crate) fn new(source: &Source, context: &Context) -> Self {
        Self { source: source.clone(), context: context.clone(), failure: Cell::new(None) }
    }

    /// The callbacks, which hold the address of `self`.
    pub(crate) fn callbacks(&self) -> ffi::Input {
        let opaque = ptr::from_ref(self).cast();
        ffi::Input { opaque, read_at, should_stop, size: self.source.size() }
    }

    /// Passes on what went wrong in a callback. libavformat may have taken it for the file's end.
    pub(crate) fn check(&self) -> Result<()> {
        match self.failure.take() {
            None => Ok(()),
            Some(Ok(error)) => Err(error),
            Some(Err(payload)) => panic::resume_unwind(payload),
        }
    }

    /// Does `work` unless the call has failed or is interrupted, and gives 1 on any failure.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) -> c_int {
        let work = AssertUnwindSafe(|| self.context.check_interrupt().and_then(|()| work()).err());
        let failure = self.failure.take().or_else(|| panic::catch_unwind(work).transpose());
        let has_failed = failure.is_some();
        self.failure.set(failure);
        has_failed.into()
    }
}

unsafe extern "C" fn read_at(opaque: *const c_void, offset: u64, data: *mut u8, len: u32) -> c_int {
    // SAFETY: `opaque` is the input, which outlives its demuxer. The shim lends `len` bytes, which
    // are zeroed before Rust sees them.
    let (input, buffer) = unsafe {
        data.write_bytes(0, len as usize);
        (&*opaque.cast::<Input>(), slice::from_raw_parts_mut(data, len as usize))
    };
    input.attempt(|| input.source.read_at(offset, buffer))
}

unsafe extern "C" fn should_stop(opaque: *const c_void) -> c_int {
    // SAFETY: `opaque` is the input, which outlives its demuxer.
    unsafe { &*opaque.cast::<Input>() }.attempt(|| Ok(()))
}
