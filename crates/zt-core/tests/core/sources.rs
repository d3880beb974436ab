use std::fs;
use std::io::{Read, Seek, SeekFrom};

use zt_core::codec::{Checksum, Layout};
use zt_core::{ByteOrder, DType, Entry, ErrorKind, Source};

use crate::selections::Opaque;

#[test]
fn a_file_truncated_while_open_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [1; 100]).unwrap();
    let entry =
        Entry::raw("x", DType::U8, &[100], Layout::new(Source::open(&file).unwrap())).unwrap();
    file.as_file().set_len(50).unwrap();
    assert_eq!(entry.read().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
#[allow(unsafe_code)]
fn a_mapping_lends_what_it_can_and_copies_the_rest() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [1, 0, 2, 0, 3, 0]).unwrap();
    // SAFETY: the file is this test's own and is not changed.
    let layout = Layout::new(unsafe { Source::map(&file) }.unwrap());
    let entry = |layout| Entry::raw("x", DType::U16, &[2], layout).unwrap();

    let lent = entry(layout.clone().offset(2).checksum(Checksum::crc32(0))).read().unwrap();
    assert!(lent.bytes().is_mapped());
    assert_eq!(lent.as_slice::<u16>().unwrap(), [2, 3]);

    let awkward = entry(layout.offset(1).byte_order(ByteOrder::Big));
    assert!(!awkward.read().unwrap().bytes().is_mapped());
    assert_eq!(awkward.read().unwrap().as_slice::<u16>().unwrap(), [2, 3]);
    let stored = awkward.stored().unwrap();
    assert!(stored.bytes().is_mapped());
    assert_eq!(
        (&**stored.bytes(), stored.strides(), stored.byte_order()),
        (&[0, 2, 0, 3][..], &[2][..], ByteOrder::Big)
    );

    let unmapped = entry(Layout::new(Source::open(&file).unwrap()));
    assert_eq!(unmapped.stored().unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_reader_seeks_and_stops_at_the_end_of_its_slice() {
    let bytes: Vec<u8> = (0..100_000_u32).map(|index| (index % 251) as u8).collect();
    for source in [Source::from_bytes(bytes.clone()), Source::from_reader(Opaque(bytes.clone()))] {
        let mut reader = source.slice(10, 90_000).unwrap().reader();
        for (target, start) in [
            (SeekFrom::Start(5), 15),
            (SeekFrom::End(-3), 90_007),
            (SeekFrom::Start(1 << 40), 90_010),
        ] {
            let mut rest = Vec::new();
            reader.seek(target).unwrap();
            reader.read_to_end(&mut rest).unwrap();
            assert!(rest == bytes[start..90_010]);
        }
    }
}

#[cfg(unix)]
#[test]
fn siblings_outside_the_folder_are_refused() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("model");
    fs::create_dir(&folder).unwrap();
    for path in [folder.join("index"), folder.join("shard"), root.path().join("other")] {
        fs::write(path, b"12").unwrap();
    }
    std::os::unix::fs::symlink("../other", folder.join("link")).unwrap();

    let source = Source::open(folder.join("index")).unwrap();
    assert_eq!(source.sibling("shard").unwrap().size(), 2);
    for name in ["../other", "link", root.path().join("other").to_str().unwrap()] {
        assert_eq!(source.sibling(name).unwrap_err().kind(), ErrorKind::Damaged, "{name}");
    }
    let in_memory = Source::from_bytes(vec![0_u8]).with_name(folder.join("index"));
    assert_eq!(in_memory.sibling("shard").unwrap_err().kind(), ErrorKind::Unsupported);
}
