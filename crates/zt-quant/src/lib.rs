//! Decodes ggml's quantized blocks, and numbers narrower than a byte, to `float32`.
//!
//! The arithmetic keeps the order of ggml's reference code, so the values equal those of the `gguf`
//! package bit for bit. This crate serves zt's formats, and may change in any release.

#![forbid(unsafe_code)]

mod codebook;
mod fields;
mod grids;
mod k_quants;
mod linear;
mod packed;

use zt_core::{DType, Entry, Kind};

type Decode = fn(&[u8], &mut [f32]);

/// Each type's name, its elements and bytes in a block, and the function for one block.
macro_rules! types {
    ($($name:literal $len:literal $size:literal $decode:path;)*) => {
        static TYPES: &[(DType, Decode)] = &[$((
            DType::block($name, $len, $size),
            |blocks, values| {
                let blocks = blocks.as_chunks::<$size>().0;
                for (block, values) in blocks.iter().zip(values.as_chunks_mut::<$len>().0) {
                    $decode(block, values);
                }
            },
        )),*];
    };
}

types! {
    "q1_0" 128 18 linear::q1_0;
    "q2_0" 64 18 linear::q2_0;
    "q4_0" 32 18 linear::q4_0;
    "q4_1" 32 20 linear::q4_1;
    "q5_0" 32 22 linear::q5_0;
    "q5_1" 32 24 linear::q5_1;
    "q8_0" 32 34 linear::q8_0;
    "q8_1" 32 36 linear::q8_1;
    "q8_1" 32 40 linear::wide_q8_1;
    "q8_k" 256 292 linear::q8_k;
    "tq1_0" 256 54 linear::tq1_0;
    "tq2_0" 256 66 linear::tq2_0;
    "q2_k" 256 84 k_quants::q2_k;
    "q3_k" 256 110 k_quants::q3_k;
    "q4_k" 256 144 k_quants::q4_k;
    "q5_k" 256 176 k_quants::q5_k;
    "q6_k" 256 210 k_quants::q6_k;
    "iq1_s" 256 50 codebook::iq1_s;
    "iq1_m" 256 56 codebook::iq1_m;
    "iq2_xxs" 256 66 codebook::iq2_xxs;
    "iq2_xs" 256 74 codebook::iq2_xs;
    "iq2_s" 256 82 codebook::iq2_s;
    "iq3_xxs" 256 98 codebook::iq3_xxs;
    "iq3_s" 256 110 codebook::iq3_s;
    "iq4_nl" 32 18 codebook::iq4_nl;
    "iq4_xs" 256 136 codebook::iq4_xs;
    "mxfp4" 32 17 codebook::mxfp4;
    "nvfp4" 64 36 codebook::nvfp4;
    "int2" 4 1 packed::int2;
    "uint2" 4 1 packed::uint2;
    "int4" 2 1 packed::int4;
    "uint4" 2 1 packed::uint4;
    "float4_e2m1fn" 2 1 packed::float4_e2m1;
    "float6_e2m3fn" 4 3 packed::float6_e2m3;
    "float6_e3m2fn" 4 3 packed::float6_e3m2;
}

/// Lets `entry` be [cast](Entry::cast), if its elements are little-endian blocks of a type that is
/// known here. This asks for the entry's type, and so reads a deferred header.
pub fn with_decoder(entry: Entry) -> Entry {
    let blocks = entry.dtype().ok().filter(|dtype| dtype.kind() == Kind::Block);
    match blocks.and_then(|dtype| TYPES.iter().find(|(known, _)| known == dtype)) {
        Some((_, decode)) => entry.with_block_decoder(*decode),
        None => entry,
    }
}
