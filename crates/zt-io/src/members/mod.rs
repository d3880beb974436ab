//! The files inside a folder, a tar or a zip, one after another.

mod member;
mod samples;
mod tar;
mod zip;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use zt_core::{Context, Error, Result};

pub use self::member::Member;
use self::member::Place;
pub use self::samples::Sample;
use crate::IntoSource;

/// The files of a folder, a tar, a tar.gz or a zip, in stored order. Only the member in hand is in
/// memory. After an error, which names the place, the iterator ends.
///
/// ```
/// # let folder = std::env::temp_dir().join(format!("zt-members-{}", std::process::id()));
/// # std::fs::create_dir_all(folder.join("a"))?;
/// # std::fs::write(folder.join("a/001.cls"), "7")?;
/// for member in zt::Members::folder(&folder) {
///     let member = member?;
///     assert_eq!((member.name(), &member.bytes()?[..]), ("a/001.cls", &b"7"[..]));
/// }
/// # std::fs::remove_dir_all(&folder)?;
/// # Ok::<(), zt::Error>(())
/// ```
pub struct Members {
    /// `None` once it has ended.
    items: Option<Box<dyn Iterator<Item = Result<Member>> + Send>>,
    name: Option<PathBuf>,
}

impl Members {
    fn new(
        items: impl Iterator<Item = Result<Member>> + Send + 'static,
        name: Option<&Path>,
    ) -> Self {
        Self { items: Some(Box::new(items)), name: name.map(Path::to_owned) }
    }

    /// The members of a tar, a tar.gz or a zip, told apart by content.
    ///
    /// # Errors
    /// If the file cannot be read, or with the kind `UnknownFormat` if it is none of these.
    pub fn open(input: impl IntoSource, context: &Context) -> Result<Self> {
        let source = input.into_source(context)?;
        let open = || {
            let head = source.bytes(0, source.size().min(4))?;
            Ok(if zip::is_zip(&head) {
                Self::new(zip::Zip::open(&source, context)?, source.name())
            } else {
                Self::new(tar::Tar::open(&source, context)?, source.name())
            })
        };
        open().map_err(|error| crate::input::located(error, source.name()))
    }

    /// The members of a tar or a tar.gz that arrives through a pipe. `name` stands in messages.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn from_stream(
        stream: impl Read + Send + 'static,
        name: impl AsRef<Path>,
        context: &Context,
    ) -> Result<Self> {
        let name = name.as_ref();
        let tar = tar::Tar::from_stream(Box::new(stream), Some(name), context);
        Ok(Self::new(tar.map_err(|error| error.with_path(name))?, Some(name)))
    }

    /// The files under a folder, sorted by path, with links followed and hidden files left out.
    pub fn folder(path: impl AsRef<Path>) -> Self {
        let root = path.as_ref().to_owned();
        let found = zt_paths::walk(&root, |_| false).map(move |item| {
            let (path, place) = match item {
                Ok(path) => (path.clone(), Place::File(path)),
                Err(error) => match error.path().filter(|path| *path != root && !path.is_dir()) {
                    Some(file) => (file.to_owned(), Place::Lost(error)),
                    None => return Err(error),
                },
            };
            let parts = path.strip_prefix(&root).unwrap_or(&path).iter();
            let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            Ok(Member { name, place })
        });
        Self::new(found, None)
    }

    /// Groups neighbours that share WebDataset's key: the name up to the first dot of its last part.
    pub fn samples(self) -> impl Iterator<Item = Result<Sample>> + Send {
        samples::Samples::new(self)
    }
}

/// The members of a folder, or of a tar, tar.gz or zip that is a file, a named pipe or a URL.
///
/// # Errors
/// As [`Members::open`].
pub fn members(location: impl AsRef<Path>, context: &Context) -> Result<Members> {
    let path = location.as_ref();
    match (path.metadata(), path.to_str()) {
        (Ok(found), _) if found.is_dir() => Ok(Members::folder(path)),
        (Ok(found), _) if !found.is_file() => {
            let pipe =
                std::fs::File::open(path).map_err(|error| Error::from(error).with_path(path));
            Members::from_stream(pipe?, path, context)
        }
        (Err(_), Some(url)) => Members::open(url, context),
        _ => Members::open(path, context),
    }
}

impl Iterator for Members {
    type Item = Result<Member>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.items.as_mut()?.next();
        if !matches!(item, Some(Ok(_))) {
            self.items = None;
        }
        Some(item?.map_err(|error| crate::input::located(error, self.name.as_deref())))
    }
}

impl fmt::Debug for Members {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Members").field("name", &self.name).finish_non_exhaustive()
    }
}
