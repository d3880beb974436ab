//! Naming the formats that zt does not read.

use file_format::{FileFormat, Kind};
use zt_core::{Error, ErrorKind, Registry, Source};

/// As far into a file as any signature of a picture, a sound or a document lies.
const HEAD_BYTES: u64 = 4 << 10;

/// Drawings and office files, which the library counts as images although they hold no pixels.
const NOT_PIXELS: [&str; 11] =
    ["ai", "eps", "fig", "odg", "otg", "sda", "sketch", "std", "svg", "sxd", "wpg"];

/// Turns a failure of detection into "unsupported", by name, if the file is a picture, a sound or
/// a movie of a format that we lack, or a healthy file of any kind under the wrong extension. The
/// second result says whether it is such a picture.
pub(crate) fn name_foreign(error: Error, source: &Source, known: &Registry) -> (Error, bool) {
    let is_misnamed = error.kind() == ErrorKind::Damaged && !error.is_panic();
    if !is_misnamed && error.kind() != ErrorKind::UnknownFormat {
        return (error, false);
    }
    let Ok(head) = source.bytes(0, source.size().min(HEAD_BYTES)) else { return (error, false) };
    let found = FileFormat::from_bytes(&head[..]);
    let is_picture = found.kind() == Kind::Image && !NOT_PIXELS.contains(&found.extension());
    let is_told = match found.kind() {
        // A format of ours that did not recognise its own signature has a damaged header.
        _ if known.by_name(found.extension()).is_some() => false,
        Kind::Audio | Kind::Video => true,
        Kind::Image | Kind::Archive | Kind::Compressed | Kind::Database | Kind::Document => {
            is_picture || is_misnamed
        }
        _ => false,
    };
    if !is_told {
        return (error, false);
    }
    let (name, extension) = (found.name(), found.extension());
    let named =
        Error::unsupported(format!("the content is {name} (.{extension}), which zt does not read"));
    (crate::input::located(named, source.name()), is_picture)
}
