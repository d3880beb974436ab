//! The orientation, in whichever chunk a writer has put it.

use std::io::{BufRead, Read, Seek};

use png::chunk::{ChunkType, eXIf, iTXt, tEXt, zTXt};
use zt_core::Result;
use zt_deflate::{Stream, Wrapper};
use zt_picture::Orientation;

use super::chunks::Chunks;
use crate::exif;

/// As much as JPEG allows EXIF to be. The first directory comes well within it.
const MAX_EXIF_LEN: usize = 64 << 10;
const MAX_TEXT_LEN: usize = 1 << 20;

/// Where ImageMagick and ExifTool kept EXIF before it had a chunk of its own.
const EXIF_KEYWORD: &[u8] = b"Raw profile type exif\0";
const XMP_KEYWORD: &[u8] = b"XML:com.adobe.xmp\0";

/// Only the first text of each kind is read, so that a file full of them costs no more.
#[derive(Clone, Debug, Default)]
pub(super) struct Metadata {
    exif: Option<Orientation>,
    exif_text: Option<Option<Orientation>>,
    xmp: Option<Option<Orientation>>,
}

impl Metadata {
    /// Pillow's order of precedence.
    pub(super) fn orientation(&self) -> Orientation {
        self.exif.or(self.exif_text.flatten()).or(self.xmp.flatten()).unwrap_or_default()
    }

    /// Whether no later chunk could overrule it.
    pub(super) fn is_settled(&self) -> bool {
        self.exif.is_some()
    }

    /// Reads the chunk that `chunks` stand in, if it may hold an orientation.
    pub(super) fn read(
        &mut self,
        kind: ChunkType,
        chunks: &mut Chunks<impl BufRead + Seek>,
    ) -> Result<()> {
        if kind == eXIf && self.exif.is_none() {
            self.exif = exif::stated_orientation(&chunks.data(MAX_EXIF_LEN)?);
        }
        if ![tEXt, zTXt, iTXt].contains(&kind) {
            return Ok(());
        }
        let mut keyword = Vec::new();
        chunks.take(EXIF_KEYWORD.len() as u64).read_until(0, &mut keyword)?;
        if keyword == EXIF_KEYWORD && self.exif_text.is_none() {
            let profile = text(kind, &chunks.data(MAX_TEXT_LEN)?).map(|text| raw_profile(&text));
            self.exif_text = Some(profile.and_then(|bytes| exif::stated_orientation(&bytes)));
        } else if keyword == XMP_KEYWORD && self.xmp.is_none() {
            let packet = text(kind, &chunks.data(MAX_TEXT_LEN)?);
            self.xmp = Some(packet.and_then(|packet| exif::xmp_orientation(&packet)));
        }
        Ok(())
    }
}

/// The text in what follows a keyword (11.3.3), as far as it can be had.
fn text(kind: ChunkType, rest: &[u8]) -> Option<Vec<u8>> {
    let (is_deflated, stored) = match rest {
        _ if kind == tEXt => (false, rest),
        [_method, stored @ ..] if kind == zTXt => (true, stored),
        // A language and a translated keyword come first.
        [flag, _method, rest @ ..] => (*flag != 0, rest.splitn(3, |&byte| byte == 0).nth(2)?),
        _ => return None,
    };
    if !is_deflated {
        return Some(stored.to_vec());
    }
    let mut text = Vec::new();
    // What was inflated before an error is kept: the pixels do not depend on it.
    let _ = Stream::new(Wrapper::Zlib, stored).take(MAX_TEXT_LEN as u64).read_to_end(&mut text);
    Some(text)
}

/// A raw profile is an empty line, its name, its length, and then lines of hexadecimal digits.
fn raw_profile(text: &[u8]) -> Vec<u8> {
    let lines = text.splitn(4, |&byte| byte == b'\n').nth(3).unwrap_or_default();
    let digits: Vec<u32> = lines.iter().filter_map(|&byte| char::from(byte).to_digit(16)).collect();
    digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect()
}
