//! The versions that are written.

/// A version of the container that can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Version {
    /// Version 1.2, for ztensor 1.2: 64-byte alignment and CRC-32C digests.
    V1_2,
    /// Version 2, for ztensor 2: 4 KiB alignment and XXH3 digests.
    #[default]
    V2,
}
