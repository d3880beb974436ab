//! Naming the formats that zt does not read.

use file_format::{FileFormat, Kind};
use zt_core::{Error, ErrorKind, Registry, Source};

/// As far into a file as any signature of a picture, a sound or a document lies.
const HEAD_BYTES: u64 = 4 << 10;

/// Drawings and office files, which the library counts as images although they hold no pixels.
const NOT_PIXELS: [&str; 11] =
    ["ai", "eps", "fig", "odg", "otg", "sda", "sketch", "std", "svg", "sxd", "wpg"];

/// The signatures, names and extensions of sounds and movies that the library does not know.
const OTHER_MEDIA: [(&[u8], &str, &str); 8] = [
    (b"\0\0\0\x01\x67", "a bare H.264 stream", "h264"),
    (b"\0\0\0\x01\x40\x01", "a bare HEVC stream", "hevc"),
    (b".RMF\0", "RealMedia", "rm"),
    (b"DKIF\0\0", "IVF", "ivf"),
    (b"TTA1", "True Audio", "tta"),
    (b"YUV4MPEG2 ", "YUV4MPEG2", "y4m"),
    (b"nut/multimedia container\0", "NUT", "nut"),
    (b"\x7f\xfe\x80\x01", "a bare DTS stream", "dts"),
];

/// Turns a failure of detection into "unsupported", by name, if the file is a picture, a sound or
/// a movie of a format that we lack, or a healthy file of any kind under the wrong extension. The
/// second result says whether it is such a picture.
pub(super) fn name_foreign(error: Error, source: &Source, known: &Registry) -> (Error, bool) {
    let is_misnamed = error.kind() == ErrorKind::Damaged && !error.is_panic();
    if !is_misnamed && error.kind() != ErrorKind::UnknownFormat {
        return (error, false);
    }
    let Ok(head) = source.bytes(0, source.size().min(HEAD_BYTES)) else { return (error, false) };
    let refusal = |name: &str, extension: &str| {
        let message = format!("the content is {name} (.{extension}), which zt does not read");
        crate::input::located(Error::unsupported(message), source.name())
    };
    if let Some((_, name, extension)) = OTHER_MEDIA.iter().find(|row| head.starts_with(row.0)) {
        return (refusal(name, extension), false);
    }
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
    (refusal(found.name(), found.extension()), is_picture)
}
