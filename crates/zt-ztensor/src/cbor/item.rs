//! Decoded items.

use zt_core::{Attributes, Error, Result, Value};

/// A decoded item. Unlike a [`Value`], its maps keep their order and may have any keys.
pub(crate) enum Item<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Bytes(&'a [u8]),
    Text(&'a str),
    Array(Vec<Item<'a>>),
    Map(Vec<(Item<'a>, Item<'a>)>),
}

impl<'a> Item<'a> {
    pub(crate) fn text(&self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn uint(&self) -> Option<u64> {
        match self {
            Self::Int(value) => u64::try_from(*value).ok(),
            _ => None,
        }
    }

    pub(crate) fn uints(&self) -> Option<Vec<u64>> {
        match self {
            Self::Array(items) => items.iter().map(Self::uint).collect(),
            _ => None,
        }
    }

    /// The members of a map whose keys are all text.
    pub(crate) fn members(&self) -> Option<Vec<(&'a str, &Self)>> {
        let Self::Map(pairs) = self else { return None };
        pairs.iter().map(|(key, value)| Some((key.text()?, value))).collect()
    }

    /// The member `key` of a map, as `read` understands it. Null stands for absence.
    pub(crate) fn optional<'s, T>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Self) -> Option<T>,
    ) -> Result<Option<T>> {
        let Self::Map(pairs) = self else {
            return Err(Error::damaged(format!("the manifest has no map where `{key}` belongs")));
        };
        match pairs.iter().find(|(found, _)| found.text() == Some(key)) {
            None | Some((_, Self::Null)) => Ok(None),
            Some((_, item)) => read(item)
                .map(Some)
                .ok_or_else(|| Error::damaged(format!("`{key}` is malformed in the manifest"))),
        }
    }

    pub(crate) fn required<'s, T>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Self) -> Option<T>,
    ) -> Result<T> {
        self.optional(key, read)?
            .ok_or_else(|| Error::damaged(format!("`{key}` is missing from the manifest")))
    }

    pub(crate) fn attributes(&self) -> Option<Attributes> {
        Some(self.members()?.into_iter().map(|(key, item)| (key, item.value())).collect())
    }

    fn value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(*value),
            Self::Int(value) => Value::Int(*value),
            Self::Float(value) => Value::Float(*value),
            Self::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            Self::Text(text) => Value::from(*text),
            Self::Array(items) => items.iter().map(Self::value).collect(),
            // Attributes have only text keys, so any other map becomes a list of pairs.
            Self::Map(pairs) => self.attributes().map_or_else(
                || pairs.iter().map(|(key, item)| vec![key.value(), item.value()]).collect(),
                Value::Map,
            ),
        }
    }
}
