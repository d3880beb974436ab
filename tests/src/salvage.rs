//! Every fixture, cut at each tenth and read with salvage.

use std::fs;

use zt::{Axis, Content, Entry, OpenOptions, Source, Tensor};

use crate::fixtures;

/// Whether `found` holds nothing but the start of `whole`. Sound and frames end early; a picture
/// keeps its shape, with zeros for what is missing.
fn is_true_prefix(entry: &Entry, found: &Tensor, whole: &Tensor) -> bool {
    let axes = entry.axes().unwrap_or_default();
    if found.dtype() != whole.dtype() || found.bytes().len() > whole.bytes().len() {
        return false;
    }
    if !axes.contains(&Axis::Height) {
        return found.shape()[1..] == whole.shape()[1..]
            && whole.bytes().starts_with(found.bytes());
    }
    let size = found.dtype().size();
    let mut pairs = found.bytes().chunks(size).zip(whole.bytes().chunks(size));
    // Pages that are cut down to one become a still, which has no axis for one channel.
    let picture = &whole.shape()[usize::from(axes[0] == Axis::Frame)..];
    (found.shape().ends_with(picture) || Some(found.shape()) == picture.strip_suffix(&[1]))
        && pairs.all(|(found, whole)| found == whole || found.iter().all(|&byte| byte == 0))
}

/// A progressive JPEG has all its rows, in less detail.
fn is_coarse(found: &Tensor, whole: &Tensor) -> bool {
    found.shape() == whole.shape()
        && found.warnings().iter().any(|warning| warning.message().contains("no row is exact"))
}

#[test]
fn a_cut_file_salvages_as_a_true_prefix_or_fails_cleanly() {
    let options = OpenOptions::new().context(crate::strict_context()).salvage(true);
    fixtures::check_each(|path| {
        let bytes = fs::read(path).unwrap();
        let Ok(original) = fixtures::open_as(path, &bytes) else { return Ok(()) };
        let wholes = fixtures::readable(&original).map_err(|error| error.to_string())?;
        let content = original.format().and_then(Content::of);
        let is_never_made_up = matches!(content, Some(Content::Array | Content::Arrays));
        for len in (1..10).map(|tenths| bytes.len() * tenths / 10) {
            let open = || options.open(Source::from_bytes(bytes[..len].to_vec()).with_name(path));
            if let Some(panic) = crate::exercise(open()) {
                return Err(format!("cut to {len} bytes: {panic}"));
            }
            let Ok(cut) = open() else { continue };
            for (entry, whole) in &wholes {
                let Ok(found) = cut.entry(entry.name()).and_then(Entry::read) else { continue };
                if found == *whole || fixtures::is_a_whole_shorter_stream(path, &found, whole) {
                    continue;
                }
                let fault = if is_never_made_up {
                    "is made up"
                } else if !is_true_prefix(entry, &found, whole) && !is_coarse(&found, whole) {
                    "is no prefix of itself"
                } else if found.warnings().is_empty() {
                    "loses values with no warning"
                } else if fixtures::open_as(path, &bytes[..len]).and_then(|it| it.verify()).is_ok()
                {
                    "loses values but verifies"
                } else {
                    continue;
                };
                return Err(format!(
                    "cut to {len} of {} bytes, {:?} {fault}",
                    bytes.len(),
                    entry.name()
                ));
            }
        }
        Ok(())
    });
}
