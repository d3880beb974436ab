//! Transfer syntaxes (PS3.5 section 10 and annex A).

use zt_core::{ByteOrder, Error};

const ROOT: &str = "1.2.840.10008.1.2";

/// How the pixel data is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Native(ByteOrder),
    /// Little-endian, in a data set that is deflated as a whole.
    Deflated,
    Encapsulated(Codec),
}

/// How each frame of encapsulated pixel data is coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Uncompressed,
    Deflate,
    Rle,
    Jpeg,
    JpegLs,
    Jpeg2000,
    /// One that is not read, and its name.
    Other(&'static str),
}

impl Syntax {
    pub(crate) fn of(uid: &str) -> Self {
        let Some(branch) = uid.strip_prefix(ROOT) else {
            return Self::Encapsulated(Codec::Other("a private transfer syntax"));
        };
        let process =
            branch.strip_prefix(".4.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        Self::Encapsulated(match (branch, process) {
            ("" | ".1", _) => return Self::Native(ByteOrder::Little),
            (".2", _) => return Self::Native(ByteOrder::Big),
            (".1.99", _) => return Self::Deflated,
            (".1.98", _) => Codec::Uncompressed,
            (".5", _) => Codec::Rle,
            (".8.1", _) => Codec::Deflate,
            (_, Some(50..=66 | 70)) => Codec::Jpeg,
            (_, Some(80 | 81)) => Codec::JpegLs,
            (_, Some(90..=93 | 201..=203)) => Codec::Jpeg2000,
            (_, Some(100..=108)) => Codec::Other("MPEG video"),
            (_, Some(110..=112)) => Codec::Other("JPEG XL"),
            _ => Codec::Other("an unknown transfer syntax"),
        })
    }
}

pub(crate) fn refuse(name: &str) -> Error {
    Error::unsupported(format!("DICOM pixel data in {name} is not read; decompress the file first"))
}
