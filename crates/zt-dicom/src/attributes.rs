//! What it takes to interpret the pixels. Only the elements listed here are ever reported.

use zt_core::{Attributes, Value};

use crate::data_set::{DataSet, Scope, text};
use crate::tag::{self, Tag};

type Parse = fn(&str) -> Option<Value>;

/// What turns stored values into real ones, and so no longer holds once it has been applied.
pub(crate) const SCALING: [&str; 2] = ["rescale_slope", "rescale_intercept"];

const REPORTED: [(Tag, &str, Parse); 19] = [
    (tag::TRANSFER_SYNTAX, "transfer_syntax", code),
    (tag::MODALITY, "modality", code),
    (tag::IMAGE_TYPE, "image_type", code),
    (tag::SERIES_UID, "series_uid", code),
    (tag::SERIES_NUMBER, "series_number", integer),
    (tag::PHOTOMETRIC_INTERPRETATION, "photometric_interpretation", code),
    (tag::RESCALE_SLOPE, "rescale_slope", decimals),
    (tag::RESCALE_INTERCEPT, "rescale_intercept", decimals),
    (tag::DOSE_GRID_SCALING, "dose_grid_scaling", decimals),
    (tag::WINDOW_CENTER, "window_center", decimals),
    (tag::WINDOW_WIDTH, "window_width", decimals),
    (tag::PIXEL_SPACING, "pixel_spacing", decimals),
    (tag::IMAGER_PIXEL_SPACING, "imager_pixel_spacing", decimals),
    (tag::SLICE_THICKNESS, "slice_thickness", decimals),
    (tag::SPACING_BETWEEN_SLICES, "spacing_between_slices", decimals),
    (tag::IMAGE_POSITION, "image_position", decimals),
    (tag::IMAGE_ORIENTATION, "image_orientation", decimals),
    (tag::INSTANCE_NUMBER, "instance_number", integer),
    (tag::FRAME_TIME, "frame_time_ms", decimals),
];

pub(crate) fn is_reported(tag: Tag) -> bool {
    REPORTED.iter().any(|&(reported, ..)| reported == tag)
}

/// Adds the values that parse. Those that differ from frame to frame are returned as lists, under
/// their names with `_by_frame`.
pub(crate) fn add(data_set: &DataSet, frames: usize, attributes: &mut Attributes) -> Attributes {
    let mut by_frame = Attributes::new();
    for (tag, name, parse) in REPORTED {
        let mut scopes = [Scope::PerFrame, Scope::Shared, Scope::Top].into_iter();
        let Some(scope) = scopes.find(|&scope| !data_set.all(scope, tag).is_empty()) else {
            continue;
        };
        let values: Vec<_> =
            data_set.all(scope, tag).iter().map(|value| parse(text(value))).collect();
        if scope == Scope::PerFrame && values.len() != frames {
            continue;
        }
        if scope == Scope::PerFrame && values.iter().any(|value| *value != values[0]) {
            by_frame.insert(format!("{name}_by_frame"), values);
        } else if let Some(Some(value)) = values.into_iter().next_back() {
            attributes.insert(name, value);
        }
    }
    by_frame
}

fn code(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}

fn integer(text: &str) -> Option<Value> {
    text.parse::<i64>().ok().map(Value::from)
}

/// One number, or a list of several.
fn decimals(text: &str) -> Option<Value> {
    let numbers: Vec<f64> =
        text.split('\\').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    Some(if let [only] = numbers[..] { only.into() } else { numbers.into() })
}
