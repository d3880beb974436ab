//! Pickles assembled here, in the legacy container, for what torch does not write.

use zt_torch::zt_core::{Archive, ErrorKind, Result};

use crate::{names, open};

/// A checkpoint whose one storage, `0`, holds the bytes 1 to 4.
fn checkpoint(pickle: &[u8]) -> Result<Archive> {
    let preamble = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}.";
    let storages = b"]U\x010a.\x04\0\0\0\0\0\0\0\x01\x02\x03\x04";
    open([preamble, &storage(b"")[..], b"0", pickle, b".", storages].concat())
}

fn storage(view: &[u8]) -> Vec<u8> {
    [b"(U\x07storagectorch\nByteStorage\nU\x010U\x03cpuK\x04", view, b"tQ"].concat()
}

fn tensor(storage: &[u8], offset: u8, len: u8, stride: u8) -> Vec<u8> {
    let place = [b'K', offset, b'K', len, 0x85, b'K', stride, 0x85];
    [b"ctorch._utils\n_rebuild_tensor_v2\n(", storage, &place, b"\x89}tR"].concat()
}

fn whole() -> Vec<u8> {
    tensor(&storage(b""), 0, 4, 1)
}

fn bytes(archive: &Archive, name: &str) -> Result<Vec<u8>> {
    Ok(archive.entry(name)?.read()?.bytes().to_vec())
}

#[test]
fn an_unknown_call_is_an_unreadable_entry_beside_the_readable_ones() {
    let pickle = [b"}(U\x01w", &whole()[..], b"U\x01xcbuiltins\nprint\nU\x02hi\x85Ru"].concat();
    let archive = checkpoint(&pickle).unwrap();
    assert_eq!(bytes(&archive, "w").unwrap(), [1, 2, 3, 4]);
    let error = bytes(&archive, "x").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("builtins.print"), "{error}");
}

#[test]
fn tensors_inside_an_unknown_instance_are_found() {
    let archive = checkpoint(&[b"cmy\nBox\n)\x81}U\x01w", &whole()[..], b"sb"].concat()).unwrap();
    assert_eq!(names(&archive), ["w"]);
    assert_eq!(archive.attributes().to_string(), r#"{"__class__": "my.Box"}"#);
}

#[test]
fn a_view_must_stay_inside_its_storage() {
    for (offset, len, stride) in [(0, 5, 1), (1, 4, 1), (0, 3, 2), (4, 1, 0)] {
        let archive = checkpoint(&tensor(&storage(b""), offset, len, stride)).unwrap();
        assert_eq!(bytes(&archive, "data").unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn an_old_storage_view_shifts_and_bounds_its_tensors() {
    let view = storage(b"(U\x01vK\x01K\x02t");
    assert_eq!(bytes(&checkpoint(&tensor(&view, 1, 1, 1)).unwrap(), "data").unwrap(), [3]);
    assert!(bytes(&checkpoint(&tensor(&view, 1, 2, 1)).unwrap(), "data").is_err());
}

#[test]
fn names_that_collide_are_both_kept() {
    let (first, second) = (whole(), tensor(&storage(b""), 3, 1, 1));
    let archive = checkpoint(&[b"}(K\x01", &first[..], b"U\x011", &second, b"u"].concat()).unwrap();
    assert_eq!(names(&archive), ["1", "1#2"]);
    assert_eq!(bytes(&archive, "1#2").unwrap(), [4]);
    assert_eq!(archive.remarks().len(), 1);
}

#[test]
fn a_list_that_holds_itself_gets_a_remark() {
    let archive = checkpoint(&[b"]q\0(", &whole()[..], b"h\0e"].concat()).unwrap();
    assert_eq!(names(&archive), ["0"]);
    assert!(archive.remarks()[0].contains("refers back"));
}

#[test]
fn a_self_expanding_pickle_is_refused() {
    let doubling = b"2\x86".repeat(60);
    for seed in [&b"N"[..], b"]", &whole()] {
        let error = checkpoint(&[seed, &doubling].concat()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
    }
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let error = checkpoint(&[&b"N"[..], &[0x85; 500_000]].concat()).unwrap_err();
    assert!(error.message().contains("depth"), "{error}");
}

#[test]
fn malformed_pickles_are_damage() {
    let cases: [&[u8]; 9] = [
        b"a",
        b"t",
        b"h\x07",
        b"}(Nu",
        b"NNa",
        b"NNb",
        b"NN\x93",
        b"\xff",
        b"\x8d\xff\xff\xff\xff\xff\xff\xff\x7f",
    ];
    for pickle in cases {
        let error = checkpoint(pickle).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
        assert!(error.message().starts_with("the pickle"), "{error}");
    }
}

#[test]
fn other_containers_are_named_in_the_refusal() {
    for (file, name) in [(&b"\x80\x04N."[..], "plain pickle"), (b"sys_info\0\0\0", "tar")] {
        assert!(open(file.to_vec()).unwrap_err().message().contains(name));
    }
}
