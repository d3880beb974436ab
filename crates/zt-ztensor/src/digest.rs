//! Digests of blobs and shards, written `<algorithm>:<hexadecimal>`.

use std::hash::Hasher as _;
use std::io::{self, Write};

use sha2::{Digest as _, Sha256};
use twox_hash::XxHash3_64;
use zt_core::codec::{self, Checksum};
use zt_core::{Error, Result, Source};

#[derive(Clone)]
pub(crate) enum Hasher {
    Xxh3(Box<XxHash3_64>),
    Sha256(Sha256),
    Crc32c(u32),
}

impl Hasher {
    pub(crate) fn xxh3() -> Self {
        Self::Xxh3(Box::default())
    }

    fn named(algorithm: &str) -> Option<Self> {
        match algorithm {
            "xxh3" => Some(Self::xxh3()),
            "sha256" => Some(Self::Sha256(Sha256::new())),
            "crc32c" => Some(Self::Crc32c(0)),
            _ => None,
        }
    }

    pub(crate) fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Xxh3(hasher) => hasher.write(bytes),
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::Crc32c(crc) => *crc = crc32c::crc32c_append(*crc, bytes),
        }
    }

    pub(crate) fn finish(self) -> Digest {
        Digest(match self {
            Self::Xxh3(hasher) => format!("xxh3:{:016x}", hasher.finish()),
            Self::Sha256(hasher) => {
                let digits: String = hasher.finalize().iter().map(|b| format!("{b:02x}")).collect();
                format!("sha256:{digits}")
            }
            Self::Crc32c(crc) => format!("crc32c:0x{crc:08X}"),
        })
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A digest as a manifest spells it.
#[derive(Clone)]
pub(crate) struct Digest(pub(crate) String);

impl Digest {
    /// Version 2 allows one spelling (§3.4); older ones add `0x` and use either case.
    pub(crate) fn parse_v2(text: &str) -> Option<Self> {
        let (algorithm, digits) = text.split_once(':')?;
        let is_hex = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        (!algorithm.is_empty() && !digits.is_empty() && is_hex).then(|| Self(text.to_owned()))
    }

    fn digits(&self) -> &str {
        let digits = self.0.split_once(':').map_or("", |(_, digits)| digits);
        digits.strip_prefix("0x").unwrap_or(digits).trim_start_matches('0')
    }

    /// A check against this digest; `None` if its algorithm is unknown.
    pub(crate) fn check(&self) -> Option<Check> {
        let hasher = Hasher::named(self.0.split_once(':')?.0)?;
        Some(Check { expected: self.clone(), hasher, covered: None })
    }
}

/// A running comparison with a digest.
#[derive(Clone)]
pub(crate) struct Check {
    expected: Digest,
    hasher: Hasher,
    /// The bytes that the digest covers, if they are not the ones being read.
    covered: Option<Source>,
}

impl Check {
    /// For a digest of the stored bytes rather than of what they decompress to.
    pub(crate) fn covering(self, stored: Source) -> Self {
        Self { covered: Some(stored), ..self }
    }

    pub(crate) fn into_checksum(self) -> Checksum {
        Checksum::new(move || Box::new(self.clone()))
    }

    pub(crate) fn conclude(mut self) -> Result<()> {
        if let Some(covered) = &self.covered {
            io::copy(&mut covered.reader(), &mut self.hasher)?;
        }
        let found = self.hasher.finish();
        if found.digits().eq_ignore_ascii_case(self.expected.digits()) {
            return Ok(());
        }
        let expected = self.expected.0.escape_debug();
        Err(Error::damaged(format!("the digest is {}, but should be {expected}", found.0)))
    }
}

impl codec::Digest for Check {
    fn update(&mut self, bytes: &[u8]) {
        if self.covered.is_none() {
            self.hasher.update(bytes);
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.conclude()
    }
}
