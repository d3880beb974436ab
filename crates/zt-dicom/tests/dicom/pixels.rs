use zt_dicom::Dicom;
use zt_dicom::zt_core::{DType, Tensor};
use zt_dicom::zt_image::{Color, Transform};

use crate::fixtures::{decode, fixture, open, open_with, reference};

fn values(array: &Tensor) -> Vec<u16> {
    match *array.dtype() {
        DType::U8 => array.bytes().iter().map(|&value| value.into()).collect(),
        _ => array.as_slice().unwrap().to_vec(),
    }
}

fn in_color(name: &str, color: Color) -> Tensor {
    let format = Dicom::new().transform(Transform::new().color(color));
    open_with(&format, &fixture(name)).unwrap().read().unwrap()
}

#[test]
fn lossy_jpeg_is_within_rounding_of_pydicom() {
    for name in ["jpeg_baseline", "jpeg_twelve_bits"] {
        let (ours, theirs) = (decode(&fixture(&format!("{name}.dcm"))).unwrap(), reference(name));
        assert_eq!((ours.shape(), ours.dtype()), (theirs.shape(), theirs.dtype()));
        assert!(
            values(&ours).iter().zip(values(&theirs)).all(|(a, b)| a.abs_diff(b) <= 3),
            "{name}"
        );
    }
}

#[test]
fn a_colour_applies_the_palette() {
    assert_eq!(in_color("palette.dcm", Color::Rgb), reference("palette"));
}

#[test]
fn a_colour_inverts_monochrome1() {
    let stored = decode(&fixture("monochrome1.dcm")).unwrap();
    let inverted: Vec<u8> = stored.bytes().iter().map(|value| 255 - value).collect();
    assert_eq!(in_color("monochrome1.dcm", Color::Gray).bytes()[..], inverted);
}

#[test]
fn whole_uncompressed_samples_are_lent_without_a_copy() {
    assert!(open(&fixture("ct.dcm")).unwrap().stored().is_ok());
    assert!(open(&fixture("signed_unused_bits.dcm")).unwrap().stored().is_err());
}

#[test]
fn deflated_frames_can_be_read_in_any_order() {
    let file = fixture("deflated.dcm");
    let (whole, entry) = (values(&decode(&file).unwrap()), open(&file).unwrap());
    let frames: Vec<_> = whole.chunks(whole.len() / 5).collect();
    for index in [3, 4, 0, 2, 2, 1] {
        let frame = entry.select(index.to_string().as_str()).unwrap().read().unwrap();
        assert_eq!(values(&frame), frames[index]);
    }
}
