//! The top level of a file: its headers, its fragments, and whether it is whole.

use zt_core::{Context, Error, ErrorKind, Result};

use super::Mp4Box;
use super::fragments::indexed_len;

/// What a walk over the top-level boxes finds.
#[derive(Debug, Default)]
pub struct Outline {
    pub moov: Option<Mp4Box>,
    pub fragments: Vec<Mp4Box>,
    pub is_still: bool,
    /// Why the file seems to be cut short, and whether fragments may be lost with it.
    pub cut: Option<(Error, bool)>,
}

impl Outline {
    pub fn read(file: &Mp4Box, context: &Context) -> Result<Self> {
        let mut outline = Self::default();
        let (mut left, mut held, mut last) = (file.end, 0, [0; 4]);
        let mut cut_kind = None;
        for child in file.children() {
            context.check_interrupt()?;
            let child = match child {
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
            match &last {
                b"moov" if outline.moov.is_none() => outline.moov = Some(load()?),
                b"moof" => outline.fragments.push(load()?),
                b"meta" => outline.is_still = true,
                b"sidx" if indexed_len(&load()?, context)? > left => {
                    outline.cut = Some((Error::damaged("cut short: fragments are missing"), true));
                }
                _ => {}
            }
        }
        if left > 0 {
            outline.end_early(cut_kind, last);
        }
        Ok(outline)
    }

    /// Tells a box that was cut from stray bytes after the last one.
    fn end_early(&mut self, kind: Option<[u8; 4]>, last: [u8; 4]) {
        let cut = |what: &str| Error::damaged(format!("cut short inside {what}"));
        match kind.as_ref() {
            Some(kind @ (b"mdat" | b"moov" | b"moof" | b"sidx" | b"styp" | b"free" | b"mfra")) => {
                self.cut =
                    Some((cut(&format!("the `{}` box", kind.escape_ascii())), kind != b"mfra"));
            }
            None if &last != b"mfra" && self.is_fragmented() => {
                self.cut = Some((cut("the header of a box"), true));
            }
            _ => {}
        }
    }

    pub fn is_fragmented(&self) -> bool {
        self.moov.as_ref().is_some_and(|moov| matches!(moov.find(b"mvex"), Ok(Some(_))))
    }
}
