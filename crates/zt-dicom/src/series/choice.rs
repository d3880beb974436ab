//! Which of the files make the volume.

use std::collections::BTreeMap;

use zt_core::{Context, Error, ErrorKind, Result};

use super::slice::Slice;

/// How many series a message lists.
const SERIES_SHOWN: usize = 20;

/// The slices of the only series, or of the one whose UID or number is `wanted`.
pub(super) fn choose(
    slices: Vec<Slice>,
    wanted: Option<&str>,
    context: &Context,
) -> Result<Vec<Slice>> {
    let mut series: BTreeMap<String, Vec<Slice>> = BTreeMap::new();
    for slice in slices {
        if slice.is_section() {
            series.entry(slice.text("series_uid").to_owned()).or_default().push(slice);
        } else if slice.shape.len() > 3 {
            return Err(many_frames(&slice));
        } else {
            context.remark(format_args!(
                "{} is passed over: it is a localiser, or has no place in the patient",
                slice.name
            ));
        }
    }
    let is_wanted = |(uid, slices): &(&String, &Vec<Slice>)| {
        wanted.is_none_or(|wanted| wanted == *uid || wanted == slices[0].series_number())
    };
    let matching: Vec<String> =
        series.iter().filter(is_wanted).map(|(uid, _)| uid.clone()).collect();
    let problem = match (&matching[..], wanted) {
        ([only], _) => {
            let slices = series.remove(only).unwrap_or_default();
            let stack = slices.iter().find(|slice| slice.shape.len() > 3).map(many_frames);
            return stack.map_or(Ok(slices), Err);
        }
        _ if series.is_empty() => {
            let message = "there are no DICOM slices with a position";
            return Err(Error::new(ErrorKind::UnknownFormat, message));
        }
        ([], Some(wanted)) => format!("there is no series {wanted:?}"),
        _ => "one series must be chosen, by its number or its UID".to_owned(),
    };
    let describe = |(uid, slices): (&String, &Vec<Slice>)| {
        let (number, modality) = (slices[0].series_number(), slices[0].text("modality"));
        format!("number {number} ({uid}, {} slices of {modality})", slices.len())
    };
    let listed: Vec<String> = series.iter().take(SERIES_SHOWN).map(describe).collect();
    let (count, listed) = (series.len(), listed.join(", "));
    Err(Error::new(ErrorKind::NoSuchEntry, format!("{problem}; the {count} series are {listed}")))
}

fn many_frames(slice: &Slice) -> Error {
    Error::unsupported(format!(
        "{} holds many frames, and is a volume by itself; open it alone",
        slice.name
    ))
}
