//! The key-value pairs.

use zt_core::{Attributes, Error, Result, Value};

use crate::header::Header;

const DEFAULT_ALIGNMENT: u64 = 32;

/// An empty key, a type and a value of one byte.
const MIN_PAIR_LEN: u64 = 13;

pub(crate) fn read(header: &mut Header<'_>, count: u64) -> Result<Attributes> {
    header.reserve(count, MIN_PAIR_LEN, size_of::<(String, Value)>())?;
    let mut metadata = Attributes::new();
    for _ in 0..count {
        let (key, value_type) = (header.name()?, header.u32()?);
        if metadata.insert(&key, value(header, value_type, 0)?).is_some() {
            return Err(Error::damaged(format!("the key {key:?} occurs twice")));
        }
    }
    Ok(metadata)
}

/// What the start of the data, and every tensor's offset, is a multiple of.
pub(crate) fn alignment(metadata: &Attributes) -> Result<u64> {
    let Some(stated) = metadata.get("general.alignment") else { return Ok(DEFAULT_ALIGNMENT) };
    let alignment = stated.as_int::<u32>().filter(|&alignment| alignment > 0);
    alignment
        .map(u64::from)
        .ok_or_else(|| Error::damaged("general.alignment is not a positive 32-bit integer"))
}

fn value(header: &mut Header<'_>, value_type: u32, depth: usize) -> Result<Value> {
    Ok(match value_type {
        0 => u8::from_le_bytes(header.little_endian()?).into(),
        1 => i8::from_le_bytes(header.little_endian()?).into(),
        2 => u16::from_le_bytes(header.little_endian()?).into(),
        3 => i16::from_le_bytes(header.little_endian()?).into(),
        4 => header.u32()?.into(),
        5 => i32::from_le_bytes(header.little_endian()?).into(),
        6 => f32::from_le_bytes(header.little_endian()?).into(),
        7 => (header.little_endian()? != [0]).into(),
        // Some vocabularies hold tokens that are only part of a character.
        8 => String::from_utf8(header.string()?)
            .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Text),
        9 => array(header, depth + 1)?,
        10 => header.u64()?.into(),
        11 => i64::from_le_bytes(header.little_endian()?).into(),
        12 => f64::from_le_bytes(header.little_endian()?).into(),
        _ => return Err(Error::damaged(format!("{value_type} is not a type of metadata"))),
    })
}

fn array(header: &mut Header<'_>, depth: usize) -> Result<Value> {
    header.limits.check_depth(depth)?;
    let (item_type, len) = (header.u32()?, header.u64()?);
    header.reserve(len, 1, size_of::<Value>())?;
    (0..len).map(|_| value(header, item_type, depth)).collect()
}
