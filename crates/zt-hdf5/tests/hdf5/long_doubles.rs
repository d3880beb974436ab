//! What a long double means depends on the machine, so these are in no fixture.

use zt_hdf5::zt_core::{DType, ErrorKind, Result};

use crate::{find, fixture, open};

const IS_X86: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// The datatype messages of HDF5's `H5T_NATIVE_LDOUBLE` on x86-64 and on aarch64 Linux.
const X87: &[u8] = b"\x11\x00\x4f\0\x10\0\0\0\0\0\x50\0\x40\x0f\0\x40\xff\x3f\0\0";
const IEEE: &[u8] = b"\x11\x20\x7f\0\x10\0\0\0\0\0\x80\0\x70\x0f\0\x70\xff\x3f\0\0";

/// 0, 1, -1.5 and 1 + 2^-63, in each.
const X87_VALUES: [u128; 4] = [0, 0x3fff_8000 << 48, 0xbfff_c000 << 48, 0x3fff_8000 << 48 | 1];
const IEEE_VALUES: [u128; 4] = [0, 0x3fff << 112, 0xbfff_8000 << 96, 0x3fff << 112 | 1 << 49];

/// Reads `values` from in place of four complex numbers, which are as large.
fn read(datatype: &[u8], values: [u128; 4]) -> Result<Vec<u8>> {
    let mut bytes = fixture("types_earliest");
    let numbers = [0.0, 0.0, 1.0, 0.0, -2.0, 0.0, 100.0, 0.0].map(f64::to_le_bytes).concat();
    let (message, data) =
        (find(&bytes, b"\x16\x02\0\0\x10\0\0\0r\0")[0], find(&bytes, &numbers)[0]);
    bytes[message..][..datatype.len()].copy_from_slice(datatype);
    bytes[data..][..numbers.len()].copy_from_slice(&values.map(u128::to_le_bytes).concat());
    let tensor = open(bytes)?.entry("complex128")?.read()?;
    assert_eq!(*tensor.dtype(), DType::F128);
    Ok(tensor.bytes().to_vec())
}

#[test]
fn x87_long_doubles_become_those_of_the_machine() {
    let native = if IS_X86 { X87_VALUES } else { IEEE_VALUES };
    assert_eq!(read(X87, X87_VALUES).unwrap(), native.map(u128::to_ne_bytes).concat());
}

#[test]
fn ieee_long_doubles_are_never_passed_off_as_x87() {
    let outcome = read(IEEE, IEEE_VALUES);
    if IS_X86 {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unsupported);
    } else {
        assert_eq!(outcome.unwrap(), IEEE_VALUES.map(u128::to_ne_bytes).concat());
    }
}
