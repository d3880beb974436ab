//! Streams that Python's zlib wrote, and round trips.

use std::io::{ErrorKind, Read};

use zt_deflate::{Deflater, End, Inflated, Inflater, Stream, Wrapper, deflate_segment};

const WRAPPERS: [Wrapper; 3] = [Wrapper::Raw, Wrapper::Zlib, Wrapper::Gzip];

/// `zlib.compress(b"hello hello hello")`.
const HELLO: &[u8] = b"\x78\x9c\xcb\x48\xcd\xc9\xc9\x57\xc8\x40\x90\x00\x3a\x2e\x06\x7d";

fn sample() -> Vec<u8> {
    (0..40_000_u32).flat_map(|n| ((n * n) >> 7).to_le_bytes()).collect()
}

fn deflate(wrapper: Wrapper, input: &[u8]) -> Vec<u8> {
    Deflater::new(6).and_then(|mut deflater| deflater.deflate(wrapper, input)).expect("a stream")
}

#[test]
fn each_way_of_ending_is_told_apart() {
    let mut inflater = Inflater::new();
    let mut ending = |input: &[u8], len: usize| {
        let mut output = vec![0; len];
        let Inflated { len, end } = inflater.inflate(Wrapper::Zlib, input, &mut output);
        assert_eq!(output[..len], b"hello hello hello"[..len]);
        (len, end)
    };
    assert_eq!(ending(HELLO, 17), (17, End::Whole));
    assert_eq!(ending(HELLO, 30), (17, End::Whole));
    assert_eq!(ending(HELLO, 16), (16, End::Longer));
    let unsummed = &HELLO[..HELLO.len() - 4];
    assert_eq!(ending(unsummed, 17), (17, End::Cut));
    assert_eq!(ending(&[unsummed, &[0; 4]].concat(), 17), (17, End::Corrupt));
}

#[test]
fn a_cut_stream_gives_a_true_prefix_either_way() {
    let sample = sample();
    for wrapper in WRAPPERS {
        let stream = deflate(wrapper, &sample);
        let mut output = vec![0; sample.len()];
        Inflater::new().inflate_exact(wrapper, &stream, &mut output).unwrap();
        assert_eq!(output, sample);

        let cut = &stream[..stream.len() / 2];
        let Inflated { len, end } = Inflater::new().inflate(wrapper, cut, &mut output);
        assert!(end == End::Cut && len > sample.len() / 4 && output[..len] == sample[..len]);
        let mut streamed = Vec::new();
        let error = Stream::new(wrapper, cut).read_to_end(&mut streamed).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
        assert_eq!(streamed, sample[..len]);
    }
}

#[test]
fn gzip_members_and_raw_segments_join() {
    let members = [deflate(Wrapper::Gzip, b"one "), deflate(Wrapper::Gzip, b"two")];
    let segments = [deflate_segment(b"one ", false), deflate_segment(b"two", true)];
    for (wrapper, parts) in [(Wrapper::Gzip, members), (Wrapper::Raw, segments.map(Result::unwrap))]
    {
        let (stream, mut output, mut streamed) = (parts.concat(), [0; 7], Vec::new());
        Inflater::new().inflate_exact(wrapper, &stream, &mut output).unwrap();
        Stream::new(wrapper, &stream[..]).read_to_end(&mut streamed).unwrap();
        assert_eq!((&output, &streamed[..]), (b"one two", &b"one two"[..]));
    }
}
