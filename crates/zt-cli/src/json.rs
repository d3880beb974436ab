//! Text for programs.

use std::fmt::Display;
use std::path::Path;

use zt::{Error, Value};

/// An object whose members keep their order. Each value must print as JSON.
pub(crate) fn object(members: &[(&str, &dyn Display)]) -> String {
    let members: Vec<String> =
        members.iter().map(|(name, value)| format!("\"{name}\": {value}")).collect();
    format!("{{{}}}", members.join(", "))
}

pub(crate) fn list(items: &[String]) -> String {
    format!("[{}]", items.join(", "))
}

pub(crate) fn string(text: impl Display) -> Value {
    Value::Text(text.to_string())
}

pub(crate) fn error(error: &Error) -> String {
    object(&[("kind", &string(error.kind().name())), ("message", &string(error))])
}

pub(crate) fn failure(path: &Path, cause: &Error) -> String {
    object(&[("path", &string(path.display())), ("error", &error(cause))]) + "\n"
}
