//! One remote object, which must stay the same from request to request.

use std::io::{self, Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ureq::http::StatusCode;
use zt_core::{Context, Error, ReadAt, Result, Source};

use super::cache::{BLOCK, Cache};
use super::client::Client;
use super::failure::Failure;
use super::reply::{Reply, Version, changed, wrong_range};
use super::transport::MAX_CONNECTIONS;

/// A smaller part would spend more on its connection than it saves.
const MIN_PART: usize = 4 << 20;

enum Start {
    /// The first bytes.
    Part(Vec<u8>, Version),
    Whole(Source),
    Refused,
}

pub(super) fn open(client: Client) -> Result<Source> {
    let context = client.context();
    let start = client.get(Some(&format!("0-{}", BLOCK - 1)), |reply| match reply.status() {
        StatusCode::OK => download(reply, context).map(Start::Whole),
        StatusCode::RANGE_NOT_SATISFIABLE => Ok(match reply.version().size {
            Some(0) => Start::Whole(Source::from_bytes(Vec::<u8>::new())),
            // Some servers refuse every range, or one that reaches past the end.
            _ => Start::Refused,
        }),
        _ => {
            let version = reply.version();
            let mut head = vec![0; reply.range()?.end.min(BLOCK) as usize];
            receive(reply, 0, &mut head, &mut 0)?;
            Ok(Start::Part(head, version))
        }
    })?;
    match start {
        Start::Whole(source) => return Ok(source),
        Start::Part(head, mut version) => {
            if version.size.is_none() {
                version.size =
                    measure(&client, &version)?.filter(|&size| size >= head.len() as u64);
            }
            if let Some(size) = version.size {
                let (cache, whole) = (Cache::new(size, head), OnceLock::new());
                return Ok(Source::from_reader(Remote { client, version, size, cache, whole }));
            }
        }
        Start::Refused => {}
    }
    client.get(None, |reply| download(reply, context))
}

/// A server need not state the size, but then the position of the last byte tells it.
fn measure(client: &Client, version: &Version) -> Result<Option<u64>> {
    client.get(Some("-1"), |reply| {
        version.check_same(&reply.version())?;
        // Some take the range for `0-1`.
        let last = reply.range().ok().filter(|range| range.end - range.start == 1);
        Ok(last.map(|range| range.end))
    })
}

/// Fills `buffer` with the bytes at `offset`, as far as a 206 has them. `filled` grows with each
/// byte that arrives, even if the rest does not.
fn receive(
    reply: Reply,
    offset: u64,
    buffer: &mut [u8],
    filled: &mut usize,
) -> Result<(), Failure> {
    let range =
        Some(reply.range()?).filter(|range| range.contains(&offset)).ok_or_else(wrong_range)?;
    let len = (range.end - offset).min(buffer.len() as u64) as usize;
    let mut body = reply.into_body()?;
    io::copy(&mut body.by_ref().take(offset - range.start), &mut io::sink())
        .map_err(Failure::broken)?;
    let mut rest = &mut buffer[..len];
    while !rest.is_empty() {
        let len = body.read(rest).map_err(Failure::broken)?;
        if len == 0 {
            return Err(Failure::broken(io::ErrorKind::UnexpectedEof.into()));
        }
        *filled += len;
        rest = &mut rest[len..];
    }
    // Seeing the end of the body is what returns the connection to the pool.
    let _ = body.read(&mut [0]);
    Ok(())
}

struct Remote {
    client: Client,
    version: Version,
    size: u64,
    cache: Cache,
    /// A copy, once the server has stopped following ranges.
    whole: OnceLock<Source>,
}

impl Remote {
    fn fetch(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let whole = match self.whole.get() {
            Some(whole) => whole,
            None if self.fetch_parts(offset, buffer)? => return Ok(()),
            None => {
                let whole = self.client.get(None, |reply| {
                    self.version.check_same(&reply.version())?;
                    download(reply, self.client.context())
                })?;
                self.whole.get_or_init(|| whole)
            }
        };
        if whole.size() == self.size { whole.read_at(offset, buffer) } else { Err(changed()) }
    }

    /// As [`fetch_range`](Self::fetch_range), on several connections if there is much to fetch.
    /// They wait more than they work, so there are more of them than cores.
    fn fetch_parts(&self, offset: u64, buffer: &mut [u8]) -> Result<bool> {
        let context = self.client.context();
        let count = (buffer.len() / MIN_PART).min(MAX_CONNECTIONS);
        let has_failed = AtomicBool::new(false);
        if count < 2 || context.threads() == 1 {
            return self.fetch_range(offset, buffer, &has_failed);
        }
        let part_len = buffer.len().div_ceil(count);
        let parts = buffer.chunks_mut(part_len).enumerate();
        let outcomes = context.clone().with_threads(count).map(parts, |(number, part)| {
            let outcome = self.fetch_range(offset + (number * part_len) as u64, part, &has_failed);
            outcome.inspect_err(|_| has_failed.store(true, Relaxed))
        })?;
        Ok(!outcomes.contains(&false))
    }

    /// Fills `buffer`, going on from where a transfer broke or the server stopped. False if the
    /// server no longer follows ranges.
    fn fetch_range(&self, offset: u64, buffer: &mut [u8], has_failed: &AtomicBool) -> Result<bool> {
        let last = offset + buffer.len() as u64 - 1;
        let (mut retries, mut filled, mut ignored) = (self.client.retries(), 0, 0);
        // A cache may ignore a range once, while it fetches the object itself.
        while filled < buffer.len() && ignored < 2 {
            // The part that failed has the error to tell.
            if has_failed.load(Relaxed) {
                return Ok(false);
            }
            let (before, first) = (filled, offset + filled as u64);
            let outcome = self.client.request(Some(&format!("{first}-{last}"))).and_then(|reply| {
                self.version.check_same(&reply.version())?;
                match reply.status() {
                    StatusCode::OK => ignored += 1,
                    StatusCode::RANGE_NOT_SATISFIABLE => return Err(changed().into()),
                    _ => receive(reply, first, &mut buffer[before..], &mut filled)?,
                }
                Ok(())
            });
            if filled > before {
                retries.reset();
            }
            outcome.or_else(|failure| retries.pause(failure))?;
        }
        Ok(filled == buffer.len())
    }
}

impl ReadAt for Remote {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let fetch = |offset, buffer: &mut [u8]| self.fetch(offset, buffer);
        self.cache.read(offset, buffer, self.client.context(), &fetch)
    }
}

/// Keeps all that a server without ranges sends, in a file that has no name.
fn download(reply: Reply, context: &Context) -> Result<Source, Failure> {
    let is_bounded = reply.version().size.is_some();
    let mut body = reply.into_body()?;
    let mut file = tempfile::tempfile().map_err(Error::from)?;
    let (mut block, mut size) = (vec![0; BLOCK as usize], 0);
    while let len @ 1.. = body.read(&mut block).map_err(Failure::broken)? {
        file.write_all(&block[..len]).map_err(Error::from)?;
        size += len as u64;
        if !is_bounded {
            context.check_decoded_bytes(size)?;
        }
    }
    Ok(Source::from_file(file)?)
}
