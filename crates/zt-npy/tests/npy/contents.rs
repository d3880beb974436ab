//! Files that hold more than one array.
#![cfg(test)]

use zt_npy::Npy;
use zt_npy::zt_core::{Archive, Context, Entry, ErrorKind, Format, Result, Source};

use crate::{decode, fixture};

fn open(bytes: Vec<u8>) -> Result<Archive> {
    Npy::new().open(&Source::from_bytes(bytes), &Context::new())
}

#[test]
fn arrays_saved_one_after_another_are_all_listed() {
    let files = ["int8.npy", "float16.npy"].map(fixture);
    let archive = open(files.concat()).unwrap();
    assert_eq!(archive.primary().unwrap().read().unwrap(), decode(files[0].clone()).unwrap());
    assert_eq!(archive.entry("data.1").unwrap().read().unwrap(), decode(files[1].clone()).unwrap());
    assert!(archive.remarks()[0].contains("2 arrays"));

    let cut = open([&files[0], &files[1][..files[1].len() - 1]].concat()).unwrap();
    assert!(cut.primary().unwrap().read().is_ok());
    assert_eq!(cut.verify().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_dict_gives_its_arrays_as_entries_and_its_scalars_as_attributes() {
    let archive = open(fixture("objects.npy")).unwrap();
    let names: Vec<&str> = archive.entries().iter().map(Entry::name).collect();
    assert_eq!(names, ["pose", "parts.0", "parts.1"]);
    assert_eq!(archive.attributes().to_string(), r#"{"label": "cup"}"#);
    assert_eq!(open(fixture("objects.npy").repeat(2)).unwrap_err().kind(), ErrorKind::Unsupported);
}
