//! Choosing a format for a file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::error::contain_panic;
use crate::format::Confidence;
use crate::{Archive, Context, Error, ErrorKind, Format, Result, Source};

const HEAD_BYTES: u64 = 4 << 10;

/// A set of formats to choose from. Content outranks the extension, which only breaks ties.
#[derive(Clone, Default)]
pub struct Registry(Vec<Arc<dyn Format>>);

impl Registry {
    /// A registry with no formats.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a format, in place of any other of the same name.
    pub fn register(&mut self, format: impl Format + 'static) {
        match self.0.iter().position(|known| known.name() == format.name()) {
            Some(position) => self.0[position] = Arc::new(format),
            None => self.0.push(Arc::new(format)),
        }
    }

    /// Every format, in the order of registration.
    pub fn formats(&self) -> impl Iterator<Item = &dyn Format> {
        self.0.iter().map(AsRef::as_ref)
    }

    /// The format with this name or, failing that, this extension, in either case.
    pub fn by_name(&self, name: &str) -> Option<&dyn Format> {
        let is_it = |known: &str| known.eq_ignore_ascii_case(name);
        let named = self.formats().find(|format| is_it(format.name()));
        named.or_else(|| {
            self.formats().find(|format| format.extensions().iter().copied().any(is_it))
        })
    }

    /// The format that the extension of `path` stands for.
    pub fn by_extension(&self, path: &Path) -> Option<&dyn Format> {
        self.formats().find(|format| is_named_as(path, *format))
    }

    /// The format of `source`, judged by its content.
    ///
    /// # Errors
    /// [`ErrorKind::Damaged`] if no format matches although the extension names one, else
    /// [`ErrorKind::UnknownFormat`].
    pub fn detect(&self, source: &Source) -> Result<&dyn Format> {
        self.with_detected(source, |format, _| Ok(format))
    }

    /// Calls `then` with the format of `source`, and the source with its head still at hand.
    fn with_detected<'a, T>(
        &'a self,
        source: &Source,
        then: impl FnOnce(&'a dyn Format, &Source) -> Result<T>,
    ) -> Result<T> {
        let detect = || {
            let (head, source) = source.with_head(HEAD_BYTES)?;
            Ok((self.best_match(&head.bytes, &source)?, head, source))
        };
        let (format, _head, source) =
            contain_panic(detect).map_err(|error| error.located(source.name(), None))?;
        then(format, &source)
    }

    fn best_match(&self, head: &[u8], source: &Source) -> Result<&dyn Format> {
        let mut best = None;
        for format in self.formats() {
            let confidence = format.sniff(head, source);
            let is_named = || source.name().is_some_and(|name| is_named_as(name, format));
            match (confidence, confidence > Confidence::No && is_named()) {
                (Confidence::Certain, true) => return Ok(format),
                // With no name to break a tie, no later format can outrank this one.
                (Confidence::Certain, _) if source.name().is_none() => return Ok(format),
                (Confidence::No | Confidence::IfNamed, false) => {}
                rank if best.is_none_or(|(earlier, _)| rank > earlier) => {
                    best = Some((rank, format))
                }
                _ => {}
            }
        }
        best.map(|(_, format)| format).ok_or_else(|| self.unrecognised(source, head))
    }

    /// Detects the format of `source` and opens it, with a remark if its extension misleads.
    ///
    /// # Errors
    /// As [`detect`](Self::detect) and [`Format::open`].
    pub fn open(&self, source: &Source, context: &Context) -> Result<Archive> {
        let (format, mut archive) = self
            .with_detected(source, |format, source| Ok((format, format.open(source, context)?)))?;
        if let Some(name) = source.name().filter(|name| !is_named_as(name, format))
            && let Some(claimed) = self.by_extension(name)
        {
            archive.add_remark(format!(
                "the name says {}, but the content is {}",
                claimed.name(),
                format.name()
            ));
        }
        Ok(archive)
    }

    fn unrecognised(&self, source: &Source, head: &[u8]) -> Error {
        let text = head
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(head)
            .trim_ascii_start()
            .to_ascii_lowercase();
        let content = if head.is_empty() {
            "the file is empty"
        } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
            "the content is an HTML page"
        } else if text.starts_with(b"version https://git-lfs") {
            "the content is a Git LFS pointer; run `git lfs pull`"
        } else {
            "the content is of no known format"
        };
        match source.name().and_then(|name| self.by_extension(name)) {
            Some(claimed) => {
                Error::damaged(format!("the name says {}, but {content}", claimed.name()))
            }
            None => Error::new(ErrorKind::UnknownFormat, content),
        }
    }
}

fn is_named_as(path: &Path, format: &dyn Format) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    format.extensions().iter().any(|extension| {
        let dot = name.len().checked_sub(extension.len() + 1);
        dot.is_some_and(|dot| {
            name[dot] == b'.' && name[dot + 1..].eq_ignore_ascii_case(extension.as_bytes())
        })
    })
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.formats().map(Format::name)).finish()
    }
}
