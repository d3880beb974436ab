//! Boxes (section 4.2) and their fields.

use zt_core::{Bytes, Context, Error, Result, Source};

/// More than any box of fixed fields takes.
const HEAD_LEN: u64 = 64 << 10;

pub(super) type Kind = [u8; 4];

#[derive(Clone)]
pub(super) struct Mp4Box {
    pub(super) kind: Kind,
    pub(super) body: Source,
    /// Where the box, header included, starts in its parent's body.
    pub(super) offset: u64,
    /// Whether the parent ends before the box does.
    is_cut: bool,
}

fn name(kind: &Kind) -> String {
    kind.escape_ascii().to_string()
}

impl Mp4Box {
    /// The whole file, as the parent of its boxes.
    pub(super) fn root(source: &Source) -> Self {
        Self { kind: *b"file", body: source.clone(), offset: 0, is_cut: false }
    }

    /// The same box without `len` bytes of fields that precede its children.
    pub(super) fn after(&self, len: u64) -> Result<Self> {
        Ok(Self {
            body: self.body.slice(len, self.body.size().saturating_sub(len))?,
            ..self.clone()
        })
    }

    /// The child at `offset`, and where it ends.
    fn child_at(&self, offset: u64) -> Result<Option<(Self, u64)>> {
        let left = self.body.size() - offset;
        if left < 8 {
            return Ok(None);
        }
        let [a, b, c, d, kind @ ..] = self.body.array::<8>(offset)?;
        let (header_len, len) = match u32::from_be_bytes([a, b, c, d]) {
            0 => (8, left),
            1 => (16, u64::from_be_bytes(self.body.array(offset + 8)?)),
            len => (8, len.into()),
        };
        if len < header_len {
            return Err(Error::damaged(format!(
                "the {} box is shorter than its header",
                name(&kind)
            )));
        }
        let body = self.body.slice(offset + header_len, len.min(left) - header_len)?;
        Ok(Some((Self { kind, body, offset, is_cut: len > left }, offset + len.min(left))))
    }

    /// The children in order. They end after an error.
    pub(super) fn children(&self) -> impl Iterator<Item = Result<Self>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let child = self.child_at(next.take()?).transpose()?;
            Some(child.map(|(child, end)| {
                next = Some(end);
                child
            }))
        })
    }

    /// The children of one kind, which must be whole.
    pub(super) fn all(&self, kind: &Kind) -> impl Iterator<Item = Result<Self>> {
        self.children().filter_map(move |child| match child {
            Ok(child) if child.kind != *kind => None,
            Ok(child) if child.is_cut => {
                Some(Err(Error::damaged(format!("cut short in the {} box", name(kind)))))
            }
            other => Some(other),
        })
    }

    pub(super) fn find(&self, kind: &Kind) -> Result<Option<Self>> {
        self.all(kind).next().transpose()
    }

    pub(super) fn find_path(&self, path: &[&Kind]) -> Result<Option<Self>> {
        path.iter().try_fold(Some(self.clone()), |parent, kind| {
            parent.map_or(Ok(None), |parent| parent.find(kind))
        })
    }

    pub(super) fn require(&self, kind: &Kind) -> Result<Self> {
        self.find(kind)?.ok_or_else(|| Error::damaged(format!("the {} box is missing", name(kind))))
    }

    /// The fields of a box that has few.
    pub(super) fn head(&self) -> Result<Fields> {
        self.fields(self.body.size().min(HEAD_LEN))
    }

    /// The fields of a box that holds a table.
    pub(super) fn table(&self, context: &Context) -> Result<Fields> {
        context.limits().check_header_bytes(self.body.size())?;
        self.fields(self.body.size())
    }

    fn fields(&self, len: u64) -> Result<Fields> {
        Ok(Fields { kind: self.kind, bytes: self.body.bytes(0, len)?, position: 0 })
    }
}

/// Reads big-endian fields in order.
pub(super) struct Fields {
    kind: Kind,
    bytes: Bytes,
    position: usize,
}

impl Fields {
    pub(super) fn skip(&mut self, len: usize) -> &mut Self {
        self.position = self.position.saturating_add(len);
        self
    }

    pub(super) fn rest(&self) -> &[u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.rest().first_chunk().copied();
        self.skip(N);
        bytes.ok_or_else(|| Error::damaged(format!("the {} box is too short", name(&self.kind))))
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// A number of 64 bits if `is_long`, else of 32.
    pub(super) fn number(&mut self, is_long: bool) -> Result<u64> {
        if is_long { self.u64() } else { self.u32().map(u64::from) }
    }

    pub(super) fn version_and_flags(&mut self) -> Result<(u8, u32)> {
        self.u32().map(|word| ((word >> 24) as u8, word & 0xff_ffff))
    }
}
