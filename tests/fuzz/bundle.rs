//! Several files in one input. Each is a line with its name, then its bytes, then a separator.
//! There is no length or checksum for a mutation to break.

use std::collections::HashMap;
use std::io::{self, Cursor, Write};
use std::path::{Component, Path, PathBuf};
use std::{env, fs, process};

use memchr::memmem;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};
use zt::{Context, Members, Result, Source};

const SEPARATOR: &[u8] = b"\n--file--\n";

/// The bundle of a zip's members.
pub(crate) fn from_zip(path: &Path) -> Result<Vec<u8>> {
    let mut bundle = Vec::new();
    for member in Members::open(path, &Context::new())? {
        let member = member?;
        bundle.extend([member.name().as_bytes(), b"\n", &member.bytes()?, SEPARATOR].concat());
    }
    Ok(bundle)
}

/// Each file's name and bytes.
pub(crate) struct Bundle<'a>(Vec<(&'a str, &'a [u8])>);

impl<'a> Bundle<'a> {
    /// Leaves out any file whose name would lead out of a folder.
    pub(crate) fn parse(bytes: &'a [u8]) -> Self {
        let file = |part: &'a [u8]| {
            let end = memchr::memchr(b'\n', part)?;
            let name = str::from_utf8(&part[..end]).ok().filter(|name| !name.is_empty())?;
            let stays = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
            stays.then_some((name, &part[end + 1..]))
        };
        let (mut files, mut start) = (Vec::new(), 0);
        for end in memmem::find_iter(bytes, SEPARATOR) {
            files.extend(file(&bytes[start..end]));
            start = end + SEPARATOR.len();
        }
        Self(files)
    }

    pub(crate) fn to_zip(&self) -> Option<Source> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (name, bytes) in &self.0 {
            zip.start_file(*name, stored).ok()?;
            zip.write_all(bytes).ok()?;
        }
        Some(Source::from_bytes(zip.finish().ok()?.into_inner()))
    }

    /// The first file, with the others as the siblings that a server would give.
    pub(crate) fn to_remote(&self) -> Option<Source> {
        let source = |name, bytes: &[u8]| Source::from_bytes(bytes.to_vec()).with_name(name);
        let files: HashMap<String, Source> =
            self.0.iter().map(|&(name, bytes)| (name.to_owned(), source(name, bytes))).collect();
        let first = files[self.0.first()?.0].clone();
        Some(first.with_siblings(move |name| {
            Ok(files.get(name).cloned().ok_or(io::Error::from(io::ErrorKind::NotFound))?)
        }))
    }

    /// Writes the files into a new folder, calls `read` with the first one's path, and removes them.
    pub(crate) fn on_disk(&self, read: impl FnOnce(PathBuf)) {
        let folder = env::temp_dir().join(format!("zt-fuzz-{}", process::id()));
        let write = |&(name, bytes): &(&str, &[u8])| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, bytes)
        };
        if let (Ok(()), Some((first, _))) = (self.0.iter().try_for_each(write), self.0.first()) {
            read(folder.join(first));
        }
        let _ = fs::remove_dir_all(folder);
    }
}
