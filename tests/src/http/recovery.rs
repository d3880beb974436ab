//! Broken transfers, pauses and interrupts.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use zt::{Context, ErrorKind, Http};

use super::server::{STALL, response};
use super::{array, load, serving};

#[test]
fn a_broken_transfer_goes_on_from_where_it_stopped() {
    let server = serving(|request, object| {
        let mut answer = request.partial(object, "");
        answer.truncate(700_000);
        answer
    });
    // It breaks more often than it may be repeated, but gets further each time.
    assert_eq!(load(Http::new().retries(1), &server).unwrap(), array());
    assert!(server.requests() > 5 && server.sent() < 4_010_000, "{} bytes", server.sent());
}

#[test]
fn a_transfer_is_not_resumed_from_another_version() {
    let server = serving(|request, object| {
        let mut answer = request.partial(object, &format!("ETag: \"{}\"\r\n", request.number / 2));
        answer.truncate(100_000);
        answer
    });
    assert!(load(Http::new(), &server).unwrap_err().message().contains("changed"));
}

/// A pause that is too long to wait for is named in the error, which shows how it was read.
#[test]
fn the_pause_that_a_server_asks_for_is_understood_in_every_form() {
    for headers in [
        "Retry-After: 3600",
        "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun, 06 Nov 1994 09:49:37 GMT",
        "RateLimit: \"daily\";r=70;t=80000, \"resolvers\";r=0;t=3600",
        "RateLimit: limit=100, remaining=0, reset=3600",
        "RateLimit-Reset: 3600",
    ] {
        let server = serving(move |_, _| response(429, &format!("{headers}\r\n"), b""));
        let error = load(Http::new(), &server).unwrap_err();
        assert!(
            error.message().contains("pause of 3600 seconds") && server.requests() == 1,
            "{error}"
        );
    }
    let past = serving(|request, object| match request.number {
        0 => response(503, "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT\r\n", b""),
        _ => request.partial(object, ""),
    });
    assert_eq!(load(Http::new(), &past).unwrap(), array());
}

#[test]
fn an_interrupt_is_heard_during_a_pause_a_silence_and_a_stalled_body() {
    let head = b"HTTP/1.1 206 -\r\nContent-Range: bytes 0-99/100\r\nContent-Length: 100\r\n";
    for answer in [
        response(429, "Retry-After: 60\r\n", b""),
        [&head[..], STALL].concat(),
        [&head[..], b"\r\n", STALL].concat(),
    ] {
        let is_pause = !answer.ends_with(STALL);
        let server = serving(move |_, _| answer.clone());
        // The seventh check can only be made while waiting.
        let checks = AtomicUsize::new(0);
        let context = Context::new().with_interrupt(move || checks.fetch_add(1, SeqCst) == 6);
        let http = Http::new().timeout(Duration::from_secs(60)).retries(is_pause.into());
        let error = http.open(&server.url("a"), &context).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Interrupted, "{error}");
    }
}

#[test]
fn a_stalled_body_times_out_and_is_asked_for_again() {
    let server = serving(|request, object| match request.number {
        0 => [&request.partial(object, "")[..1000], STALL].concat(),
        _ => request.partial(object, ""),
    });
    assert_eq!(load(Http::new().timeout(Duration::from_secs(1)), &server).unwrap(), array());
}
