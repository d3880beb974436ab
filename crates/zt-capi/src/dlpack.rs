//! Tensors in the layout of DLPack 1.1's `dlpack.h`.

use std::ffi::c_void;
use std::ptr;

use zt::{Bytes, DType, Entry, Error, Kind, Result};

use crate::status::free;

const VERSION: [u32; 2] = [1, 1];
const CPU: [i32; 2] = [1, 0];
const READ_ONLY: u64 = 1;

/// `DLDataType`.
#[repr(C)]
struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

/// `DLTensor`.
#[repr(C)]
struct PlainTensor {
    data: *mut c_void,
    device: [i32; 2],
    ndim: i32,
    dtype: DataType,
    shape: *mut i64,
    strides: *mut i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`, followed by what it points to.
#[repr(C)]
pub(crate) struct ManagedTensor {
    version: [u32; 2],
    manager_ctx: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Self),
    flags: u64,
    tensor: PlainTensor,
    bytes: Bytes,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

/// The codes are those of `DLDataTypeCode`.
fn data_type(dtype: &DType) -> Result<DataType> {
    let name = dtype.to_string();
    let code = match (dtype.kind(), &*name) {
        (Kind::Int, _) => 0,
        (Kind::Uint, _) => 1,
        (_, "float16" | "float32" | "float64") => 2,
        (_, "bfloat16") => 4,
        (_, "complex32" | "complex64" | "complex128") => 5,
        (Kind::Bool, _) => 6,
        (_, "float8_e4m3fn") => 10,
        (_, "float8_e4m3fnuz") => 11,
        (_, "float8_e5m2") => 12,
        (_, "float8_e5m2fnuz") => 13,
        (_, "float8_e8m0fnu") => 14,
        _ => {
            let way_out = "open the file with the option dtype, or use zt_entry_read";
            return Err(Error::unsupported(format!("DLPack has no type for {name}; {way_out}")));
        }
    };
    Ok(DataType { code, bits: 8 * dtype.size() as u8, lanes: 1 })
}

/// Reads `entry` into a tensor that its deleter frees.
pub(crate) fn read(entry: &Entry) -> Result<*mut ManagedTensor> {
    let dtype = data_type(entry.dtype()?)?;
    let tensor = entry.read()?;
    let shape = tensor.shape().iter().map(|&len| i64::try_from(len));
    let mut shape = shape
        .collect::<Result<Vec<_>, _>>()
        .map_err(|_| Error::unsupported("an axis is too long for DLPack"))?;
    let mut strides = vec![1_i64; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1));
    }
    let mut bytes = tensor.into_bytes();
    let (data, flags) = match bytes.get_mut() {
        Some(own) => (own.as_mut_ptr(), 0),
        None => (bytes.as_ptr().cast_mut(), READ_ONLY),
    };
    let tensor = PlainTensor {
        data: if shape.contains(&0) { ptr::null_mut() } else { data.cast() },
        device: CPU,
        ndim: shape.len() as i32,
        dtype,
        shape: shape.as_mut_ptr(),
        strides: strides.as_mut_ptr(),
        byte_offset: 0,
    };
    let manager_ctx = ptr::null_mut();
    let managed = ManagedTensor {
        version: VERSION,
        manager_ctx,
        deleter,
        flags,
        tensor,
        bytes,
        shape,
        strides,
    };
    Ok(Box::into_raw(Box::new(managed)))
}

unsafe extern "C" fn deleter(tensor: *mut ManagedTensor) {
    // SAFETY: DLPack's consumer calls this once, with the box that `read` made.
    unsafe { free(tensor) }
}
