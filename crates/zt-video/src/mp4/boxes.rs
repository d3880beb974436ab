//! The boxes of the ISO base media file format (ISO 14496-12, section 4.2).

use zt_core::{Error, Result};

use crate::fields::{Fields, four_cc};

/// The type of a box, and the lengths of its header and of the whole.
pub(super) struct Header {
    pub(super) kind: [u8; 4],
    pub(super) header_len: u64,
    pub(super) len: u64,
}

impl Header {
    /// `available` is the length from the start of the box to the end of its parent.
    pub(super) fn parse(bytes: &[u8], available: u64) -> Result<Self> {
        let mut fields = Fields(bytes);
        let (len, kind) = (fields.u32()?, fields.array()?);
        let (header_len, len) = match len {
            0 => (8, available),
            1 => (16, fields.uint(8)?),
            _ => (8, len.into()),
        };
        if len < header_len {
            let kind = four_cc(kind);
            return Err(Error::damaged(format!("a `{kind}` box is shorter than its header")));
        }
        Ok(Self { kind, header_len, len })
    }
}

/// The boxes inside one box.
#[derive(Default)]
pub(super) struct Boxes<'a>(Vec<([u8; 4], &'a [u8])>);

impl<'a> Boxes<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self> {
        let mut boxes = Self::default();
        boxes.extend(body)?;
        Ok(boxes)
    }

    /// For the end of a sample entry, where QuickTime writers leave all sorts of padding.
    pub(super) fn parse_until_junk(body: &'a [u8]) -> Self {
        let mut boxes = Self::default();
        let _ = boxes.extend(body);
        boxes
    }

    fn extend(&mut self, mut body: &'a [u8]) -> Result<()> {
        while body.len() >= 8 {
            let Header { kind, header_len, len } = Header::parse(body, body.len() as u64)?;
            let whole = usize::try_from(len).ok().and_then(|len| body.split_at_checked(len));
            let (whole, rest) = whole.ok_or_else(|| {
                Error::damaged(format!("a `{}` box is longer than its parent", four_cc(kind)))
            })?;
            self.0.push((kind, &whole[header_len as usize..]));
            body = rest;
        }
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = ([u8; 4], &'a [u8])> {
        self.0.iter().copied()
    }

    pub(super) fn all(&self, kind: &[u8; 4]) -> impl Iterator<Item = &'a [u8]> {
        self.iter().filter(move |(found, _)| found == kind).map(|(_, body)| body)
    }

    pub(super) fn find(&self, kind: &[u8; 4]) -> Option<&'a [u8]> {
        self.all(kind).next()
    }

    pub(super) fn require(&self, kind: &[u8; 4]) -> Result<&'a [u8]> {
        self.find(kind)
            .ok_or_else(|| Error::damaged(format!("there is no `{}` box", four_cc(*kind))))
    }

    pub(super) fn child(&self, kind: &[u8; 4]) -> Result<Self> {
        Self::parse(self.require(kind)?)
    }
}

/// A box that starts with a version and flags.
pub(super) struct FullBox<'a> {
    /// The width of times and durations, which the version sets.
    pub(super) time_len: usize,
    pub(super) flags: u32,
    pub(super) fields: Fields<'a>,
}

impl<'a> FullBox<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self> {
        let mut fields = Fields(body);
        let word = fields.u32()?;
        Ok(Self { time_len: if word >> 24 == 0 { 4 } else { 8 }, flags: word & 0xff_ffff, fields })
    }

    /// A 32-bit field that is there only if `flag` is set.
    pub(super) fn optional(&mut self, flag: u32) -> Result<Option<u32>> {
        (self.flags & flag != 0).then(|| self.fields.u32()).transpose()
    }

    /// A count, and then that many rows.
    pub(super) fn table(
        mut self,
        row_len: usize,
    ) -> Result<impl ExactSizeIterator<Item = Fields<'a>>> {
        let count = self.fields.u32()?;
        self.fields.rows(count, row_len)
    }
}
