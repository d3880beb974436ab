//! What must hold of a file that is cut short, for the formats that code rows, strips or tiles.

use std::path::Path;

use zt_image::zt_core::{Archive, Context, ErrorKind, Format, Result, Source, Tensor};

use crate::fixtures::{decode, open};

/// The names of a family's fixtures that have one of `extensions`.
pub(crate) fn family(folder: &str, extensions: &[&str]) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(folder);
    let names = path.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = names.map(|name| format!("{folder}/{}", name.display())).collect();
    names.retain(|name| extensions.iter().any(|extension| name.ends_with(extension)));
    names.sort();
    names
}

pub(crate) fn open_salvaging(format: &impl Format, file: &[u8]) -> Result<Archive> {
    format.open(&Source::from_bytes(file.to_vec()), &Context::new().with_salvage(true))
}

/// The salvaged array, and its warnings in one text.
pub(crate) fn salvaged(format: &impl Format, file: &[u8]) -> Result<(Tensor, String)> {
    let array = open_salvaging(format, file)?.entry("image")?.read()?;
    let warnings: Vec<&str> = array.warnings().iter().map(|warning| warning.message()).collect();
    let warnings = warnings.join("\n");
    Ok((array, warnings))
}

/// The remarks with which `file` passes verification, in one text.
pub(crate) fn remarks(format: &impl Format, file: &[u8]) -> String {
    open(format, file).unwrap().verify().unwrap().remarks().join("\n")
}

/// The first row that `warnings` name.
pub(crate) fn first_lost_row(warnings: &str) -> Option<usize> {
    let ranges = warnings.split("rows ").skip(1);
    ranges.filter_map(|range| range.split_once(" to ")?.0.parse().ok()).min()
}

/// Checks that salvage gives of `cut` only true values and zeros, and that it says so. Returns the
/// number of true bytes at the start.
#[track_caller]
pub(crate) fn assert_true_prefix(
    format: &impl Format,
    cut: &[u8],
    whole: &Tensor,
    what: &str,
) -> usize {
    let (array, warnings) = match salvaged(format, cut) {
        Ok(salvaged) => salvaged,
        Err(error) => {
            assert!(error.kind() == ErrorKind::Damaged && !error.is_panic(), "{what}: {error}");
            return 0;
        }
    };
    let (found, want) = (array.bytes(), whole.bytes());
    let pairs = || found.iter().zip(want.iter());
    assert!(pairs().all(|(found, want)| found == want || *found == 0), "{what}: {warnings}");
    let same = pairs().take_while(|(found, want)| found == want).count();
    if warnings.is_empty() {
        assert!(array == *whole, "{what} changes in silence");
        return same;
    }
    assert!(open(format, cut).and_then(|archive| archive.verify()).is_err(), "{what} verifies");
    if let Some(row) = first_lost_row(&warnings) {
        let error = decode(format, cut).unwrap_err();
        let is_still = whole.shape().len() < 4;
        assert!(!is_still || error.message().contains("salvage"), "{what}: {error}");
        if is_still && row > 0 {
            let len = row * want.len() / whole.shape()[0];
            let image = open(format, cut).unwrap().entry("image").unwrap().clone();
            let window = image.select(format!(":{row}").as_str()).unwrap().read();
            let window = window.unwrap_or_else(|error| panic!("{what}: {error}"));
            assert!(window.bytes()[..] == want[..len] && same >= len, "{what}: {warnings}");
        }
    }
    same
}
