//! Textual tags, under the same names in every format. A malformed tag is passed over, since the
//! audio does not depend on it.

use std::collections::BTreeMap;

use zt_core::{Archive, Attributes};

/// Longer values are pictures and other data in disguise.
pub(crate) const LONGEST_VALUE: u64 = 64 << 10;

const MAX_TAGS: usize = 1 << 10;

/// Each name, with its keys in ID3v2.3 and 2.4, ID3v2.2, RIFF, iTunes and Vorbis comments.
const NAMES: &[(&str, &[&str])] = &[
    ("album", &["TALB", "TAL", "IPRD", "©alb"]),
    ("album_artist", &["TPE2", "TP2", "aART", "ALBUMARTIST"]),
    ("artist", &["TPE1", "TP1", "IART", "©ART"]),
    ("comment", &["COMM", "COM", "ICMT", "©cmt", "DESCRIPTION"]),
    ("composer", &["TCOM", "TCM", "©wrt"]),
    ("copyright", &["TCOP", "TCR", "ICOP", "cprt"]),
    ("date", &["TDRC", "TYER", "TYE", "ICRD", "©day"]),
    ("disc", &["TPOS", "TPA", "disk", "DISCNUMBER"]),
    ("encoder", &["TSSE", "TSS", "ISFT", "©too"]),
    ("genre", &["TCON", "TCO", "IGNR", "©gen"]),
    ("language", &["TLAN", "TLA", "ILNG"]),
    ("title", &["TIT2", "TT2", "INAM", "©nam"]),
    ("track", &["TRCK", "TRK", "IPRT", "ITRK", "trkn", "TRACKNUMBER"]),
];

#[derive(Default)]
pub(crate) struct Tags(BTreeMap<String, String>);

impl Tags {
    /// Adds a tag. The values of one name are joined with `;`.
    pub(crate) fn add(&mut self, key: &str, value: &str) {
        let value = value.trim_matches(['\0', ' ']);
        if value.is_empty() || value.len() as u64 > LONGEST_VALUE || self.0.len() >= MAX_TAGS {
            return;
        }
        let known = NAMES.iter().find(|(_, keys)| keys.iter().any(|k| k.eq_ignore_ascii_case(key)));
        let name = known.map_or_else(|| key.to_lowercase(), |(name, _)| (*name).to_owned());
        let values = self.0.entry(name).or_default();
        if values.is_empty() {
            values.push_str(value);
        } else if values != value && (values.len() as u64) < LONGEST_VALUE {
            values.extend([";", value]);
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Adds a list of comments (Vorbis I, section 5), as FLAC and Opus have too.
    pub(crate) fn add_vorbis_comments(&mut self, mut bytes: &[u8]) {
        let _vendor = take_counted(&mut bytes);
        let Some((count, mut bytes)) = bytes.split_first_chunk() else { return };
        for _ in 0..u32::from_le_bytes(*count) {
            let Some(comment) = take_counted(&mut bytes) else { return };
            if let Some((key, value)) = String::from_utf8_lossy(comment).split_once('=')
                && !["METADATA_BLOCK_PICTURE", "COVERART"]
                    .iter()
                    .any(|k| k.eq_ignore_ascii_case(key))
            {
                self.add(key, value);
            }
        }
    }

    /// Makes them the `tags` attribute of `archive`.
    pub(crate) fn attach(self, mut archive: Archive) -> Archive {
        if !self.0.is_empty() {
            archive.attributes_mut().insert("tags", self.0.into_iter().collect::<Attributes>());
        }
        archive
    }
}

fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = bytes.split_first_chunk()?;
    let (taken, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    *bytes = rest;
    Some(taken)
}

pub(crate) fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Text whose format does not say which of the two encodings it is in.
pub(crate) fn utf8_or_latin1(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| latin1(bytes), str::to_owned)
}
