//! HTTP sources, against a server of our own.

mod economy;
mod recovery;
mod secrets;
mod server;
mod siblings;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use zt::{Archive, Entry, ErrorKind, Http, SaveOptions, Tensor};

use self::server::{Request, Server, WHOLE, response};
use crate::fixtures;

fn array() -> Tensor {
    Tensor::from_vec(&[1000, 1000], (0..1_000_000_u32).collect()).unwrap()
}

fn serving(answer: impl Fn(Request, &[u8]) -> Vec<u8> + Send + Sync + 'static) -> Server {
    let object = SaveOptions::new().format("npy").encode(array()).unwrap();
    Server::start(move |request| answer(request, &object))
}

fn load(http: Http, server: &Server) -> zt::Result<Tensor> {
    zt::load(http.open(&server.url("a.npy?X-Signature=secret"), &zt::Context::new())?)
}

#[test]
fn a_slice_of_a_500_mb_npz_moves_under_two_percent_of_it() {
    let mut arrays = Archive::new();
    (0..125)
        .for_each(|index| arrays.push(Entry::from_tensor(&index.to_string(), array())).unwrap());
    let object = SaveOptions::new().format("npz").encode(arrays).unwrap();
    let size = object.len();
    let server = Server::start(move |request| request.partial(&object, ""));

    let rows = zt::open(server.url("big.npz"))
        .unwrap()
        .entry("77")
        .unwrap()
        .select(500..600)
        .unwrap()
        .read()
        .unwrap();
    assert_eq!(rows, Entry::from_tensor("", array()).select(500..600).unwrap().read().unwrap());
    assert!(size > 500_000_000 && server.sent() < size / 50, "{} bytes", server.sent());
}

#[test]
fn small_sequential_reads_are_coalesced() {
    let server = serving(|request, object| request.partial(object, ""));
    let rows = zt::open(server.url("a")).unwrap().primary().unwrap().batches(1).unwrap();
    assert!(rows.flat_map(|row| row.unwrap().bytes().to_vec()).eq(array().bytes().iter().copied()));
    assert!(server.requests() < 10, "{} requests", server.requests());
}

#[test]
fn redirects_keep_the_range() {
    let server = serving(|request, object| match &*request.target {
        "/moved" => request.partial(object, ""),
        _ => response(302, "Location: /moved\r\n", b""),
    });
    assert_eq!(load(Http::new(), &server).unwrap(), array());

    let endless = serving(|_, _| response(302, "Location: /again?secret\r\n", b""));
    let error = load(Http::new(), &endless).unwrap_err().to_string();
    assert!(error.contains("redirects") && !error.contains("secret"), "{error}");
}

#[test]
fn a_server_that_ignores_ranges_is_asked_once() {
    let server = serving(|_, object| response(200, "", object));
    assert_eq!((load(Http::new(), &server).unwrap(), server.requests()), (array(), 1));
}

#[test]
fn a_refused_first_range_does_not_make_an_object_empty() {
    let size = |server: &Server| {
        Http::new().open(&server.url("a"), &zt::Context::new()).map(|source| source.size())
    };
    for headers in ["", "Content-Range: bytes */4000128\r\n"] {
        let server = serving(move |request, object| match request.range {
            WHOLE => response(200, "", object),
            _ => response(416, headers, b""),
        });
        assert_eq!(load(Http::new(), &server).unwrap(), array());
    }
    let stubborn = serving(|_, _| response(416, "", b""));
    assert!(size(&stubborn).unwrap_err().message().contains("416"));

    let empty = serving(|_, _| response(416, "Content-Range: bytes */0\r\n", b""));
    assert_eq!((size(&empty).unwrap(), empty.requests()), (0, 1));
}

#[test]
fn a_server_may_shorten_ranges_or_stop_honouring_them() {
    let shortening = serving(|mut request, object| {
        request.range.end = request.range.end.min(request.range.start + 500_000);
        request.partial(object, "")
    });
    let fickle = serving(|request, object| match request.number {
        0 => request.partial(object, ""),
        _ => response(200, "", object),
    });
    for server in [shortening, fickle] {
        assert_eq!(load(Http::new(), &server).unwrap(), array());
    }
}

#[test]
fn busy_answers_and_broken_transfers_are_retried() {
    let server = serving(|request, object| match request.number {
        0 => response(429, "Retry-After: 0\r\n", b""),
        1 | 3 => response(503, "", b""),
        4 => request.partial(object, "")[..1000].to_vec(),
        _ => request.partial(object, ""),
    });
    assert_eq!(load(Http::new(), &server).unwrap(), array());
}

#[test]
fn retries_are_bounded_and_refusals_are_final() {
    for (status, requests) in [(500, 3), (403, 1), (404, 1)] {
        let server = serving(move |_, _| response(status, "", b""));
        let error = load(Http::new().retries(2), &server).unwrap_err();
        assert_eq!((error.kind(), server.requests()), (ErrorKind::Io, requests));
        assert!(
            error
                .to_string()
                .starts_with(&format!("{}: the server answered {status}", server.url("a.npy")))
        );
        assert!(!format!("{error:?}").contains("secret"));
    }
}

#[test]
fn a_silent_server_times_out() {
    let server = serving(|request, object| {
        std::thread::sleep(Duration::from_secs(20));
        request.partial(object, "")
    });
    let error =
        load(Http::new().timeout(Duration::from_millis(100)).retries(1), &server).unwrap_err();
    assert!(error.message().contains("timed out"), "{error}");
    assert_eq!(error.io_error().unwrap().kind(), std::io::ErrorKind::TimedOut);
}

#[test]
fn an_object_that_changes_is_an_error() {
    let servers = [
        serving(|request, object| {
            request.partial(object, &format!("ETag: \"{}\"\r\n", request.number))
        }),
        serving(|request, object| {
            request.partial(object, &format!("Last-Modified: {}\r\n", request.number))
        }),
        serving(|request, object| request.partial(&object[..object.len() - request.number], "")),
    ];
    for server in servers {
        assert!(load(Http::new(), &server).unwrap_err().message().contains("changed"));
    }
}

#[test]
fn a_range_other_than_the_one_asked_for_is_an_error() {
    let server = serving(|mut request, object| {
        request.range.start += request.number;
        request.partial(object, "")
    });
    assert!(load(Http::new(), &server).unwrap_err().message().contains("range"));
}

#[test]
fn encodings_that_change_nothing_are_accepted() {
    for coding in ["", "Identity", "AWS-Chunked", "aws-chunked, identity", "aws-chunked,gzip"] {
        let headers = format!("Content-Encoding: {coding}\r\n");
        match load(Http::new(), &serving(move |request, object| request.partial(object, &headers)))
        {
            Err(error) => {
                assert!(coding.ends_with("gzip") && error.message().contains("gzip"), "{error}")
            }
            Ok(found) => assert!(found == array() && !coding.ends_with("gzip")),
        }
    }
}

#[test]
fn a_weak_tag_is_the_same_tag() {
    let server = serving(|request, object| {
        request.partial(object, ["ETag: \"a\"\r\n", "ETag: W/\"a\"\r\n"][request.number % 2])
    });
    assert_eq!(load(Http::new(), &server).unwrap(), array());
}

#[test]
fn a_server_need_not_state_the_size() {
    for (follows_suffixes, last_is_whole) in [(true, false), (false, true)] {
        let is_whole = Arc::new(AtomicBool::new(false));
        let seen = is_whole.clone();
        let server = serving(move |request, object| {
            seen.store(request.range == WHOLE, SeqCst);
            let range = match request.header("Range") {
                None => return response(200, "", object),
                Some("bytes=-1") if follows_suffixes => object.len() - 1..object.len(),
                Some("bytes=-1") => return response(416, "", b""),
                Some(_) => request.range,
            };
            let headers = format!("Content-Range: bytes {}-{}/*\r\n", range.start, range.end - 1);
            response(206, &headers, &object[range])
        });
        assert_eq!(
            (load(Http::new(), &server).unwrap(), is_whole.load(SeqCst)),
            (array(), last_is_whole)
        );
    }
}

#[test]
fn every_fixture_reads_the_same_over_http() {
    fixtures::check_each(|path| {
        let bytes = std::fs::read(path).unwrap();
        let Ok(local) = fixtures::open_as(path, &bytes) else { return Ok(()) };
        let server = Server::start(move |request| request.partial(&bytes, ""));
        let remote = zt::open(server.url(path.file_name().unwrap().to_str().unwrap()))
            .map_err(|e| e.to_string())?;
        let tensors =
            |archive| fixtures::readable(archive).unwrap().into_iter().map(|(_, tensor)| tensor);
        if tensors(&local).eq(tensors(&remote)) { Ok(()) } else { Err("the arrays differ".into()) }
    });
}
