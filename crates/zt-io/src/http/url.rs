//! URLs, and those that a redirect or a file's name makes of them (RFC 3986).

use base64::Engine;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use ureq::http::{HeaderValue, Uri};
use zt_core::{Error, Result};

/// What servers leave in a `Location` although a URL cannot hold it.
const ILLEGAL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// All but the unreserved characters (section 2.3) and the slash between names.
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

#[derive(Clone)]
pub(super) struct Url {
    /// Without a user or a password.
    pub(super) uri: Uri,
    /// Those, as the value of an `Authorization` header.
    pub(super) credentials: Option<HeaderValue>,
}

impl Url {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let (scheme, rest) = text.split_once("://")?;
            let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            let uri: Uri =
                format!("{}://{host}{path}", scheme.to_ascii_lowercase()).parse().ok()?;
            let is_http = matches!(uri.scheme_str()?, "http" | "https") && !uri.host()?.is_empty();
            is_http.then(|| Self { uri, credentials: basic(user) })
        };
        parse().ok_or_else(|| Error::invalid("the URL is malformed"))
    }

    pub(super) fn is_secure(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    fn port(&self) -> u16 {
        self.uri.port_u16().unwrap_or(if self.is_secure() { 443 } else { 80 })
    }

    /// Whether `other` may be told this URL's secrets: it has the same scheme, host and port, or
    /// is the same site over HTTPS.
    pub(super) fn trusts(&self, other: &Self) -> bool {
        let hosts = self.uri.host().zip(other.uri.host());
        let [ours, theirs] = [self, other].map(|url| (url.is_secure(), url.port()));
        hosts.is_some_and(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
            && (ours == theirs || (ours, theirs) == ((false, 80), (true, 443)))
    }

    /// Where a `Location` header points (section 5.2).
    pub(super) fn follow(&self, location: &[u8]) -> Result<Self> {
        let location = percent_encode(location, ILLEGAL).to_string();
        let (path, query) = location.split_at(location.find(['?', '#']).unwrap_or(location.len()));
        let scheme = self.uri.scheme_str().unwrap_or_default();
        match path {
            _ if path.split('/').next().is_some_and(|first| first.contains(':')) => {
                Self::parse(&location)
            }
            _ if path.starts_with("//") => Self::parse(&format!("{scheme}:{location}")),
            _ if path.starts_with('/') => self.with_path(path, query),
            "" => self.with_path(self.uri.path(), query),
            _ => self.with_path(&format!("{}{path}", self.folder()), query),
        }
    }

    /// A file in the same folder or below. The query stays, as a token may be good for all of them.
    pub(super) fn sibling(&self, relative: &str) -> Result<Self> {
        let path = format!("{}{}", self.folder(), percent_encode(relative.as_bytes(), RESERVED));
        self.with_path(
            &path,
            &self.uri.query().map(|query| format!("?{query}")).unwrap_or_default(),
        )
    }

    fn folder(&self) -> &str {
        let path = self.uri.path();
        &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
    }

    fn with_path(&self, path: &str, query: &str) -> Result<Self> {
        let mut segments = Vec::new();
        for segment in path.split('/').skip(1) {
            match segment {
                "." => {}
                ".." => drop(segments.pop()),
                _ => segments.push(segment),
            }
        }
        let scheme = self.uri.scheme_str().unwrap_or_default();
        let authority = self.uri.authority().map_or("", |authority| authority.as_str());
        let url = Self::parse(&format!("{scheme}://{authority}/{}{query}", segments.join("/")))?;
        Ok(Self { credentials: self.credentials.clone(), ..url })
    }
}

/// RFC 7617.
fn basic(user: &str) -> Option<HeaderValue> {
    let (name, password) = user.split_once(':').unwrap_or((user, ""));
    let pair: Vec<u8> =
        percent_decode_str(name).chain(*b":").chain(percent_decode_str(password)).collect();
    let encoded = base64::prelude::BASE64_STANDARD.encode(pair);
    let mut value = HeaderValue::try_from(format!("Basic {encoded}")).ok()?;
    value.set_sensitive(true);
    (!user.is_empty()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_resolve_as_in_the_examples_of_rfc_3986() {
        let base = Url::parse("http://a/b/c/d;p?q").expect("a URL");
        for (location, target) in [
            ("g", "http://a/b/c/g"),
            ("./g", "http://a/b/c/g"),
            ("/g", "http://a/g"),
            ("//g/", "http://g/"),
            ("?y", "http://a/b/c/d;p?y"),
            ("g?y/../x", "http://a/b/c/g?y/../x"),
            ("../../../g", "http://a/g"),
            ("HTTPS://b/a file", "https://b/a%20file"),
        ] {
            assert_eq!(base.follow(location.as_bytes()).expect(location).uri.to_string(), target);
        }
        assert!(base.follow(b"file:///g").is_err());
    }

    #[test]
    fn secrets_stay_with_their_origin_or_its_https_form() {
        let trusts = |from, to| Url::parse(from).expect(from).trusts(&Url::parse(to).expect(to));
        assert!(trusts("https://a/x", "https://A:443/y") && trusts("http://a/", "https://a/"));
        for other in
            ["http://a/", "http://a:443/", "https://a:8443/", "https://b.a/", "https://a@b/"]
        {
            assert!(!trusts("https://a/", other), "{other}");
        }
    }
}
