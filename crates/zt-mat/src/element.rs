//! Data elements: a tag of a type and a length, then the data ("MAT-File Format", chapter 1).

use std::io::Read;

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, DType, Error, Result, Source};
use zt_deflate::{Stream, Wrapper};

pub(crate) const MATRIX: u32 = 14;
pub(crate) const COMPRESSED: u32 = 15;
pub(crate) const UTF8: u32 = 16;
const TAG_LEN: u64 = 8;

/// Enough for the flags, shape and name of a matrix, and the tag of its values.
const HEAD_BYTES: u64 = 4 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) kind: u32,
    pub(crate) start: u64,
    pub(crate) len: u64,
    /// Where the next element starts.
    pub(crate) next: u64,
}

impl Element {
    pub(crate) fn end(&self) -> u64 {
        self.start + self.len
    }

    /// The type in which its numbers are stored.
    pub(crate) fn dtype(&self) -> Result<DType> {
        Ok(match self.kind {
            1 => DType::I8,
            2 | UTF8 => DType::U8,
            3 => DType::I16,
            4 | 17 => DType::U16,
            5 => DType::I32,
            6 | 18 => DType::U32,
            7 => DType::F32,
            9 => DType::F64,
            12 => DType::I64,
            13 => DType::U64,
            kind => {
                return Err(Error::damaged(format!("an element of type {kind} holds no numbers")));
            }
        })
    }
}

/// A run of elements: the file, or what a compressed element inflates to.
#[derive(Clone)]
pub(crate) struct Elements {
    /// All of them, or of a compressed variable perhaps only the start.
    readable: Source,
    /// All of them, for the values.
    layout: Layout,
    pub(crate) order: ByteOrder,
}

impl Elements {
    pub(crate) fn plain(source: &Source, order: ByteOrder) -> Self {
        Self { readable: source.clone(), layout: Layout::new(source.clone()), order }
    }

    /// The content of a compressed element, of which only the start is inflated so far.
    pub(crate) fn start_of(zipped: &Source, order: ByteOrder, context: &Context) -> Result<Self> {
        let mut head = Vec::new();
        let mut stream = Stream::new(Wrapper::Zlib, zipped.reader()).take(HEAD_BYTES);
        stream.read_to_end(&mut head).map_err(Error::from_codec)?;
        let start = Self::plain(&Source::from_bytes(head), order);
        let size = start.element(0, u64::MAX)?.end();
        let layout = zt_deflate::measured_layout(Wrapper::Zlib, zipped.clone(), size, context)?;
        Ok(Self { layout, ..start })
    }

    /// The first `size` bytes in memory, for a variable with tags all through it.
    pub(crate) fn inflate(&self, size: u64, context: &Context) -> Result<Self> {
        context.check_decoded_bytes(size)?;
        let bytes =
            zt_core::Entry::raw("", DType::U8, &[size as usize], self.layout.clone())?.read()?;
        Ok(Self::plain(&Source::from_bytes(bytes.bytes().clone()), self.order))
    }

    fn word(&self, bytes: [u8; 4]) -> u32 {
        match self.order {
            ByteOrder::Little => u32::from_le_bytes(bytes),
            ByteOrder::Big => u32::from_be_bytes(bytes),
        }
    }

    /// The element at `offset`, which must end by `end`.
    pub(crate) fn element(&self, offset: u64, end: u64) -> Result<Element> {
        let first = self.word(self.readable.array(offset)?);
        let element = match first >> 16 {
            0 => {
                let (start, len) =
                    (offset + TAG_LEN, self.word(self.readable.array(offset + 4)?).into());
                // Only compressed elements are not padded to eight bytes.
                let padded = if first == COMPRESSED { len } else { u64::next_multiple_of(len, 8) };
                Element { kind: first, start, len, next: start + padded }
            }
            // The small format keeps up to four bytes inside the tag.
            len @ 1..=4 => Element {
                kind: first & 0xffff,
                start: offset + 4,
                len: len.into(),
                next: offset + TAG_LEN,
            },
            len => return Err(Error::damaged(format!("a small element claims {len} bytes"))),
        };
        if element.end() > end {
            return Err(Error::damaged("cut short: an element reaches past what holds it"));
        }
        Ok(element)
    }

    pub(crate) fn source(&self, element: Element) -> Result<Source> {
        self.readable.slice(element.start, element.len)
    }

    pub(crate) fn bytes(&self, element: Element, context: &Context) -> Result<Vec<u8>> {
        context.limits().check_header_bytes(element.len)?;
        Ok(self.readable.bytes(element.start, element.len)?.to_vec())
    }

    pub(crate) fn words(&self, element: Element, context: &Context) -> Result<Vec<u32>> {
        Ok(self
            .bytes(element, context)?
            .as_chunks()
            .0
            .iter()
            .map(|word| self.word(*word))
            .collect())
    }

    /// Where the numbers of `element` lie.
    pub(crate) fn layout(&self, element: Element) -> Layout {
        self.layout.clone().offset(element.start).byte_order(self.order)
    }
}
