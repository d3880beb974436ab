//! The JSON of metadata files, as Python writes it.

use serde_json::Value as Json;
use zt_core::{Attributes, Context, Error, Result, Source, Value};

/// Starts a string that stands for a number. It is a zero and a noncharacter, which no text has.
const MARK: &str = "\0\u{ffff}";
const ESCAPED_MARK: &[u8] = br#""\u0000\uffff"#;

/// The longest integer that surely fits 64 bits.
const MAX_DIGITS: usize = 18;

pub(crate) fn read(source: &Source, key: &str, context: &Context) -> Result<Value> {
    context.limits().check_header_bytes(source.size())?;
    let text = quote_floats(&source.bytes(0, source.size())?);
    match serde_json::from_slice(&text) {
        Ok(json @ Json::Object(_)) => Ok(convert(json)),
        Ok(_) => Err(Error::damaged(format!("{key} is not a JSON object"))),
        Err(_) => Err(Error::damaged(format!("{key} is not valid JSON"))),
    }
}

/// Python writes `NaN` and `Infinity`, which serde_json refuses; and a fill value must be exact,
/// where serde_json may be off by a bit. So floats pass through it as strings.
fn quote_floats(mut text: &[u8]) -> Vec<u8> {
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let mut quoted = Vec::with_capacity(text.len());
    while let Some(first) = text.first() {
        let mut len = text.iter().take_while(|byte| is_bare(byte)).count().max(1);
        if *first == b'"' {
            while let Some(&byte) = text.get(len) {
                len += 1 + usize::from(byte == b'\\');
                if byte == b'"' {
                    break;
                }
            }
        }
        let token;
        (token, text) = text.split_at(len.min(text.len()));
        let is_integer = len <= MAX_DIGITS && token[1..].iter().all(u8::is_ascii_digit);
        if !is_integer && str::from_utf8(token).is_ok_and(|token| token.parse::<f64>().is_ok()) {
            quoted.extend([ESCAPED_MARK, token, b"\""].concat());
        } else {
            quoted.extend(token);
        }
    }
    quoted
}

fn convert(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => Value::Int(number.as_i128().unwrap_or_default()),
        Json::String(text) => {
            let number = text.strip_prefix(MARK).and_then(|number| {
                number.parse().map(Value::Int).or_else(|_| number.parse().map(Value::Float)).ok()
            });
            number.unwrap_or(Value::Text(text))
        }
        Json::Array(items) => Value::List(items.into_iter().map(convert).collect()),
        Json::Object(members) => {
            Value::Map(members.into_iter().map(|(name, json)| (name, convert(json))).collect())
        }
    }
}

/// A member of an object, which is null if it is missing.
pub(crate) fn member<'a>(object: &'a Value, name: &str) -> &'a Value {
    static NULL: Value = Value::Null;
    members(object).get(name).unwrap_or(&NULL)
}

/// The members of an object. Anything else has none.
pub(crate) fn members(object: &Value) -> &Attributes {
    static NONE: Attributes = Attributes::new();
    match object {
        Value::Map(members) => members,
        _ => &NONE,
    }
}

pub(crate) fn invalid(name: &str) -> Error {
    Error::damaged(format!("{name:?} is missing from the metadata, or is not valid"))
}

pub(crate) fn text<'a>(object: &'a Value, name: &str) -> Result<&'a str> {
    member(object, name).as_str().ok_or_else(|| invalid(name))
}

pub(crate) fn size(object: &Value, name: &str) -> Result<usize> {
    member(object, name).as_int().ok_or_else(|| invalid(name))
}

pub(crate) fn sizes(object: &Value, name: &str) -> Result<Vec<usize>> {
    let items = member(object, name).as_list();
    items.and_then(|items| items.iter().map(Value::as_int).collect()).ok_or_else(|| invalid(name))
}

/// The name and the configuration of one of version 3's extensions, which may be a bare name.
pub(crate) fn extension(value: &Value) -> Result<(&str, &Value)> {
    let name = value.as_str().map_or_else(|| text(value, "name"), Ok)?;
    Ok((name, member(value, "configuration")))
}
