use zt_image::zt_core::codec::Confidence;
use zt_image::zt_core::{ErrorKind, Format, Source};
use zt_image::{Emf, Wmf};

use crate::fixtures::{decode, open};

const BARE_WMF: [u8; 18] = [1, 0, 9, 0, 0, 3, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

#[track_caller]
fn assert_is_a_drawing(format: &impl Format, file: &[u8]) {
    assert!(format.sniff(file, &Source::from_bytes(file.to_vec())) >= Confidence::Likely);
    let error = decode(format, file).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("vector drawing"), "{error}");
}

fn shape(format: &impl Format, file: &[u8]) -> Vec<usize> {
    open(format, file).unwrap().primary().unwrap().exact_shape().unwrap()
}

#[test]
fn a_placeable_wmf_has_its_size_in_points() {
    let (left, top, right, bottom, units_per_inch) = (-720_i16, 0, 2160, 1440, 1440);
    let fields = [0, left, top, right, bottom, units_per_inch, 0, 0, 0].map(i16::to_le_bytes);
    let file = [b"\xd7\xcd\xc6\x9a", fields.as_flattened(), &BARE_WMF].concat();
    assert_eq!(shape(&Wmf::new(), &file), [72, 144, 3]);
    assert_is_a_drawing(&Wmf::new(), &file);
}

#[test]
fn a_wmf_without_a_size_is_still_recognised() {
    assert_is_a_drawing(&Wmf::new(), &BARE_WMF);
}

#[test]
fn an_emf_has_the_size_of_its_bounds() {
    let fields = [1_i32, 88, 10, 20, 110, 70, 0, 0, 2540, 1270].map(i32::to_le_bytes);
    let file = [fields.as_flattened(), b" EMF"].concat();
    assert_eq!(shape(&Emf::new(), &file), [50, 100, 3]);
    assert_is_a_drawing(&Emf::new(), &file);
}
