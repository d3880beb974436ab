use std::fs;
use std::io::Cursor;
use std::sync::Barrier;

use tempfile::NamedTempFile;
use zt_npy::zt_core::codec::{Decoder, Output};
use zt_npy::zt_core::{Context, DType, Entry, Error, ErrorKind, Result, Tensor};
use zt_npy::{RowWriter, append};

use crate::{decode, encode, fixture};

fn holding(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().expect("a temporary file");
    fs::write(&file, bytes).expect("a temporary file");
    file
}

fn rows(values: std::ops::Range<i32>) -> Tensor {
    Tensor::from_vec(&[values.len() / 2, 2], values.collect()).expect("whole rows")
}

#[test]
fn files_in_any_layout_grow() {
    for name in [
        "int8",
        "fortran_big_endian",
        "python2",
        "unpadded",
        "nested_record",
        "unicode_fields",
        "version2",
    ] {
        let file = holding(&fixture(&format!("{name}.npy")));
        let first = decode(fs::read(&file).unwrap()).unwrap();
        (0..9).for_each(|_| append(&file, &first).unwrap());
        let shape = [&[first.shape()[0] * 10], &first.shape()[1..]].concat();
        let expected =
            Tensor::from_bytes(first.dtype().clone(), &shape, first.bytes().repeat(10)).unwrap();
        assert_eq!(decode(fs::read(&file).unwrap()).unwrap(), expected, "{name}");
    }
}

#[test]
fn rows_that_do_not_fit_or_cannot_be_read_change_nothing() {
    struct Failing;
    impl Decoder for Failing {
        fn decode(&self, _: &mut Output<'_>, _: &Context) -> Result<()> {
            Err(Error::damaged("no"))
        }
    }
    let before = encode(&rows(0..4)).unwrap();
    let file = holding(&before);
    for wrong in
        [rows(0..6).reshape(&[2, 3]).unwrap(), Tensor::from_vec(&[1, 2], vec![0_u32; 2]).unwrap()]
    {
        assert_eq!(append(&file, wrong).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert!(append(&file, Entry::decoded("x", DType::I32, &[1, 2], Failing).unwrap()).is_err());
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn what_an_interrupted_append_left_is_ignored_then_replaced() {
    let file = holding(&[encode(&rows(0..4)).unwrap(), vec![9; 21]].concat());
    assert_eq!(decode(fs::read(&file).unwrap()).unwrap(), rows(0..4));
    append(&file, rows(4..6)).unwrap();
    assert_eq!(fs::read(&file).unwrap(), encode(&rows(0..6)).unwrap());
}

#[test]
fn a_second_array_in_the_file_is_not_overwritten() {
    let file = holding(&encode(&rows(0..4)).unwrap().repeat(2));
    assert_eq!(append(&file, rows(4..6)).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn rows_written_in_parts_equal_the_whole() {
    let mut writer = RowWriter::new(Cursor::new(Vec::new()), DType::I32, &[2]).unwrap();
    [0..2, 2..2, 2..2000].into_iter().for_each(|part| writer.push(rows(part)).unwrap());
    assert_eq!(writer.finish().unwrap().into_inner(), encode(&rows(0..2000)).unwrap());
}

#[test]
fn concurrent_appends_all_arrive_even_if_one_rewrites_the_file() {
    let file = holding(&fixture("fortran_big_endian.npy"));
    let first = decode(fs::read(&file).unwrap()).unwrap();
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| append(&file, &first).unwrap())))
    });
    assert_eq!(**decode(fs::read(&file).unwrap()).unwrap().bytes(), first.bytes().repeat(9));
}

#[test]
fn appends_that_race_to_create_the_file_all_arrive() {
    let folder = tempfile::tempdir().unwrap();
    for round in 0..20 {
        let (path, gate) = (folder.path().join(format!("{round}.npy")), Barrier::new(4));
        let race = || {
            gate.wait();
            append(&path, rows(0..2000)).unwrap();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(race))));
        assert_eq!(decode(fs::read(&path).unwrap()).unwrap().shape(), [4000, 2]);
    }
}

#[test]
fn a_first_append_that_fails_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let unheld = Tensor::from_bytes(DType::BF16, &[1], vec![0_u16]).unwrap();
    assert!(append(folder.path().join("a.npy"), unheld).is_err());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
