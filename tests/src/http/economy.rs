//! How many requests and bytes a read takes.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use zt::{Context, Http, Source};

use super::server::{Server, response};
use crate::fixtures::Random;

fn object(len: usize) -> Arc<Vec<u8>> {
    Arc::new((0..len as u32 / 4).flat_map(u32::to_le_bytes).collect())
}

fn serve(object: &Arc<Vec<u8>>) -> (Server, Source) {
    let object = object.clone();
    let server = Server::start(move |request| request.partial(&object, ""));
    let source = Http::new().open(&server.url("a"), &Context::new()).unwrap();
    (server, source)
}

fn check(source: &Source, object: &[u8], offset: usize, len: usize) {
    assert!(source.bytes(offset as u64, len as u64).unwrap()[..] == object[offset..][..len]);
}

#[test]
fn scattered_reads_on_several_threads_fetch_no_byte_twice() {
    let object = object(20_000_000);
    let (server, source) = serve(&object);
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (source, object, mut random) = (&source, &object, Random(seed));
            scope.spawn(move || {
                for _ in 0..2000 {
                    check(source, object, random.below(object.len() - 500), random.below(500));
                }
            });
        }
    });
    check(&source, &object, 0, object.len());
    assert!(server.sent() < object.len() + 200 * server.requests(), "{} bytes", server.sent());
}

#[test]
fn a_reader_that_keeps_coming_back_is_given_more_room() {
    let object = object(40_000_000);
    let (server, source) = serve(&object);
    for offset in (0..6).flat_map(|_| (0..object.len()).step_by(100_000)) {
        check(&source, &object, offset, 8);
    }
    assert!(server.sent() < object.len() * 21 / 10, "{} bytes", server.sent());
}

#[test]
fn nearby_reads_are_joined_and_distant_ones_are_not() {
    let object = object(16_000_000);
    for (step, most_requests, most_bytes) in [(200_000, 16, 16_100_000), (2_000_000, 8, 600_000)] {
        let (server, source) = serve(&object);
        (0..object.len()).step_by(step).for_each(|offset| check(&source, &object, offset, 8));
        let (requests, sent) = (server.requests(), server.sent());
        assert!(
            requests <= most_requests && sent < most_bytes,
            "{requests} requests, {sent} bytes"
        );
    }
}

#[test]
fn a_large_read_has_several_requests_under_way_at_once() {
    let object = object(13 << 20);
    let (served, arrivals) = (object.clone(), (Mutex::new(0), Condvar::new()));
    let server = Server::start(move |request| {
        if request.number > 0 {
            // No part is answered before all three are asked for.
            let (count, arrival) = &arrivals;
            *count.lock().unwrap() += 1;
            arrival.notify_all();
            let waited = arrival.wait_timeout_while(
                count.lock().unwrap(),
                Duration::from_secs(20),
                |count| *count < 3,
            );
            if waited.unwrap().1.timed_out() {
                return response(400, "", b"");
            }
        }
        request.partial(&served, "")
    });
    let source = Http::new().open(&server.url("a"), &Context::new().with_threads(2)).unwrap();
    check(&source, &object, 0, object.len());
    assert_eq!(server.requests(), 4);
}

#[test]
fn a_server_that_stops_following_ranges_is_downloaded_from_once() {
    let object = object(4_000_000);
    let served = object.clone();
    let server = Server::start(move |request| match request.number {
        0 => request.partial(&served, ""),
        _ => response(200, "", &served),
    });
    let source = Http::new().open(&server.url("a"), &Context::new()).unwrap();
    (0..8).rev().for_each(|step| check(&source, &object, step * 500_000, 8));
    // The two that showed it were dropped unread.
    assert_eq!(server.requests(), 4);
}

#[test]
fn a_redirects_target_is_kept_until_it_expires() {
    let object = object(10_000_000);
    let served = object.clone();
    let store = Server::start(move |request| match (&*request.target, request.number) {
        ("/a?link=0", 5..) => response(403, "", b""),
        _ => request.partial(&served, ""),
    });
    let target = store.url("a");
    let hub = Server::start(move |request| {
        response(302, &format!("Location: {target}?link={}\r\n", request.number), b"")
    });
    let source = Http::new().retries(0).open(&hub.url("a"), &Context::new()).unwrap();
    (1..10).for_each(|step| check(&source, &object, step * 1_000_000, 8));
    assert_eq!((hub.requests(), store.requests()), (2, 11));
}
