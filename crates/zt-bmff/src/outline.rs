//! The top level of a file: its headers, its fragments, and whether it is whole.

use zt_core::codec::Fields;
use zt_core::{Context, Error, ErrorKind, Result};

use crate::boxes::{Kind, Mp4Box};
use crate::full_box::FullBox;

/// What a walk over the top-level boxes finds.
#[derive(Debug, Default)]
pub struct Outline {
    /// The movie's headers, in memory.
    pub moov: Option<Mp4Box>,
    /// The whole `moof` boxes, in memory.
    pub fragments: Vec<Mp4Box>,
    /// Whether there is a `meta` box, which is where HEIF describes its pictures.
    pub is_still: bool,
    /// Why the file seems to be cut short, and whether samples may be lost with its end.
    pub cut: Option<(Error, bool)>,
    /// Whether fragments are known to be lost: a `sidx` box lists more, or one is damaged. If not, a
    /// fragmented file that is cut states no length: it is a recording that stopped.
    pub lacks_listed_fragments: bool,
    /// Where a second movie starts that was joined to the first.
    joined: Option<u64>,
    /// How many bytes at the end are no box.
    stray: u64,
}

impl Outline {
    /// Walks the boxes of `file`.
    ///
    /// # Errors
    /// If it cannot be read, or its headers are over the limit. A cut is no error.
    pub fn read(file: &Mp4Box, context: &Context) -> Result<Self> {
        let mut outline = Self::default();
        let (mut left, mut held, mut last) = (file.end, 0, [0; 4]);
        let (mut cut_kind, mut later_start) = (None, None);
        for child in file.children() {
            context.check_interrupt()?;
            let child = match child {
                // Zeros read as a box that runs to the end of the file, and hide all after them.
                Ok(child) if child.kind == [0; 4] && outline.moov.is_some() => break,
                Ok(child) if !child.is_cut => child,
                Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                child => {
                    cut_kind = child.ok().map(|child| child.kind);
                    break;
                }
            };
            (left, last) = (file.end - child.end, child.kind);
            let mut load = || {
                held += child.end - child.offset;
                context.limits().check_header_bytes(held)?;
                child.clone().load(context).map(Mp4Box::strict)
            };
            match (&last, &outline.moov) {
                (b"ftyp", Some(_)) => later_start = Some(child.offset),
                (b"moov", None) => outline.moov = Some(load()?),
                // Segments that were saved one by one each repeat the same headers.
                (b"moov", Some(first))
                    if outline.is_fragmented()
                        && first.bytes(context)?[..] == child.bytes(context)?[..] =>
                {
                    later_start = None;
                }
                (b"moov", Some(_)) if later_start.is_some() || outline.is_fragmented() => {
                    later_start.get_or_insert(child.offset);
                    left = 0;
                    break;
                }
                (b"moov", Some(_)) => context.remark("a second `moov` box is not read"),
                (b"moof", _) => {
                    let moof = load()?;
                    if !is_intact(&moof) {
                        let fault = format!("the fragment at byte {} is damaged", child.offset);
                        (outline.cut, outline.lacks_listed_fragments) =
                            (Some((Error::damaged(fault), true)), true);
                        return Ok(outline);
                    }
                    outline.fragments.push(moof);
                }
                (b"meta", _) => outline.is_still = true,
                (b"sidx", _) if indexed_len(&load()?, context)? > left => {
                    outline.lacks_listed_fragments = true;
                }
                _ => {}
            }
        }
        outline.joined = later_start;
        if outline.lacks_listed_fragments {
            outline.cut = Some((Error::damaged("cut short: fragments are missing"), true));
        } else if left > 0 {
            outline.end_early(cut_kind, last, left);
        }
        Ok(outline)
    }

    /// Tells a box that was cut from stray bytes after the last one.
    fn end_early(&mut self, kind: Option<Kind>, last: Kind, left: u64) {
        let cut = |what: &str| Error::damaged(format!("cut short inside {what}"));
        match kind.as_ref() {
            Some(kind @ (b"mdat" | b"moov" | b"moof" | b"sidx" | b"styp" | b"free" | b"mfra")) => {
                // `mfra` is an index that ends a fragmented file (section 8.8.9).
                let is_spare = kind == b"mfra" || kind == b"free" && !self.is_fragmented();
                self.cut = Some((cut(&format!("the `{}` box", kind.escape_ascii())), !is_spare));
            }
            None if &last != b"mfra" && self.is_fragmented() => {
                self.cut = Some((cut("the header of a box"), true));
            }
            _ => self.stray = left,
        }
    }

    /// Whether the headers announce fragments (section 8.8.1).
    pub fn is_fragmented(&self) -> bool {
        self.moov.as_ref().is_some_and(|moov| matches!(moov.find(b"mvex"), Ok(Some(_))))
    }

    /// Tells `context` of whatever lies after the movie, and of a cut that costs no sample.
    ///
    /// # Errors
    /// As [`Context::warn`].
    pub fn report(&self, context: &Context) -> Result<()> {
        if let Some((error, false)) = &self.cut {
            context.remark(error.message());
        }
        if self.stray > 0 {
            context.remark(format_args!("{} bytes after the last box are not read", self.stray));
        }
        match self.joined {
            Some(offset) => context.warn(format_args!(
                "a second movie starts at byte {offset} and is not read; split the file there"
            )),
            None => Ok(()),
        }
    }
}

/// Whether the boxes of a fragment can be walked, and none that may have listed samples is zeroed.
fn is_intact(moof: &Mp4Box) -> bool {
    moof.children().all(|child| {
        child.is_ok_and(|child| match &child.kind {
            b"traf" => child.children().all(|part| part.is_ok_and(|part| part.kind != [0; 4])),
            kind => *kind != [0; 4],
        })
    })
}

/// How many bytes a `sidx` box says follow it (section 8.16.3).
fn indexed_len(sidx: &Mp4Box, context: &Context) -> Result<u64> {
    let mut fields = Fields(&sidx.bytes(context)?);
    let time_len = fields.time_len()?;
    let gap = fields.skip(8 + time_len)?.uint(time_len)?;
    let count = fields.skip(2)?.u16()?;
    let mut references = fields.rows(count.into(), 12)?;
    references.try_fold(gap, |len, mut row| Ok(len.saturating_add(row.uint(4)? & 0x7fff_ffff)))
}
