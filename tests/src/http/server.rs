//! An HTTP server on the loopback interface, whose answers a test decides.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

/// The range of a request that names none.
pub(super) const WHOLE: Range<usize> = 0..usize::MAX;

/// After an answer that ends in this, the server is silent until the client leaves.
pub(super) const STALL: &[u8] = b"stall";

pub(super) struct Request {
    /// How many came before it.
    pub(super) number: usize,
    pub(super) target: String,
    pub(super) range: Range<usize>,
    lines: Vec<String>,
}

impl Request {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let mut fields = self.lines.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The right answer for an object of these bytes.
    pub(super) fn partial(&self, object: &[u8], headers: &str) -> Vec<u8> {
        let Range { start, end } = self.range.start..self.range.end.min(object.len());
        if start >= end {
            return response(416, "", b"");
        }
        let headers =
            format!("Content-Range: bytes {start}-{}/{}\r\n{headers}", end - 1, object.len());
        response(206, &headers, &object[start..end])
    }
}

pub(super) fn response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

#[derive(Default)]
struct Counters {
    requests: AtomicUsize,
    sent: AtomicUsize,
    stopped: AtomicBool,
}

pub(super) struct Server {
    address: SocketAddr,
    counters: Arc<Counters>,
}

impl Server {
    pub(super) fn start(answer: impl Fn(Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), counters: Arc::default() };
        let (counters, answer) = (server.counters.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !counters.stopped.load(SeqCst))
            {
                let (counters, answer) = (counters.clone(), answer.clone());
                thread::spawn(move || serve(&stream, &counters, &*answer));
            }
        });
        server
    }

    pub(super) fn url(&self, target: &str) -> String {
        format!("http://{}/{target}", self.address)
    }

    pub(super) fn requests(&self) -> usize {
        self.counters.requests.load(SeqCst)
    }

    pub(super) fn sent(&self) -> usize {
        self.counters.sent.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.counters.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(
    mut stream: &TcpStream,
    counters: &Counters,
    answer: &dyn Fn(Request) -> Vec<u8>,
) -> Option<()> {
    let lines: Vec<String> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|l| !l.is_empty())
        .collect();
    let target = lines.first()?.strip_prefix("GET ")?.split(' ').next()?.to_owned();
    let range = lines.iter().find_map(|line| {
        line.to_ascii_lowercase().strip_prefix("range: bytes=").map(str::to_owned)
    });
    let range = match range.as_ref().and_then(|range| range.split_once('-')) {
        // A test that expects a suffix finds it among the headers.
        Some(("", _)) => 0..0,
        Some((first, last)) => first.parse().ok()?..last.parse::<usize>().ok()? + 1,
        None => WHOLE,
    };
    let number = counters.requests.fetch_add(1, SeqCst);
    let bytes = answer(Request { number, target, range, lines });
    counters.sent.fetch_add(bytes.len(), SeqCst);
    stream.write_all(&bytes).ok()?;
    if bytes.ends_with(STALL) {
        let _ = stream.read(&mut [0]);
    }
    Some(())
}
