//! The header and the image file directories (TIFF 6.0 section 2, and BigTIFF).

use std::collections::HashSet;

use zt_core::{ByteOrder, Bytes, Context, Error, ErrorKind, Result, Source};

use super::tag::{self, Tag};

/// Field types.
pub(super) mod kind {
    pub(crate) const BYTE: u16 = 1;
    pub(crate) const ASCII: u16 = 2;
    pub(crate) const SHORT: u16 = 3;
    pub(crate) const LONG: u16 = 4;
    pub(crate) const RATIONAL: u16 = 5;
    pub(crate) const SIGNED_BYTE: u16 = 6;
    pub(crate) const UNDEFINED: u16 = 7;
    pub(crate) const SIGNED_SHORT: u16 = 8;
    pub(crate) const SIGNED_LONG: u16 = 9;
    pub(crate) const SIGNED_RATIONAL: u16 = 10;
    pub(crate) const FLOAT: u16 = 11;
    pub(crate) const DOUBLE: u16 = 12;
    pub(crate) const LONG8: u16 = 16;
    pub(crate) const SIGNED_LONG8: u16 = 17;

    /// The bytes of one value.
    pub(crate) fn size(kind: u16) -> Option<usize> {
        match kind {
            BYTE | ASCII | SIGNED_BYTE | UNDEFINED => Some(1),
            SHORT | SIGNED_SHORT => Some(2),
            LONG | SIGNED_LONG | FLOAT => Some(4),
            RATIONAL | SIGNED_RATIONAL | DOUBLE | LONG8 | SIGNED_LONG8 => Some(8),
            _ => None,
        }
    }
}

/// Classic TIFF cannot count more fields than this, and BigTIFF has no more tags.
const MAX_FIELDS: u64 = u16::MAX as u64;

const LONGEST_TEXT: usize = 16 << 10;

/// How a file writes its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) order: ByteOrder,
    pub(super) big: bool,
}

impl Dialect {
    /// The dialect that a file's first bytes announce.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        let (order, big) = match head {
            [b'I', b'I', 42, 0, ..] => (ByteOrder::Little, false),
            [b'M', b'M', 0, 42, ..] => (ByteOrder::Big, false),
            [b'I', b'I', 43, 0, 8, 0, ..] => (ByteOrder::Little, true),
            [b'M', b'M', 0, 43, 0, 8, ..] => (ByteOrder::Big, true),
            _ => return None,
        };
        Some(Self { order, big })
    }

    /// The bytes of an offset, and so of the first half of the header.
    pub(super) fn word(self) -> usize {
        if self.big { 8 } else { 4 }
    }

    /// The bytes of a directory's count of fields.
    pub(super) fn count_len(self) -> usize {
        if self.big { 8 } else { 2 }
    }

    /// The bytes of one field.
    pub(super) fn field_len(self) -> usize {
        4 + 2 * self.word()
    }

    fn integer(self, bytes: &[u8]) -> u64 {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self.order {
            ByteOrder::Little => bytes.iter().rev().fold(0, append),
            ByteOrder::Big => bytes.iter().fold(0, append),
        }
    }
}

/// The fields of one page. Values that lie outside it are read when they are asked for.
#[derive(Clone, Debug)]
pub(super) struct Directory {
    pub(super) source: Source,
    pub(super) dialect: Dialect,
    pub(super) offset: u64,
    fields: Bytes,
}

/// The directories of a file's images.
pub(super) struct Chain {
    pub(super) directories: Vec<Directory>,
    /// Why the chain could not be followed to its end.
    pub(super) breach: Option<Error>,
}

pub(super) fn read_chain(source: &Source, context: &Context) -> Result<Chain> {
    let dialect = Dialect::of(&source.array::<8>(0)?)
        .ok_or_else(|| Error::damaged("the TIFF signature is missing"))?;
    let mut directories = Vec::new();
    let outcome = follow(source, dialect, &mut directories, context);
    directories.retain(|directory| !directory.is_metadata());
    match outcome {
        Err(error) if directories.is_empty() || error.kind() != ErrorKind::Damaged => Err(error),
        _ if directories.is_empty() => Err(Error::damaged("there is no image")),
        _ => Ok(Chain { directories, breach: outcome.err() }),
    }
}

fn follow(
    source: &Source,
    dialect: Dialect,
    directories: &mut Vec<Directory>,
    context: &Context,
) -> Result<()> {
    let (word, count_len) = (dialect.word() as u64, dialect.count_len() as u64);
    let mut offset = dialect.integer(&source.bytes(word, word)?);
    let mut visited = HashSet::new();
    let mut total = 0;
    while offset != 0 && visited.insert(offset) {
        let count = dialect.integer(&source.bytes(offset, count_len)?);
        if count > MAX_FIELDS {
            return Err(Error::damaged(format!("a directory claims {count} fields")));
        }
        let (start, len) = (offset + count_len, count * dialect.field_len() as u64);
        total += len;
        context.check_interrupt()?;
        context.limits().check_header_bytes(total)?;
        context.limits().check_entries(visited.len() as u64)?;
        // The offset of the next directory follows the fields, and may be all that a cut took.
        let is_linked = start + len + word <= source.size();
        let bytes = source.bytes(start, if is_linked { len + word } else { len })?;
        let next = dialect.integer(&bytes[len as usize..]);
        directories.push(Directory { source: source.clone(), dialect, offset, fields: bytes });
        if !is_linked {
            return Err(Error::damaged("cut short: a directory lacks its end"));
        }
        offset = next;
    }
    Ok(())
}

impl Directory {
    fn is_metadata(&self) -> bool {
        ![tag::IMAGE_WIDTH, tag::STRIP_OFFSETS, tag::TILE_OFFSETS].iter().any(|&tag| self.has(tag))
    }

    /// A field's type, its count, and the bytes that hold its values or their offset.
    fn find(&self, tag: Tag) -> Option<(u16, u64, &[u8])> {
        let dialect = self.dialect;
        let mut fields = self.fields.chunks_exact(dialect.field_len());
        let field = fields.find(|field| dialect.integer(&field[..2]) == u64::from(tag))?;
        let (count, value) = field[4..].split_at(dialect.word());
        let count = Some(dialect.integer(count)).filter(|&count| count > 0)?;
        Some((dialect.integer(&field[2..4]) as u16, count, value))
    }

    pub(super) fn has(&self, tag: Tag) -> bool {
        self.find(tag).is_some()
    }

    /// How many values a field has.
    pub(super) fn count(&self, tag: Tag) -> u64 {
        self.find(tag).map_or(0, |(_, count, _)| count)
    }

    /// A field's type and the bytes of at most `most` of its values; none if it is absent.
    fn values(&self, tag: Tag, most: usize) -> Result<(u16, Bytes)> {
        let Some((kind, count, value)) = self.find(tag) else {
            return Ok((kind::BYTE, Vec::<u8>::new().into()));
        };
        let size = kind::size(kind).ok_or_else(|| wrong_type(tag))? as u64;
        let len = count.min(most as u64).saturating_mul(size);
        if count.saturating_mul(size) <= value.len() as u64 {
            return Ok((kind, value[..len as usize].to_vec().into()));
        }
        Ok((kind, self.source.bytes(self.dialect.integer(value), len)?))
    }

    /// The first `most` bytes of a field of text or opaque bytes.
    pub(super) fn bytes(&self, tag: Tag, most: usize) -> Result<Bytes> {
        Ok(self.values(tag, most)?.1)
    }

    /// A field of text, unless it is long.
    pub(super) fn text(&self, tag: Tag) -> Result<Option<String>> {
        if !(1..=LONGEST_TEXT as u64).contains(&self.count(tag)) {
            return Ok(None);
        }
        let bytes = self.bytes(tag, LONGEST_TEXT)?;
        Ok(Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()))
    }

    /// The first `most` values of a field of integers.
    pub(super) fn integers(&self, tag: Tag, most: usize) -> Result<Vec<u64>> {
        let (kind, bytes) = self.values(tag, most)?;
        let real =
            [kind::RATIONAL, kind::SIGNED_RATIONAL, kind::FLOAT, kind::DOUBLE].contains(&kind);
        let size = kind::size(kind).filter(|_| !real).ok_or_else(|| wrong_type(tag))?;
        Ok(bytes.chunks_exact(size).map(|value| self.dialect.integer(value)).collect())
    }

    /// The first value of a field of integers.
    pub(super) fn integer(&self, tag: Tag) -> Result<Option<u64>> {
        Ok(self.integers(tag, 1)?.first().copied())
    }

    /// The values of a field of `N` numbers of any type.
    pub(super) fn reals<const N: usize>(&self, tag: Tag) -> Result<Option<[f64; N]>> {
        let (kind, bytes) = self.values(tag, N)?;
        let integer = |bytes: &[u8]| self.dialect.integer(bytes);
        let real = |value: &[u8]| match kind {
            kind::RATIONAL => integer(&value[..4]) as f64 / integer(&value[4..]) as f64,
            kind::SIGNED_RATIONAL => {
                f64::from(integer(&value[..4]) as i32) / f64::from(integer(&value[4..]) as i32)
            }
            kind::FLOAT => f32::from_bits(integer(value) as u32).into(),
            kind::DOUBLE => f64::from_bits(integer(value)),
            _ => integer(value) as f64,
        };
        let values: Vec<f64> =
            bytes.chunks_exact(kind::size(kind).unwrap_or(1)).map(real).collect();
        Ok(values.try_into().ok().filter(|values: &[f64; N]| values.iter().all(|v| v.is_finite())))
    }
}

fn wrong_type(tag: Tag) -> Error {
    Error::damaged(format!("field {tag} has the wrong type"))
}
