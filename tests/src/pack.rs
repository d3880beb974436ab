//! Many arrays in one buffer.

use zt::{Context, DType, ErrorKind, Tensor};

fn ramp(shape: &[usize]) -> Tensor {
    Tensor::from_vec(shape, (1..=shape.iter().product::<usize>() as u8).collect()).unwrap()
}

#[test]
fn pictures_lie_left_to_right_along_the_top_of_a_canvas_of_zeros() {
    let buffer = zt::pack(&[ramp(&[1, 2]), ramp(&[5, 0]), ramp(&[2, 1])], "png").unwrap();
    assert_eq!(
        zt::load(buffer).unwrap(),
        Tensor::from_vec(&[2, 3], vec![1_u8, 2, 1, 0, 0, 2]).unwrap()
    );
}

#[test]
fn lz4_joins_the_bytes_in_one_block_behind_their_size() {
    assert_eq!(zt::pack(&[ramp(&[2]), ramp(&[1, 1])], "lz4").unwrap(), [3, 0, 0, 0, 0x30, 1, 2, 1]);
}

#[test]
fn every_lossless_still_format_gives_the_arrays_back() {
    for format in
        ["lz4", "png", "gif", "webp", "tif", "jp2", "bmp", "dib", "ico", "pcx", "ppm", "sgi", "tga"]
    {
        for channels in [&[][..], &[1], &[3]] {
            let shapes = [[3, 4], [0, 0], [5, 2]].map(|size| [&size, channels].concat());
            let arrays = shapes.clone().map(|shape| ramp(&shape));
            let buffer = zt::pack(&arrays, format).unwrap();
            assert_eq!(
                zt::unpack(buffer, format, &shapes, Some(&DType::U8), &Context::new()).unwrap(),
                arrays,
                "{format}"
            );
        }
    }
}

#[test]
fn empty_arrays_take_no_bytes() {
    for format in ["lz4", "jpeg"] {
        assert!(zt::pack(&[ramp(&[0, 3, 3])], format).unwrap().is_empty());
        assert_eq!(
            zt::unpack(Vec::<u8>::new(), format, &[[0, 3, 3]], None, &Context::new()).unwrap(),
            [ramp(&[0, 3, 3])]
        );
    }
}

#[test]
fn what_does_not_go_together_is_refused() {
    let wide = Tensor::from_vec(&[1, 1], vec![1_u16]).unwrap();
    let unpack = |format, shape| {
        zt::unpack(
            zt::pack(&[ramp(&[2, 2])], format)?,
            format,
            &[shape],
            Some(&DType::U8),
            &Context::new(),
        )
    };
    let errors = [
        zt::pack(&[ramp(&[1, 1]), wide], "png").unwrap_err(),
        zt::pack(&[ramp(&[1, 1]), ramp(&[1, 1, 3])], "png").unwrap_err(),
        zt::pack(&[ramp(&[1, 1])], "apng").unwrap_err(),
        zt::pack(&[ramp(&[1, 1])], "wav").unwrap_err(),
        unpack("png", [2, 3]).unwrap_err(),
        unpack("lz4", [1, 3]).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::InvalidArgument; 6]);
}
