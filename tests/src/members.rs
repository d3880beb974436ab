//! The files inside tars and zips.

use std::io::{Cursor, Write};

use zt::{Context, ErrorKind, Members, Result, Source};

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.add_directory("folder", zip::write::SimpleFileOptions::default()).unwrap();
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn open(bytes: Vec<u8>) -> Result<Members> {
    Members::open(Source::from_bytes(bytes).with_name("shard"), &Context::new())
}

fn list(members: Members) -> Vec<Result<(String, Vec<u8>)>> {
    members
        .map(|member| member.and_then(|it| Ok((it.name().to_owned(), it.bytes()?.to_vec()))))
        .collect()
}

#[test]
fn every_kind_of_collection_gives_its_members_in_stored_order() {
    let (long_name, large) = ("n".repeat(150) + ".txt", vec![7; 17 << 20]);
    let stored: [(&str, &[u8]); 4] =
        [("b.cls", b"3"), (&long_name, b""), ("large", &large), ("a/é.txt", &[1; 512])];
    let piped = Members::from_stream(Cursor::new(tar(&stored)), "-", &Context::new());
    let joined = [tar(&stored[..1]), tar(&stored[1..])].concat();
    for members in
        [open(tar(&stored)), open(gzip(&tar(&stored))), open(zip(&stored)), piped, open(joined)]
    {
        let found: Vec<_> = list(members.unwrap()).into_iter().map(Result::unwrap).collect();
        assert!(found.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).eq(stored));
    }
}

#[test]
fn a_cut_shard_gives_its_whole_members_and_then_names_the_place() {
    let whole = tar(&[("a.txt", &[1; 600]), ("b.txt", &[2; 600])]);
    // Between the members, in a header, and in a member's content.
    for len in [1536, 1600, 2100] {
        let [Ok((name, _)), Err(error)] = &list(open(whole[..len].to_vec()).unwrap())[..] else {
            panic!("cut to {len}")
        };
        assert_eq!((name.as_str(), error.kind()), ("a.txt", ErrorKind::Damaged));
        assert!(
            error.to_string().starts_with("shard: damaged tar at byte 1536, after \"a.txt\""),
            "{error}"
        );
    }
    let zipped = gzip(&whole);
    assert!(list(open(zipped[..zipped.len() - 4].to_vec()).unwrap()).last().unwrap().is_err());
    assert_eq!(open(b"neither".to_vec()).unwrap_err().kind(), ErrorKind::UnknownFormat);
}

#[test]
fn a_sparse_member_that_claims_an_exabyte_is_refused_whatever_its_name() {
    for name in ["a", "a/"] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::GNUSparse);
        header.set_size(0);
        let fields = header.as_gnu_mut().unwrap();
        fields.name[..name.len()].copy_from_slice(name.as_bytes());
        fields.set_real_size(1 << 60);
        fields.sparse[0].set_offset(1 << 60);
        fields.sparse[0].set_length(0);
        header.set_cksum();
        let found = list(open([header.as_bytes(), &[0; 1024][..]].concat()).unwrap());
        assert_eq!(found[0].as_ref().unwrap_err().kind(), ErrorKind::LimitExceeded, "{name}");
    }
}

#[test]
fn a_damaged_member_of_a_zip_costs_only_itself() {
    let mut bytes = zip(&[("a.txt", b"0123456789"), ("b.txt", b"fine")]);
    let content = bytes.windows(5).position(|name| name == b"a.txt").unwrap() + 8;
    bytes[content] ^= 1;
    let [Err(error), Ok(_)] = &list(open(bytes).unwrap())[..] else { panic!() };
    assert!(error.to_string().starts_with("shard:a.txt: "), "{error}");
}

#[test]
fn samples_group_neighbours_by_the_name_before_the_first_dot() {
    let names = ["v1.0/1.jpg", "v1.0/._1.jpg", "v1.0/1.seg.PNG", "README", "v1.0/2.jpg"];
    let samples = open(tar(&names.map(|name| (name, &b""[..])))).unwrap().samples();
    let found: Vec<(String, Vec<String>)> = samples
        .map(|sample| sample.unwrap())
        .map(|sample| (sample.key, sample.parts.into_iter().map(|(suffix, _)| suffix).collect()))
        .collect();
    let expected = [("v1.0/1", vec!["jpg", "seg.png"]), ("v1.0/2", vec!["jpg"])];
    assert!(
        found
            .iter()
            .zip(&expected)
            .all(|(found, wanted)| found.0 == wanted.0 && found.1 == wanted.1)
    );
    assert_eq!(found.len(), expected.len());
}
