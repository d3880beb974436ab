use zt_dicom::zt_core::{Attributes, Value};

use crate::fixtures::{fixture, open};

fn attributes(name: &str) -> Attributes {
    open(&fixture(name)).unwrap().attributes().clone()
}

#[test]
fn rescale_and_spacing_are_given_and_the_patient_is_not() {
    let attributes = attributes("ct.dcm");
    assert_eq!(attributes.get("rescale_slope"), Some(&Value::from(1.5)));
    assert_eq!(attributes.get("rescale_intercept"), Some(&Value::from(-1024.0)));
    assert_eq!(attributes.get("pixel_spacing"), Some(&Value::from(vec![0.5, 0.25])));
    assert_eq!(attributes.get("photometric_interpretation"), Some(&Value::from("MONOCHROME2")));
    assert!(["Doe", "2000"].iter().all(|detail| !attributes.to_string().contains(detail)));
}

#[test]
fn functional_groups_give_one_value_or_one_for_each_frame() {
    let attributes = attributes("enhanced.dcm");
    assert_eq!(attributes.get("pixel_spacing"), Some(&Value::from(vec![2.0, 3.0])));
    assert_eq!(attributes.get("rescale_intercept"), Some(&Value::from(7.0)));
    assert_eq!(attributes.get("rescale_slope"), None);
    assert_eq!(attributes.get("rescale_slope_by_frame"), Some(&Value::from(vec![1.0, 4.0])));
}
