//! Archives and their damage. The fixtures' values are checked by the cross-format tests.
#![cfg(test)]

use std::sync::{Arc, Mutex};

use zt_npz::Npz;
use zt_npz::zt_core::{
    Archive, Context, Entry, ErrorKind, Format, Limits, ReadAt, Result, Source, Tensor,
};

fn noise(rows: usize) -> Tensor {
    let values = (0..rows as u32 * 1000).map(|index| index.wrapping_mul(2_654_435_761) >> 27);
    Tensor::from_vec(&[rows, 1000], values.collect()).unwrap()
}

fn archive(arrays: impl IntoIterator<Item = (String, Tensor)>) -> Archive {
    let mut archive = Archive::new();
    arrays
        .into_iter()
        .for_each(|(name, tensor)| archive.push(Entry::from_tensor(&name, tensor)).unwrap());
    archive
}

fn encode(archive: impl Into<Archive>, compress: bool) -> Vec<u8> {
    Npz::new().compress(compress).encode(&archive.into(), &Context::new()).unwrap()
}

fn open(bytes: Vec<u8>) -> Result<Archive> {
    Npz::new().open(&Source::from_bytes(bytes), &Context::new())
}

fn find(bytes: &[u8], pattern: &[u8]) -> usize {
    bytes.windows(pattern.len()).rposition(|window| window == pattern).unwrap()
}

#[test]
fn members_of_many_segments_are_the_same_on_any_number_of_threads() {
    let tensor = noise(5000);
    let encode = |threads| {
        Npz::new().compress(true).encode(&(&tensor).into(), &Context::new().with_threads(threads))
    };
    let bytes = encode(1).unwrap();
    assert!(bytes == encode(3).unwrap() && bytes.len() < tensor.bytes().len() / 2);
    let archive = open(bytes).unwrap();
    assert_eq!(archive.primary().unwrap().read().unwrap(), tensor);
    let last = Entry::from_tensor("", tensor).select(-2..).unwrap().read().unwrap();
    assert_eq!(archive.primary().unwrap().select(-2..).unwrap().read().unwrap(), last);
}

#[test]
#[allow(unsafe_code)]
fn stored_members_map_aligned_and_without_a_copy() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let arrays = archive(
        (0..70).map(|len| ("é".repeat(len / 2) + &"x".repeat(len % 2), noise(len % 3 * 40 + 1))),
    );
    Npz::new().save(&arrays, file.path(), &Context::new()).unwrap();
    // SAFETY: the file is this test's own and is not changed.
    let mapped = Npz::new().open(&unsafe { Source::map(&file) }.unwrap(), &Context::new()).unwrap();
    for entry in arrays.entries() {
        let tensor = mapped.entry(entry.name()).unwrap().read().unwrap();
        assert!(tensor.bytes().is_mapped() && tensor.bytes().as_ptr().addr().is_multiple_of(64));
        assert_eq!(tensor, entry.read().unwrap());
    }
}

/// A file that notes the length of each read.
struct Metered(Vec<u8>, Arc<Mutex<Vec<usize>>>);

impl ReadAt for Metered {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.lock().unwrap().push(buffer.len());
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

#[test]
fn small_members_are_read_many_at_once_only_in_the_order_of_the_file() {
    let member = |index: usize| {
        let len = if index % 500 == 499 { 3000 } else { index % 70 };
        Tensor::from_vec(&[len], vec![index as u32; len]).unwrap()
    };
    let reads = Arc::new(Mutex::new(Vec::new()));
    let file = encode(archive((0..2000).map(|index| (index.to_string(), member(index)))), false);
    let source = Source::from_reader(Metered(file, reads.clone()));
    let reads_for = |order: Vec<usize>, threads| {
        let context = Context::new().with_threads(threads);
        let archive = Npz::new().open(&source, &context).unwrap();
        reads.lock().unwrap().clear();
        let read = context.map(&order, |&index| archive.entries()[index].read()).unwrap();
        assert!(read.into_iter().eq(order.into_iter().map(member)));
        reads.lock().unwrap().clone()
    };
    assert!(reads_for((0..2000).collect(), 1).len() < 100);
    assert!(reads_for((0..2000).step_by(10).collect(), 1).iter().all(|&len| len < 1000));
    assert!(reads_for((0..499).rev().collect(), 1).iter().all(|&len| len < 1000));
    reads_for((0..2000).collect(), 3);
}

#[test]
fn rows_of_a_stored_member_cost_only_those_rows() {
    let read = Arc::new(Mutex::new(Vec::new()));
    let source = Source::from_reader(Metered(encode(noise(2000), false), read.clone()));
    let rows = Npz::new()
        .open(&source, &Context::new())
        .unwrap()
        .primary()
        .unwrap()
        .select("::200")
        .unwrap();
    assert_eq!(rows.read().unwrap().bytes().len(), 40_000);
    assert!(read.lock().unwrap().iter().sum::<usize>() < 60_000);
}

#[test]
fn a_changed_value_fails_its_member_alone() {
    for compress in [false, true] {
        let mut bytes = encode(archive([("a".into(), noise(4)), ("b".into(), noise(4))]), compress);
        let end_of_b = find(&bytes, b"PK\x03\x04") + 300;
        bytes[end_of_b] ^= 1;
        let archive = open(bytes).unwrap();
        assert_eq!(archive.entry("a").unwrap().read().unwrap(), noise(4));
        for error in
            [archive.entry("b").unwrap().read().unwrap_err(), archive.verify().unwrap_err()]
        {
            assert_eq!((error.kind(), error.entry()), (ErrorKind::Damaged, Some("b")));
        }
    }
}

#[test]
fn more_than_65535_members_are_within_the_default_limits() {
    let bytes = encode(
        archive((0..70_000_u32).map(|n| (n.to_string(), Tensor::from_vec(&[], vec![n]).unwrap()))),
        false,
    );
    let few = Context::new().with_limits(Limits::new().max_entries(69_999));
    assert_eq!(
        Npz::new().open(&Source::from_bytes(bytes.clone()), &few).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
    let archive = open(bytes).unwrap();
    assert_eq!(archive.entries().len(), 70_000);
    assert_eq!(
        archive.entry("69999").unwrap().read().unwrap().as_slice::<u32>().unwrap(),
        [69_999]
    );
}

#[test]
fn members_that_share_bytes_or_claim_too_much_are_damage() {
    let bytes = encode(archive([("a".into(), noise(1)), ("b".into(), noise(1))]), true);
    // The fields of a central header, APPNOTE 4.3.12.
    for (field, value) in [(42, 0), (24, u32::MAX - 1)] {
        let mut bytes = bytes.clone();
        let at = find(&bytes, b"PK\x01\x02") + field;
        bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        assert_eq!(
            open(bytes).and_then(|archive| archive.verify()).unwrap_err().kind(),
            ErrorKind::Damaged
        );
    }
}

#[test]
fn an_archive_of_nothing_opens() {
    assert!(open(encode(Archive::new(), false)).unwrap().entries().is_empty());
}

#[test]
fn a_damaged_directory_or_header_is_never_taken_for_something_else() {
    let bytes = encode(archive([("a".into(), noise(1)), ("b".into(), noise(1))]), false);
    let changes: [(&[u8], &[u8]); 3] = [
        (b"b.npy", b"c.npy"),
        (b"PK\x05\x06\0\0\0\0\x02\0\x02", b"PK\x05\x06\0\0\0\0\x01\0\x01"),
        (b"<u4", b"<g4"),
    ];
    for (old, new) in changes {
        let mut bytes = bytes.clone();
        let at = find(&bytes, old);
        bytes[at..at + new.len()].copy_from_slice(new);
        assert_eq!(
            open(bytes).and_then(|archive| archive.verify()).unwrap_err().kind(),
            ErrorKind::Damaged
        );
    }
}

#[test]
fn an_archive_cut_short_is_not_taken_for_one_that_it_stores() {
    let inner = encode(noise(1), false);
    let outer = encode(Tensor::from_vec(&[inner.len()], inner).unwrap(), false);
    assert_eq!(open(outer[..outer.len() - 30].to_vec()).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn bytes_after_the_directory_get_a_remark_and_a_second_archive_is_refused() {
    let (first, other) = (encode(noise(1), false), encode(noise(2), true));
    let archive = open([&first[..], &[0; 9]].concat()).unwrap();
    assert_eq!(archive.remarks(), ["9 bytes follow the zip directory and are not read"]);
    for second in [&first[..], &other, &other[..100]] {
        let error = open([&first[..], second].concat()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains("joined"),
            "{error}"
        );
    }
}

#[test]
fn a_member_that_the_directory_has_lost_gets_a_remark() {
    let mut bytes = encode(archive([("a".into(), noise(1)), ("b".into(), noise(1))]), false);
    let (record, end) = (find(&bytes, b"PK\x01\x02"), find(&bytes, b"PK\x05\x06"));
    // The two counts and the directory's size, APPNOTE 4.3.16.
    (bytes[end + 8], bytes[end + 10], bytes[end + 12]) = (1, 1, (end - record) as u8);
    bytes.drain(record..end);
    assert!(open(bytes).unwrap().remarks()[0].contains("belong to no member"));
}
