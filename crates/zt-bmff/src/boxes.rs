//! Boxes (section 4.2), which are read only when asked for.

use zt_core::{Bytes, Context, Error, Result, Source};

/// More than any box of fixed fields takes.
const HEAD_LEN: u64 = 64 << 10;

/// The four characters that name a type of box.
pub type Kind = [u8; 4];

/// A box, or a whole file as the parent of its boxes.
#[derive(Clone, Debug)]
pub struct Mp4Box {
    /// Its type.
    pub kind: Kind,
    /// What follows its header.
    pub body: Source,
    /// Where the box, header included, starts in its parent's body.
    pub offset: u64,
    /// Where it ends there.
    pub end: u64,
    /// Whether the parent ends before the box does.
    pub is_cut: bool,
    is_strict: bool,
}

impl Mp4Box {
    /// A whole file.
    pub fn root(source: &Source) -> Self {
        let (body, end) = (source.clone(), source.size());
        Self { kind: *b"file", body, offset: 0, end, is_cut: false, is_strict: false }
    }

    /// The same box in memory.
    ///
    /// # Errors
    /// As [`bytes`](Self::bytes).
    pub fn load(self, context: &Context) -> Result<Self> {
        Ok(Self { body: Source::from_bytes(self.bytes(context)?), ..self })
    }

    /// The same box, in which any descendant that overruns its parent is an error, as it may hide
    /// an optional box. Otherwise only one that is asked for is.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// The same box without `len` bytes of fields that precede its children.
    ///
    /// # Errors
    /// If it is shorter than that.
    pub fn after(&self, len: u64) -> Result<Self> {
        let body = self.body.slice(len, self.body.size().saturating_sub(len))?;
        Ok(Self { body, ..*self })
    }

    fn child_at(&self, offset: u64) -> Result<Self> {
        let left = self.body.size() - offset;
        let [a, b, c, d, kind @ ..] = self.body.array::<8>(offset)?;
        let (header_len, len) = match u32::from_be_bytes([a, b, c, d]) {
            0 => (8, left),
            1 => (16, u64::from_be_bytes(self.body.array(offset + 8)?)),
            len => (8, len.into()),
        };
        if len < header_len {
            return Err(damaged(kind, "is shorter than its header"));
        }
        let (is_cut, len) = (len > left, len.min(left));
        let body = self.body.slice(offset + header_len, len - header_len)?;
        let child = Self { kind, body, offset, end: offset + len, is_cut, ..*self };
        if self.is_strict { child.whole() } else { Ok(child) }
    }

    fn whole(self) -> Result<Self> {
        if self.is_cut { Err(damaged(self.kind, "is cut short")) } else { Ok(self) }
    }

    /// The children in order. They end after an error.
    pub fn children(&self) -> impl Iterator<Item = Result<Self>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let offset = next.take().filter(|offset| self.body.size() - offset >= 8)?;
            Some(self.child_at(offset).inspect(|child| next = Some(child.end)))
        })
    }

    /// For the end of a sample entry, where QuickTime writers leave all sorts of padding.
    pub fn children_until_junk(&self) -> impl Iterator<Item = Self> {
        self.children().map_while(|child| child.and_then(Self::whole).ok())
    }

    /// The children of one kind, which must be whole.
    pub fn all(&self, kind: &Kind) -> impl Iterator<Item = Result<Self>> {
        self.children().filter_map(move |child| match child {
            Ok(child) if child.kind != *kind => None,
            child => Some(child.and_then(Self::whole)),
        })
    }

    /// The first child of that kind.
    ///
    /// # Errors
    /// If it is cut short, or a child before it is malformed.
    pub fn find(&self, kind: &Kind) -> Result<Option<Self>> {
        self.all(kind).next().transpose()
    }

    /// The descendant that `path` leads to, one kind for each level.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn find_path(&self, path: &[&Kind]) -> Result<Option<Self>> {
        path.iter().try_fold(Some(self.clone()), |parent, kind| {
            parent.map_or(Ok(None), |parent| parent.find(kind))
        })
    }

    /// The first child of that kind, which must be there.
    ///
    /// # Errors
    /// As [`find`](Self::find), or if there is none.
    pub fn require(&self, kind: &Kind) -> Result<Self> {
        self.find(kind)?.ok_or_else(|| damaged(*kind, "is missing"))
    }

    /// The start of the body, for a box of few fields.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn head(&self) -> Result<Bytes> {
        self.body.bytes(0, self.body.size().min(HEAD_LEN))
    }

    /// All of the body.
    ///
    /// # Errors
    /// If it is over the limit on headers, or the file cannot be read.
    pub fn bytes(&self, context: &Context) -> Result<Bytes> {
        context.limits().check_header_bytes(self.body.size())?;
        self.body.bytes(0, self.body.size())
    }
}

/// The error for a box of that kind; `fault` ends the sentence, as in "is missing".
pub fn damaged(kind: Kind, fault: &str) -> Error {
    Error::damaged(format!("the `{}` box {fault}", kind.escape_ascii()))
}
