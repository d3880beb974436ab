use std::fs;

use twox_hash::XxHash3_64;
use zt_ztensor::zt_core::{Context, Entry, Error, ErrorKind, Format, Source, Tensor};
use zt_ztensor::{Version, Ztensor};

use crate::{container, edited, fixture, open, replace};

/// One dense object `t` of two bytes at offset 4096.
const MANIFEST: &[u8] =
    b"\xa1gobjects\xa1at\xa3eparts\xa1ddata\xa2dblob\x82\x19\x10\0\x02edtypebu8eshape\x81\x02flayoutedense";

fn assert_damage(error: &Error, problem: &str) {
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
    assert!(error.message().contains(problem), "wanted {problem:?}, got {error}");
}

#[test]
fn cbor_that_is_not_deterministic_is_refused() {
    let with = |value: &[u8]| open(container(&[], &[b"\xa2ax", value, b"gobjects\xa0"].concat()));
    assert!(with(b"\xf9\x7e\0").is_ok());
    let deep = [&[0x81; 40][..], &[0]].concat();
    let cases: [(&[u8], &str); 8] = [
        (b"\x18\x01", "shortest"),
        (b"\xfa\x3f\x80\0\0", "shortest"),
        (b"\xf9\x7e\x01", "shortest"),
        (b"\x9f\xff", "indefinite"),
        (b"\xc0\0", "tag"),
        (b"\xa2ab\0aa\0", "out of order"),
        (b"\x9b\x7f\xff\xff\xff\xff\xff\xff\xff", "cut short"),
        (&deep, "nesting"),
    ];
    for (value, problem) in cases {
        assert_damage(&with(value).unwrap_err(), problem);
    }
}

#[test]
fn manifests_that_break_a_rule_are_refused() {
    assert!(open(container(&[1, 2], MANIFEST)).is_ok());
    let cases: [(&[u8], &[u8], &str); 8] = [
        (b"\x19\x10\0", b"\x19\x10\x40", "aligned"),
        (b"\x19\x10\0", b"\0", "outside"),
        (b"\x19\x10\0", b"\x19\x30\0", "outside"),
        (b"\x19\x10\0", b"\x19\x20\0", "overlap"),
        (b"\x81\x02", b"\x81\x03", "3 elements"),
        (b"bu8", b"bu7", "storage type"),
        (b"at", b"`", "name is empty"),
        (b"ddata", b"dbody", "exactly the parts"),
    ];
    for (old, new, problem) in cases {
        assert_damage(
            &open(container(&[1, 2], &replace(MANIFEST, old, new))).unwrap_err(),
            problem,
        );
    }
}

#[test]
fn a_changed_manifest_fails_its_hash() {
    assert_damage(&open(replace(&fixture("v2.zt"), b"tiny", b"tinY")).unwrap_err(), "hash");
}

#[test]
fn quantized_groups_must_fit_their_parameters() {
    assert_damage(&open(edited(b"dbits\x04", b"dbits\x02")).unwrap_err(), "`packing`");
    assert_damage(&open(edited(b"size\x10", b"size\x08")).unwrap_err(), "\"scales\"");
    assert_damage(&open(edited(b"gimplied", b"ftensor")).unwrap_err(), "parts data, scales, zeros");
}

#[test]
fn an_unknown_type_or_encoding_spoils_only_its_own_entry() {
    for (file, name) in
        [(edited(b"dbool", b"dtrit"), "mask"), (edited(b"seekable/1", b"seekable/9"), "ids")]
    {
        let archive = open(file).unwrap();
        assert_eq!(archive.entry(name).unwrap().read().unwrap_err().kind(), ErrorKind::Unsupported);
        assert!(archive.entry("weight").unwrap().read().is_ok());
    }
}

#[test]
fn a_changed_blob_fails_in_every_version_and_encoding() {
    let tensor = Tensor::from_vec(&[4], b"zqxj".to_vec()).unwrap();
    for version in [Version::V1_2, Version::V2] {
        for compress in [false, true] {
            let format = Ztensor::new().version(version).compress(compress);
            let file = format.encode(&(&tensor).into(), &Context::new()).unwrap();
            let report = open(file.clone()).unwrap().verify().unwrap();
            assert_eq!(report.entries().next().unwrap().1.name(), "checksummed");

            let archive = open(replace(&file, b"zqxj", b"zqxJ")).unwrap();
            assert_eq!(archive.primary().unwrap().read().unwrap_err().kind(), ErrorKind::Damaged);
            assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Damaged);
        }
    }
}

#[test]
fn a_sha256_digest_is_checked() {
    let mut file = fixture("v1_2.zt");
    file[64] ^= 1;
    assert_damage(&open(file).unwrap().entry("weight").unwrap().read().unwrap_err(), "sha256");
}

#[test]
fn zstd_must_give_exactly_the_stated_size() {
    for (shape, problem) in [(b"\x81\x19\x01\x2b", "longer"), (b"\x81\x19\x01\x2d", "ends early")] {
        let archive = open(replace(&fixture("v1_1.zt"), b"\x81\x19\x01\x2c", shape)).unwrap();
        assert_damage(&archive.entry("ids").unwrap().read().unwrap_err(), problem);
    }
}

#[test]
fn a_bool_must_be_zero_or_one() {
    let manifest =
        replace(&replace(MANIFEST, b"\xa2dblob", b"\xa3dblob"), b"edtype", b"dtypedbooledtype");
    let read = |data| {
        open(container(data, &manifest)).unwrap().entries().first().map(Entry::read).unwrap()
    };
    assert_eq!(read(&[1, 0]).unwrap().as_slice::<bool>().unwrap(), [true, false]);
    assert_damage(&read(&[1, 2]).unwrap_err(), "bool");
}

#[test]
fn a_shard_is_found_beside_its_root_and_must_be_the_one_described() {
    let shard = container(&[7, 8], b"\xa1gobjects\xa0");
    let (size, digest) = (shard.len() as u16, format!("xxh3:{:016x}", XxHash3_64::oneshot(&shard)));
    let table =
        [&b"fshards\xa1aa\xa2dsize\x19"[..], &size.to_be_bytes(), b"fdigestu", digest.as_bytes()]
            .concat();
    let objects =
        replace(&replace(&MANIFEST[1..], b"\xa2dblob", b"\xa3dblob"), b"bu8", b"bu8eshardaa");
    let manifest = [b"\xa2", &table[..], &objects].concat();

    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("model.zt");
    fs::write(&root, container(&[], &manifest)).unwrap();
    let model = || Ztensor::new().open(&Source::open(&root).unwrap(), &Context::new()).unwrap();
    let read = || model().entries()[0].read();
    assert_eq!(read().unwrap_err().kind(), ErrorKind::Io);

    let put = |bytes: &[u8]| fs::write(folder.path().join("model-a.zt"), bytes).unwrap();
    put(&shard);
    assert_eq!(read().unwrap().as_slice::<u8>().unwrap(), [7, 8]);
    assert!(model().verify().is_ok());
    put(&replace(&shard, &[7, 8], &[7, 9]));
    assert_damage(&model().verify().unwrap_err(), "shard a");
    put(&shard[1..]);
    assert_damage(&read().unwrap_err(), "not the shard");

    let escaping = replace(&manifest, b"\xa1aa", b"\xa1d../a");
    assert_damage(&open(container(&[], &escaping)).unwrap_err(), "shard's name");
}

#[test]
fn files_that_were_joined_are_refused() {
    for name in ["v0_1.zt", "v1_0.zt", "v1_2.zt", "v2.zt"] {
        assert!(open(fixture(name)).unwrap().remarks().is_empty(), "{name}");
        let error = open(fixture(name).repeat(2)).unwrap_err();
        assert!(error.message().contains("joined"), "{name}: {error}");
    }
}
