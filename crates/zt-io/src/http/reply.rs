//! What a response says of the bytes that it brings.

use std::io::Read;
use std::ops::Range;

use ureq::Body;
use ureq::http::{Response, StatusCode};
use zt_core::{Error, ErrorKind, Result};

/// S3 keeps `aws-chunked` from the upload, although it sends the bytes plain.
const PLAIN_ENCODINGS: [&str; 3] = ["", "identity", "aws-chunked"];

pub(super) struct Reply(pub(super) Response<Body>);

/// What tells one version of an object from another.
pub(super) struct Version {
    pub(super) size: Option<u64>,
    tag: Option<String>,
    modified: Option<String>,
}

impl Version {
    pub(super) fn check_same(&self, other: &Self) -> Result<()> {
        // Copies of one object in different caches can differ in their dates.
        let tags = self.tag.as_ref().zip(other.tag.as_ref());
        let validators = tags.or(self.modified.as_ref().zip(other.modified.as_ref()));
        let is_same = self.size.zip(other.size).is_none_or(|(before, now)| before == now)
            && validators.is_none_or(|(before, now)| before == now);
        if is_same { Ok(()) } else { Err(changed()) }
    }
}

pub(super) fn changed() -> Error {
    Error::new(ErrorKind::Io, "the object changed on the server while it was being read")
}

pub(super) fn wrong_range() -> Error {
    Error::new(ErrorKind::Io, "the server did not send the range that was asked for")
}

impl Reply {
    pub(super) fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    /// The two halves of `Content-Range` (RFC 9110, section 14.4), either of which may be `*`.
    fn content_range(&self) -> Option<(&str, &str)> {
        let (unit, rest) = self.header("Content-Range")?.split_once(' ')?;
        rest.trim().split_once('/').filter(|_| unit.eq_ignore_ascii_case("bytes"))
    }

    /// The part of the object that a 206 holds.
    pub(super) fn range(&self) -> Result<Range<u64>> {
        let range = || {
            let (first, last) = self.content_range()?.0.split_once('-')?;
            Some(first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?)
        };
        let size = self.version().size.unwrap_or(u64::MAX);
        range().filter(|range| !range.is_empty() && range.end <= size).ok_or_else(wrong_range)
    }

    pub(super) fn version(&self) -> Version {
        let size = match self.status() {
            StatusCode::OK => self.0.body().content_length(),
            _ => self.content_range().and_then(|(_, size)| size.parse().ok()),
        };
        // A cache that may compress marks the tag as weak (section 8.8.3.2).
        let tag = self
            .header("ETag")
            .map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned());
        Version { size, tag, modified: self.header("Last-Modified").map(str::to_owned) }
    }

    pub(super) fn into_body(self) -> Result<impl Read> {
        for value in self.0.headers().get_all("Content-Encoding") {
            let value = String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
            if let Some(coding) =
                value.split(',').map(str::trim).find(|coding| !PLAIN_ENCODINGS.contains(coding))
            {
                return Err(Error::unsupported(format!(
                    "the server sends the object encoded as {coding:?}"
                )));
            }
        }
        Ok(self.0.into_body().into_reader())
    }
}
