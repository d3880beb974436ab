use zt_image::zt_core::{DType, ErrorKind, Tensor, Value};
use zt_image::{Transform, Webp};

use crate::fixtures::{assert_same, decode, encode, fixture, largest_difference, open};
use crate::round_trip::*;

fn through(webp: &Webp, array: &Tensor) -> Tensor {
    decode(webp, &encode(webp, array.clone()).unwrap()).unwrap()
}

fn filled(shape: &[usize], pixel: &[u8]) -> Tensor {
    Tensor::from_vec(shape, pixel.repeat(shape.iter().product::<usize>() / pixel.len())).unwrap()
}

#[test]
fn stills_and_animations_round_trip() {
    assert_round_trips(&Webp::new(), DType::U8, &[3, 4]);
    for channels in [3, 4] {
        let clip = noise(&DType::U8, &[3, 9, 11, channels], 256);
        assert_same(&through(&Webp::new(), &clip), &clip);
    }
}

#[test]
fn hidden_colours_opaque_alpha_and_equal_frames_survive() {
    for alpha in [0, 255] {
        for shape in [&[4, 5, 4][..], &[3, 4, 5, 4]] {
            let array = filled(shape, &[10, 20, 30, alpha]);
            assert_same(&through(&Webp::new(), &array), &array);
        }
    }
}

#[test]
fn grey_reads_back_as_rgb() {
    let found = through(&Webp::new(), &filled(&[2, 3, 1], &[7]));
    assert_same(&found, &filled(&[2, 3, 3], &[7]));
    let found = through(&Webp::new(), &filled(&[2, 3, 2], &[7, 9]));
    assert_same(&found, &filled(&[2, 3, 4], &[7, 7, 7, 9]));
}

#[test]
fn lossy_files_keep_their_shape_and_stay_close() {
    for pixel in [&[200, 100, 50][..], &[200, 100, 50, 255], &[200, 100, 50, 77]] {
        for shape in [&[8, 9, pixel.len()][..], &[2, 8, 9, pixel.len()]] {
            let array = filled(shape, pixel);
            assert!(largest_difference(&through(&Webp::new().quality(90), &array), &array) <= 4);
        }
    }
}

#[test]
fn quality_sets_the_size_and_is_checked() {
    let write =
        |quality| encode(&Webp::new().quality(quality), noise(&DType::U8, &[64, 64, 3], 256));
    assert!(write(10).unwrap().len() < write(95).unwrap().len());
    for quality in [0, 101] {
        assert_eq!(write(quality).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refuses(&Webp::new(), DType::U16, &[2, 2, 3]);
    assert_refuses(&Webp::new(), DType::U8, &[1, 16_384, 3]);
}

#[test]
fn delays_are_read_and_written() {
    let original = fixture("webp/clip.webp");
    let copy = encode(&Webp::new(), open(&Webp::new(), &original).unwrap()).unwrap();
    for file in [original, copy] {
        let archive = open(&Webp::new(), &file).unwrap();
        let delays = archive.primary().unwrap().attributes().get("delays");
        assert_eq!(delays, Some(&Value::from(vec![0.02, 0.03, 0.045, 0.05])));
    }
}

#[test]
fn exif_turns_the_picture_only_on_request() {
    let file = fixture("webp/rotated.webp");
    assert_eq!(decode(&Webp::new(), &file).unwrap().shape(), [27, 35, 3]);
    let upright = Webp::new().transform(Transform::new().orient(true));
    assert_eq!(decode(&upright, &file).unwrap().shape(), [35, 27, 3]);
}

#[test]
fn a_cut_picture_is_damage_even_under_matching_lengths() {
    for name in ["webp/lossy.webp", "webp/lossless.webp"] {
        let mut file = fixture(name);
        let len = (file.len() as u32 / 2).next_multiple_of(2);
        file.truncate(len as usize);
        file[4..8].copy_from_slice(&(len - 8).to_le_bytes());
        file[16..20].copy_from_slice(&(len - 20).to_le_bytes());
        assert_damaged(&Webp::new(), &file);
    }
}

#[test]
fn the_orientation_may_be_in_xmp() {
    let mut file = fixture("webp/rotated.webp");
    let xmp = b"<tiff:Orientation>6</tiff:Orientation>";
    file.truncate(file.windows(4).position(|name| name == b"EXIF").unwrap());
    file.extend([b"XMP ", &(xmp.len() as u32).to_le_bytes(), &xmp[..]].concat());
    let len = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&len.to_le_bytes());
    let upright = Webp::new().transform(Transform::new().orient(true));
    let want = decode(&upright, &fixture("webp/rotated.webp")).unwrap();
    assert_same(&decode(&upright, &file).unwrap(), &want);
}

#[test]
fn a_file_cut_in_its_metadata_reads_unless_the_orientation_is_wanted() {
    let file = fixture("webp/rotated.webp");
    let cut = &file[..file.len() - 20];
    assert_same(&decode(&Webp::new(), cut).unwrap(), &decode(&Webp::new(), &file).unwrap());
    assert_damaged(&Webp::new().transform(Transform::new().orient(true)), cut);
}

#[test]
fn a_rate_overrules_the_delays() {
    let clip = open(&Webp::new(), &fixture("webp/clip.webp")).unwrap();
    let copy = open(&Webp::new(), &encode(&Webp::new().fps(8.0), clip).unwrap()).unwrap();
    let delays = copy.primary().unwrap().attributes().get("delays");
    assert_eq!(delays, Some(&Value::from(vec![0.125; 4])));
}

#[test]
fn the_encoder_makes_the_interrupt_check_and_survives_its_panic() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use zt_image::zt_core::{Context, ErrorKind, Format, Tensor};

    let pixels = (0..256 * 256 * 3_usize).map(|at| (at * at / 7) as u8).collect();
    let archive = Tensor::from_vec(&[256, 256, 3], pixels).unwrap().into();
    for (format, panics) in
        [(Webp::new(), false), (Webp::new().quality(80), false), (Webp::new(), true)]
    {
        // Writing the file takes fewer checks than this.
        let checks = AtomicUsize::new(0);
        let context = Context::new().with_interrupt(move || {
            let is_due = checks.fetch_add(1, SeqCst) == 8;
            assert!(!(is_due && panics));
            is_due
        });
        let error = format.encode(&archive, &context).unwrap_err();
        assert!(
            if panics { error.is_panic() } else { error.kind() == ErrorKind::Interrupted },
            "{error}"
        );
    }
}
