//! The caller's request headers, whose values are secrets.

use std::fmt;

use ureq::http::header::{ACCEPT_ENCODING, RANGE};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use zt_core::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct Headers(Vec<(String, String)>);

impl Headers {
    pub(crate) fn push(&mut self, name: &str, value: &str) {
        self.0.push((name.to_owned(), value.to_owned()));
    }

    /// A malformed name is not quoted either: it may be a whole header, value and all.
    pub(super) fn checked(&self) -> Result<HeaderMap> {
        let mut map = HeaderMap::new();
        for (name, value) in &self.0 {
            let name = HeaderName::try_from(name.trim()).map_err(|_| {
                Error::invalid("a header's name is empty, or holds a space, a colon or the like")
            })?;
            if name == RANGE || name == ACCEPT_ENCODING {
                return Err(Error::invalid(format!(
                    "the header {name} cannot be set: reading by ranges needs it"
                )));
            }
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
                Error::invalid(format!("the value of the header {name} holds a control character"))
            })?;
            value.set_sensitive(true);
            map.try_append(name, value)
                .map_err(|_| Error::invalid("there are too many headers"))?;
        }
        Ok(map)
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} headers", self.0.len())
    }
}
