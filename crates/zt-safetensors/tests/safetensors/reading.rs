use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use zt_safetensors::Safetensors;
use zt_safetensors::zt_core::{Context, ErrorKind, Format, Limits, ReadAt, Result, Source};

use crate::{file, names, open};

fn tensor(name: &str, dtype: &str, shape: &str, offsets: &str) -> String {
    format!(r#""{name}":{{"dtype":"{dtype}","shape":[{shape}],"data_offsets":[{offsets}]}}"#)
}

fn header(members: &[String]) -> String {
    format!("{{{}}}", members.join(","))
}

#[test]
fn headers_that_break_a_rule_are_damage() {
    let a = || tensor("a", "U8", "4", "0,4");
    let cases = [
        (vec![a(), tensor("b", "U8", "4", "2,6")], "overlap"),
        (vec![a(), tensor("b", "U8", "4", "0,4")], "overlap"),
        (vec![a(), tensor("b", "U8", "2", "6,8")], "hole"),
        (vec![a(), tensor("a", "U8", "4", "4,8")], "two entries"),
        (vec![a(), tensor("b", "U8", "0", "4,3")], "end before they start"),
        (vec![tensor("a", "U8", "9", "0,9")], "cut short"),
        (vec![tensor("a", "F32", "3", "0,8")], "takes 12 bytes"),
        (vec![tensor("a", "F4", "3", "0,2")], "whole blocks"),
        (vec![tensor("a", "U8", "4294967296,4294967296", "0,0")], "larger than any array"),
        (vec![tensor("a", "U8", "-1", "0,1")], "malformed"),
        (vec![r#""__metadata__":{"epoch":1}"#.to_owned()], "malformed"),
    ];
    for (members, problem) in cases {
        let error = open(file(&header(&members), &[0; 8])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
        assert!(error.message().contains(problem), "{error}");
    }
}

#[test]
fn an_unknown_dtype_spoils_only_its_own_entry() {
    let members = [tensor("new", "F3", "8", "0,3"), tensor("old", "U8", "1", "3,4")];
    let archive = open(file(&header(&members), &[1, 2, 3, 4])).unwrap();
    assert_eq!(names(&archive), ["new", "old"]);
    assert_eq!(archive.entries()[0].read().unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(archive.entries()[1].read().unwrap().as_slice::<u8>().unwrap(), [4]);
}

#[test]
fn types_narrower_than_a_byte_stay_packed() {
    let members = [tensor("four", "F4", "2,2", "0,2"), tensor("six", "F6_E2M3", "4", "2,5")];
    let archive = open(file(&header(&members), &[1, 2, 3, 4, 5])).unwrap();
    let row = archive.entries()[0].select(1).unwrap().read().unwrap();
    assert_eq!((&*row.dtype().to_string(), &row.bytes()[..]), ("float4_e2m1fn", &[2][..]));
    assert_eq!(&archive.entries()[1].read().unwrap().bytes()[..], [3, 4, 5]);
}

#[test]
fn trailing_bytes_get_a_remark() {
    let archive = open(file(r#"{"__metadata__":null}"#, b"\n")).unwrap();
    assert_eq!(archive.remarks(), ["the file is longer than its tensors need, by 1 B"]);
}

#[test]
fn the_header_limit_applies() {
    let context = Context::new().with_limits(Limits::new().max_header_bytes(2));
    let error = Safetensors::new().open(&Source::from_bytes(file("{ }", &[])), &context);
    assert_eq!(error.unwrap_err().kind(), ErrorKind::LimitExceeded);
}

struct Watched(Source, Arc<AtomicU64>);

impl ReadAt for Watched {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_max(offset + buffer.len() as u64, Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }
}

#[test]
fn opening_reads_no_tensor_data() {
    let header = header(&[tensor("a", "U8", "4", "0,4")]);
    let reached = Arc::new(AtomicU64::new(0));
    let watched = Watched(Source::from_bytes(file(&header, &[0; 4])), reached.clone());
    Safetensors::new().open(&Source::from_reader(watched), &Context::new()).unwrap();
    assert_eq!(reached.load(Ordering::Relaxed), 8 + header.len() as u64);
}
