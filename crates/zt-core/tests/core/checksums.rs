use zt_core::codec::{Checksum, Layout};
use zt_core::{Archive, Context, DType, Entry, ErrorKind, Integrity, Source};

use crate::selections::Opaque;

/// Entries over `bytes` from offset 8, in C and Fortran order and each kind of storage.
fn entries(bytes: &[u8], crc32: u32, shape: [usize; 2]) -> Vec<Entry> {
    let storages = [
        Layout::new(Source::from_bytes(bytes.to_vec())),
        Layout::new(Source::from_reader(Opaque(bytes.to_vec()))),
        Layout::compressed(Opaque(bytes.to_vec()), bytes.len() as u64),
    ];
    let layouts = storages
        .into_iter()
        .flat_map(|layout| [layout.clone(), layout.strides(vec![1, shape[0] as u64])]);
    let entry = |layout: Layout| {
        Entry::raw("x", DType::U8, &shape, layout.offset(8).checksum(Checksum::crc32(crc32)))
    };
    layouts.map(|layout| entry(layout).unwrap()).collect()
}

fn whole_reads(entry: &Entry) -> [zt_core::Result<()>; 6] {
    let len = entry.exact_shape().unwrap().iter().product();
    [
        entry.read().map(drop),
        entry.select("::-1").unwrap().read().map(drop),
        entry.read_into(&mut vec![0_u8; len]),
        entry.write_to(std::io::sink()),
        entry.batches(2).unwrap().try_for_each(|batch| batch.map(drop)),
        Archive::from(entry).verify().map(drop),
    ]
}

#[test]
fn every_whole_read_notices_a_changed_byte_anywhere() {
    for shape in [[3, 5], [3, 3 << 20]] {
        let bytes: Vec<u8> =
            (0..16 + shape[0] * shape[1]).map(|index| (index % 251) as u8).collect();
        let crc32 = crc32fast::hash(&bytes);
        for entry in entries(&bytes, crc32, shape) {
            assert!(whole_reads(&entry).iter().all(Result::is_ok));
        }
        for position in [0, bytes.len() / 2, bytes.len() - 1] {
            let mut damaged = bytes.clone();
            damaged[position] ^= 1;
            for entry in entries(&damaged, crc32, shape) {
                assert_eq!(
                    whole_reads(&entry).map(|read| read.unwrap_err().kind()),
                    [ErrorKind::Damaged; 6]
                );
            }
        }
    }
}

#[test]
fn a_part_is_read_without_the_checksum() {
    for entry in entries(&[7; 23], 0, [3, 5]) {
        assert_eq!(**entry.select(1).unwrap().read().unwrap().bytes(), [7; 5]);
    }
}

#[test]
fn verify_tells_checksummed_decoded_and_unchecked_entries_apart() {
    let layout = Layout::new(Source::from_bytes(b"123456789".to_vec()));
    // The check value in every catalogue of CRCs.
    let checked = layout.clone().checksum(Checksum::crc32(0xcbf4_3926));
    let unreadable = Entry::unreadable("c", zt_core::Error::unsupported("no codec"));
    let mut archive = Archive::from(Entry::raw("a", DType::U8, &[9], checked).unwrap());
    archive.push(Entry::raw("b", DType::U8, &[9], layout).unwrap()).unwrap();
    archive.push(unreadable.clone()).unwrap();

    let report = archive.verify().unwrap();
    let found: Vec<_> = report.entries().map(|(_, integrity)| Integrity::name(integrity)).collect();
    assert_eq!(found, ["checksummed", "decoded", "not_checked"]);
    assert_eq!(Archive::from(unreadable).verify().unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn parallel_loops_keep_order_report_the_earliest_failure_and_do_not_nest() {
    let context = Context::new().with_threads(4);
    assert_eq!(
        context.map(0..100, |item| Ok(item * 2)).unwrap(),
        (0..200).step_by(2).collect::<Vec<_>>()
    );
    assert_eq!(context.map(0..8, |_| Ok(context.threads())).unwrap(), [1; 8]);
    let failure = context.for_each(0..100, |item| {
        if item < 40 { Ok(()) } else { Err(zt_core::Error::invalid(item)) }
    });
    assert_eq!(failure.unwrap_err().message(), "40");
    let stopped = context.with_interrupt(|| true).for_each(0..2, |_| Ok(()));
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
}
