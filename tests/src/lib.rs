//! Tests that span the formats.

#[cfg(test)]
#[cfg(feature = "full")]
mod batch;
#[cfg(test)]
mod damage;
#[cfg(test)]
#[cfg(feature = "full")]
mod facade;
#[cfg(test)]
mod fixtures;
#[cfg(test)]
#[cfg(feature = "full")]
mod http;
#[cfg(test)]
#[cfg(feature = "full")]
mod members;
#[cfg(test)]
#[cfg(feature = "full")]
mod pack;
#[cfg(test)]
mod references;
#[cfg(test)]
mod salvage;
#[cfg(test)]
mod selections;

use zt::{Archive, Context, Limits, Result};

/// Limits that keep a hostile input quick.
pub fn strict_context() -> Context {
    let limits =
        Limits::new().max_decoded_bytes(16 << 20).max_header_bytes(4 << 20).max_entries(10_000);
    Context::new().with_limits(limits).with_threads(1)
}

/// Reads the start, the end and the whole of an archive's first entries, and verifies it if it is
/// small. Returns the message of a panic that core contained, if there was one.
pub fn exercise(opened: Result<Archive>) -> Option<String> {
    let mut errors = Vec::new();
    match opened {
        Err(error) => errors.push(error),
        Ok(archive) => {
            for entry in archive.entries().iter().take(64) {
                errors.extend(entry.read().err());
                errors.extend(
                    ["-1:", ":3:2"]
                        .iter()
                        .filter_map(|part| entry.select(*part).and_then(|e| e.read()).err()),
                );
            }
            if archive.entries().len() <= 64
                && !errors.iter().any(|e| e.kind() == zt::ErrorKind::LimitExceeded)
            {
                errors.extend(archive.verify().err());
            }
        }
    }
    errors.iter().find(|error| error.is_panic()).map(ToString::to_string)
}
