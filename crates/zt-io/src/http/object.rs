//! One remote object, which must stay the same from request to request.

use std::io::{self, Read, Write};
use std::ops::Range;

use ureq::Body;
use ureq::http::{Response, StatusCode};
use zt_core::{Context, Error, ErrorKind, ReadAt, Result, Source};

use super::cache::{Cache, MIN_FETCH};
use super::client::{Client, Failure, header};

pub(super) fn open(client: Client) -> Result<Source> {
    enum Start {
        Part(Vec<u8>, Identity),
        Whole(Source),
        Refused,
    }
    let start = client.get(Some(0..MIN_FETCH), |response| match response.status() {
        StatusCode::RANGE_NOT_SATISFIABLE => Ok(match header(&response, "Content-Range") {
            Some("bytes */0") => Start::Whole(Source::from_bytes(Vec::<u8>::new())),
            // Some servers refuse every range, or one that reaches past the end.
            _ => Start::Refused,
        }),
        StatusCode::OK => download(response, &client.context).map(Start::Whole),
        _ => {
            let (range, identity) = describe(&response)?;
            let mut head = vec![0; range.end.min(MIN_FETCH) as usize];
            receive(response, range, 0, &mut head)?;
            Ok(Start::Part(head, identity))
        }
    })?;
    Ok(match start {
        Start::Whole(source) => source,
        Start::Refused => client.get(None, |response| download(response, &client.context))?,
        Start::Part(head, identity) => {
            Source::from_reader(Remote { client, identity, cache: Cache::new(head) })
        }
    })
}

/// What tells one version of an object from another.
struct Identity {
    size: u64,
    tag: Option<String>,
    modified: Option<String>,
}

impl Identity {
    fn is_same(&self, other: &Self) -> bool {
        // Copies of one object in different caches can differ in their dates.
        let validators = self
            .tag
            .as_ref()
            .zip(other.tag.as_ref())
            .or(self.modified.as_ref().zip(other.modified.as_ref()));
        self.size == other.size && validators.is_none_or(|(before, now)| before == now)
    }
}

fn changed() -> Error {
    Error::new(ErrorKind::Io, "the object changed on the server while it was being read")
}

fn wrong_range() -> Error {
    Error::new(ErrorKind::Io, "the server did not send the range that was asked for")
}

/// The range that a response holds, and of which object.
fn describe(response: &Response<Body>) -> Result<(Range<u64>, Identity)> {
    let extent = || {
        if response.status() == StatusCode::OK {
            return response.body().content_length().map(|size| (0..size, size));
        }
        let (range, size) =
            header(response, "Content-Range")?.strip_prefix("bytes ")?.split_once('/')?;
        let (first, last) = range.split_once('-')?;
        Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, size.parse().ok()?))
    };
    let (range, size) =
        extent().filter(|(range, size)| range.end <= *size).ok_or_else(wrong_range)?;
    let text = |name| header(response, name).map(str::to_owned);
    Ok((range, Identity { size, tag: text("ETag"), modified: text("Last-Modified") }))
}

fn check_encoding(response: &Response<Body>) -> Result<()> {
    match header(response, "Content-Encoding") {
        None | Some("identity") => Ok(()),
        Some(coding) => {
            Err(Error::unsupported(format!("the server sends the object encoded as {coding:?}")))
        }
    }
}

/// Fills `buffer` with the bytes at `offset`, from a response that holds `range`.
fn receive(
    response: Response<Body>,
    range: Range<u64>,
    offset: u64,
    buffer: &mut [u8],
) -> Result<(), Failure> {
    check_encoding(&response)?;
    let skip =
        offset.checked_sub(range.start).filter(|_| !buffer.is_empty()).ok_or_else(wrong_range)?;
    let mut body = response.into_body().into_reader();
    io::copy(&mut body.by_ref().take(skip), &mut io::sink()).map_err(Failure::broken)?;
    body.read_exact(buffer).map_err(Failure::broken)?;
    // Seeing the end of the body is what returns the connection to the pool.
    let _ = body.read(&mut [0]);
    Ok(())
}

struct Remote {
    client: Client,
    identity: Identity,
    cache: Cache,
}

impl Remote {
    fn fetch(&self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        // A server may send less than was asked for.
        while !buffer.is_empty() {
            let len = self.client.get(Some(offset..offset + buffer.len() as u64), |response| {
                if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
                    return Err(changed().into());
                }
                let (range, identity) = describe(&response)?;
                if !self.identity.is_same(&identity) {
                    return Err(changed().into());
                }
                let len = range.end.saturating_sub(offset).min(buffer.len() as u64) as usize;
                receive(response, range, offset, &mut buffer[..len]).map(|()| len)
            })?;
            offset += len as u64;
            buffer = &mut buffer[len..];
        }
        Ok(())
    }
}

impl ReadAt for Remote {
    fn size(&self) -> u64 {
        self.identity.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.cache.read(offset, buffer, self.size(), |offset, buffer| self.fetch(offset, buffer))
    }
}

/// Keeps all that a server without ranges sends, in a file that has no name.
fn download(response: Response<Body>, context: &Context) -> Result<Source, Failure> {
    check_encoding(&response)?;
    let is_bounded = response.body().content_length().is_some();
    let mut body = response.into_body().into_reader();
    let mut file = tempfile::tempfile().map_err(Error::from)?;
    let (mut block, mut size) = (vec![0; MIN_FETCH as usize], 0);
    while let len @ 1.. = body.read(&mut block).map_err(Failure::broken)? {
        file.write_all(&block[..len]).map_err(Error::from)?;
        size += len as u64;
        context.check_interrupt()?;
        if !is_bounded {
            context.check_decoded_bytes(size)?;
        }
    }
    Ok(Source::from_file(file)?)
}
