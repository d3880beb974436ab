//! Arrays to pass through the lossless encoders.

use zt_image::zt_core::{DType, ErrorKind, Format, Tensor};
use zt_image::{Color, Transform};

use crate::fixtures::{assert_same, decode, encode, fixture, open};

/// Widths on both sides of every padding boundary, and past the longest run of any format.
const WIDTHS: [usize; 8] = [1, 2, 3, 8, 9, 16, 33, 200];

/// Noise with stretches of one value. Bytes are below `levels`.
pub(crate) fn noise(dtype: &DType, shape: &[usize], levels: u32) -> Tensor {
    let byte = |position: u32| {
        let position = if position / 300 % 2 == 1 { position / 300 } else { position };
        ((position.wrapping_mul(0x9e37_79b1) >> 16) % levels) as u8
    };
    let bytes: Vec<u8> = (0..dtype.byte_len(shape).unwrap() as u32).map(byte).collect();
    Tensor::from_bytes(dtype.clone(), shape, bytes).unwrap()
}

/// Checks that `(H, W, channels)` comes back, without its last axis if that is 1.
#[track_caller]
pub(crate) fn assert_round_trips(format: &impl Format, dtype: DType, channels: &[usize]) {
    for &channels in channels {
        for width in WIDTHS {
            let levels = if dtype == DType::BOOL { 2 } else { 256 };
            let array = noise(&dtype, &[5, width, channels], levels);
            let found = decode(format, &encode(format, array.clone()).unwrap()).unwrap();
            let shape = &[5, width, channels][..if channels == 1 { 2 } else { 3 }];
            assert_same(&found, &array.reshape(shape).unwrap());
        }
    }
}

/// Checks that a fixture read as indices and written again keeps both indices and colours.
#[track_caller]
pub(crate) fn assert_keeps_palette<F: Format>(with: impl Fn(Transform) -> F, path: &str) {
    let (as_indices, as_colors) =
        (with(Transform::new().color(Color::Index)), with(Transform::new()));
    let original = fixture(path);
    let copy = encode(&as_colors, open(&as_indices, &original).unwrap()).unwrap();
    for format in [as_indices, as_colors] {
        assert_same(&decode(&format, &copy).unwrap(), &decode(&format, &original).unwrap());
    }
}

#[track_caller]
pub(crate) fn assert_refuses(format: &impl Format, dtype: DType, shape: &[usize]) {
    let error = encode(format, noise(&dtype, shape, 2)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
}

#[track_caller]
pub(crate) fn assert_damaged(format: &impl Format, file: &[u8]) {
    let error = decode(format, file).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
}

/// Checks the shape and values of a `uint8` or `bool` picture.
#[track_caller]
pub(crate) fn assert_reads(format: &impl Format, file: &[u8], shape: &[usize], values: &[u8]) {
    let found = decode(format, file).unwrap();
    assert_eq!((found.shape(), &found.bytes()[..]), (shape, values));
}
