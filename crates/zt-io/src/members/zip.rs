//! The members of a zip.

use std::ops::Range;
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;
use zt_core::codec::Reader;
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::member::{Member, read_whole};

pub(super) struct Zip {
    archive: ZipArchive<Reader>,
    left: Range<usize>,
    outer: Option<PathBuf>,
    context: Context,
}

/// A zip starts with a member's header or, if it is empty, with the end of its directory.
pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::from_codec(error),
        ZipError::InvalidArchive(_) => Error::damaged(format!("damaged or cut zip: {error}")),
        _ => Error::unsupported(error),
    }
}

impl Zip {
    pub(super) fn open(source: &Source, context: &Context) -> Result<Self> {
        let archive = ZipArchive::new(source.reader()).map_err(explain)?;
        let (left, outer) = (0..archive.len(), source.name().map(Path::to_owned));
        Ok(Self { archive, left, outer, context: context.clone() })
    }

    fn read(&mut self, index: usize) -> Result<Source> {
        self.context.check_interrupt()?;
        let file = self.archive.by_index(index).map_err(explain)?;
        let len = file.size();
        read_whole(file, len, &self.context)
    }
}

impl Iterator for Zip {
    type Item = Result<Member>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let index = self.left.next()?;
            let name = match self.archive.name_for_index(index)? {
                Ok(name) if name.ends_with(['/', '\\']) => continue,
                Ok(name) => name.into_owned(),
                Err(error) => return Some(Err(explain(error))),
            };
            return Some(match self.read(index) {
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Interrupted) => {
                    Err(error)
                }
                content => Ok(Member::inside(self.outer.as_deref(), name, content)),
            });
        }
    }
}
