use std::sync::{Arc, Mutex};

use zt_core::codec::{Confidence, Decoder, Layout, Output};
use zt_core::{
    Archive, Context, DType, Entry, ErrorKind, Format, Limits, ReadAt, Registry, Result, Source,
};

/// Files of this format start with its name, then give their length as a power of two.
struct Named(&'static [&'static str], Confidence);

struct Panicking;

impl Decoder for Panicking {
    fn decode(&self, _: &mut Output<'_>, _: &Context) -> Result<()> {
        panic!("a bug in a codec")
    }
}

impl Format for Named {
    fn name(&self) -> &'static str {
        self.0[0]
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.0
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        self.1.when(self.1 == Confidence::IfNamed || head.starts_with(self.name().as_bytes()))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let [power] = source.array(3)?;
        Ok(Entry::decoded("data", DType::U8, &[1 << power], Panicking)?.into())
    }
}

fn open(bytes: &[u8], name: &str, context: &Context) -> Result<Archive> {
    let mut registry = Registry::new();
    registry.register(Named(&["raw"], Confidence::IfNamed));
    registry.register(Named(&["one"], Confidence::Likely));
    registry.register(Named(&["two"], Confidence::Certain));
    registry.open(&Source::from_bytes(bytes.to_vec()).with_name(name), context)
}

#[test]
fn content_outranks_the_extension_and_earns_a_remark() {
    let archive = open(b"one\0", "x.RAW", &Context::new()).unwrap();
    assert_eq!(archive.format(), Some("one"));
    assert_eq!(archive.remarks(), ["the name says raw, but the content is one"]);
    assert!(open(b"one\0", "x", &Context::new()).unwrap().remarks().is_empty());
}

#[test]
fn a_format_with_no_signature_needs_its_extension() {
    assert_eq!(open(b"???\0", "x.raw", &Context::new()).unwrap().format(), Some("raw"));
    assert_eq!(open(b"???\0", "x", &Context::new()).unwrap_err().kind(), ErrorKind::UnknownFormat);
}

#[test]
fn a_parser_shares_the_head_with_detection_and_an_entry_reads_anew() -> Result<()> {
    /// Every byte is the number of reads so far.
    struct Counting(Arc<Mutex<u8>>);

    impl ReadAt for Counting {
        fn size(&self) -> u64 {
            6
        }

        fn read_at(&self, _: u64, buffer: &mut [u8]) -> Result<()> {
            let mut reads = self.0.lock().unwrap();
            *reads += 1;
            buffer.fill(*reads);
            Ok(())
        }
    }

    struct Rest;

    impl Format for Rest {
        fn name(&self) -> &'static str {
            "rest"
        }

        fn extensions(&self) -> &'static [&'static str] {
            &[]
        }

        fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
            Confidence::Certain
        }

        fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
            let rest = source.slice(2, 3)?;
            assert_eq!(std::io::read_to_string(rest.reader())?, "\x01\x01\x01");
            assert!(rest.array::<4>(0).is_err());
            Ok(Entry::raw("data", DType::U8, &[3], Layout::new(rest))?.into())
        }
    }

    let (mut registry, reads) = (Registry::new(), Arc::default());
    registry.register(Rest);
    let source = Source::from_reader(Counting(Arc::clone(&reads)));
    let archive = registry.open(&source, &Context::new())?;
    assert_eq!(*reads.lock().unwrap(), 1);
    assert_eq!(archive.primary()?.read()?.bytes()[..], [2; 3]);
    Ok(())
}

#[test]
fn a_web_page_under_a_known_extension_is_damage() {
    let error = open(b"\n<!DOCTYPE html><p>404", "x.two", &Context::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
    assert_eq!(error.to_string(), "x.two: the name says two, but the content is an HTML page");
}

#[test]
fn a_panic_in_a_codec_is_an_error_that_names_the_file() {
    let error =
        open(b"one\x01", "x.one", &Context::new()).unwrap().primary().unwrap().read().unwrap_err();
    assert_eq!((error.kind(), error.format()), (ErrorKind::Damaged, Some("one")));
    assert!(
        error.to_string().starts_with("x.one: ") && error.message().contains("a bug in a codec")
    );
}

#[test]
fn a_tiny_file_that_claims_terabytes_is_neither_read_nor_streamed() {
    let archive = open(b"one\x2a", "x", &Context::new()).unwrap();
    let entry = archive.primary().unwrap();
    for error in
        [entry.read().unwrap_err(), entry.pieces().unwrap_err(), archive.verify().unwrap_err()]
    {
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert!(error.message().contains("max_decoded_bytes"));
    }
}

#[test]
fn limits_are_the_callers_to_set() {
    let context = |limits| Context::new().with_limits(limits);
    let small = open(b"one\x04", "x", &context(Limits::new().max_decoded_bytes(15))).unwrap();
    assert_eq!(small.primary().unwrap().read().unwrap_err().kind(), ErrorKind::LimitExceeded);
    assert_eq!(
        open(b"one\0", "x", &context(Limits::new().max_entries(0))).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
}

#[test]
fn a_failed_allocation_is_an_error() {
    let error = Context::new()
        .with_limits(Limits::new().max_decoded_bytes(u64::MAX))
        .allocate(1 << 62)
        .unwrap_err();
    assert!(error.message().starts_with("out of memory"));
}

#[test]
fn a_missing_entry_is_reported_with_those_there_are() {
    let error = open(b"one\0", "x", &Context::new()).unwrap().entry("weights").unwrap_err();
    assert_eq!(error.to_string(), "x: there is no entry \"weights\"; the entries are \"data\"");
}

/// A decoder may hand what it is given to another thread.
const _: () = {
    const fn is_sent<T: Send>() {}
    const fn is_shared<T: Send + Sync>() {}
    is_sent::<zt_core::codec::Output<'_>>();
    is_shared::<zt_core::codec::Verification<'_>>();
};
