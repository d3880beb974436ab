//! The C interface: a shared and a static library over the facade.
//!
//! `include/zt.h` declares each function and states its contract, which is also what makes a call
//! safe. A null pointer where one is needed is an error, and no panic reaches the caller.
#![allow(unsafe_code, reason = "every function takes C's pointers")]

mod archive;
mod arguments;
mod dlpack;
mod entry;
mod options;
mod status;

use std::ffi::c_char;

#[unsafe(no_mangle)]
extern "C" fn zt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
