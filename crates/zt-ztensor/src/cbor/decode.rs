//! Decodes CBOR.

use half::f16;
use zt_core::{Error, Limits, Result};

use super::code::{
    ARRAY, BREAK, BYTES, FALSE, FLOAT_16, FLOAT_32, FLOAT_64, MAP, NEGATIVE, NULL, TAG, TEXT, TRUE,
    UNSIGNED,
};
use super::encode::{write_float, write_head};
use super::item::Item;

/// v2 §3.1.
const MAX_LEVELS: usize = 32;

const INDEFINITE: u8 = 31;

/// Decodes the one item in `bytes`. If `deterministic`, the rules of v2 §3.1 apply.
pub(crate) fn decode<'a>(
    bytes: &'a [u8],
    deterministic: bool,
    limits: &Limits,
) -> Result<Item<'a>> {
    let mut decoder =
        Decoder { rest: bytes, deterministic, limits, items: 0, shortest: Vec::new() };
    let item = decoder.item(0)?;
    if decoder.rest.is_empty() { Ok(item) } else { Err(malformed("bytes after its end")) }
}

fn malformed(what: &str) -> Error {
    Error::damaged(format!("the manifest's CBOR has {what}"))
}

struct Decoder<'a, 'l> {
    rest: &'a [u8],
    deterministic: bool,
    limits: &'l Limits,
    items: u64,
    /// Scratch space, for comparing a head with its shortest form.
    shortest: Vec<u8>,
}

impl<'a> Decoder<'a, '_> {
    fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(len).ok().and_then(|len| self.rest.split_off(..len));
        taken.ok_or_else(|| malformed("an item that is cut short"))
    }

    fn since(&self, earlier: &'a [u8]) -> &'a [u8] {
        &earlier[..earlier.len() - self.rest.len()]
    }

    /// The initial byte and its argument, which an item of indefinite length lacks.
    fn head(&mut self) -> Result<(u8, Option<u64>)> {
        let start = self.rest;
        let initial = self.take(1)?[0];
        let argument = match initial & 31 {
            small @ 0..24 => u64::from(small),
            width @ 24..28 => {
                let bytes = self.take(1 << (width - 24))?;
                bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
            }
            INDEFINITE if !self.deterministic => return Ok((initial, None)),
            _ => return Err(malformed("an indefinite or reserved length")),
        };
        if self.deterministic {
            self.shortest.clear();
            match float(initial, argument) {
                Some(value) => write_float(&mut self.shortest, value),
                None => write_head(&mut self.shortest, initial >> 5, argument),
            }
            if self.shortest != self.since(start) {
                return Err(malformed("a number that is not in its shortest form"));
            }
        }
        Ok((initial, Some(argument)))
    }

    fn item(&mut self, depth: usize) -> Result<Item<'a>> {
        if self.deterministic && depth > MAX_LEVELS {
            return Err(malformed("more than 32 levels of nesting"));
        }
        self.limits.check_depth(depth)?;
        self.items += 1;
        self.limits.check_header_bytes(self.items * size_of::<Item<'_>>() as u64)?;

        let (initial, argument) = self.head()?;
        Ok(match (initial >> 5, argument) {
            (UNSIGNED, Some(value)) => Item::Int(value.into()),
            (NEGATIVE, Some(value)) => Item::Int(-1 - i128::from(value)),
            (BYTES, Some(len)) => Item::Bytes(self.take(len)?),
            (TEXT, Some(len)) => Item::Text(
                str::from_utf8(self.take(len)?).map_err(|_| malformed("text that is not UTF-8"))?,
            ),
            (BYTES | TEXT, None) => {
                return Err(Error::unsupported("the manifest's CBOR has a string in chunks"));
            }
            (ARRAY, len) => self.array(len, depth + 1)?,
            (MAP, len) => self.map(len, depth + 1)?,
            (TAG, Some(_)) if !self.deterministic => self.item(depth + 1)?,
            _ if initial == NULL => Item::Null,
            _ if initial == FALSE || initial == TRUE => Item::Bool(initial == TRUE),
            _ => Item::Float(
                argument
                    .and_then(|bits| float(initial, bits))
                    .ok_or_else(|| malformed("a tag or simple value that is not allowed"))?,
            ),
        })
    }

    /// Whether a container of `len` items, or one that ends with a break, has more than `read`.
    fn has_more(&mut self, len: Option<u64>, read: usize) -> bool {
        match (len, self.rest) {
            (Some(len), _) => (read as u64) < len,
            (None, [BREAK, rest @ ..]) => {
                self.rest = rest;
                false
            }
            (None, _) => true,
        }
    }

    fn array(&mut self, len: Option<u64>, depth: usize) -> Result<Item<'a>> {
        let mut items = Vec::new();
        while self.has_more(len, items.len()) {
            items.push(self.item(depth)?);
        }
        items.shrink_to_fit();
        Ok(Item::Array(items))
    }

    fn map(&mut self, len: Option<u64>, depth: usize) -> Result<Item<'a>> {
        let mut pairs = Vec::new();
        let mut previous: &[u8] = &[];
        while self.has_more(len, pairs.len()) {
            let start = self.rest;
            let key = self.item(depth)?;
            if self.deterministic && self.since(start) <= previous {
                return Err(malformed("map keys that are repeated or out of order"));
            }
            previous = self.since(start);
            pairs.push((key, self.item(depth)?));
        }
        pairs.shrink_to_fit();
        Ok(Item::Map(pairs))
    }
}

fn float(initial: u8, bits: u64) -> Option<f64> {
    match initial {
        FLOAT_16 => Some(f16::from_bits(bits as u16).into()),
        FLOAT_32 => Some(f32::from_bits(bits as u32).into()),
        FLOAT_64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}
