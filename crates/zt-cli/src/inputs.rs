//! From the paths given to the files meant.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zt::{Archive, Context, Error, ErrorKind, IntoSource, OpenOptions, Result, Source};

pub(crate) struct Input {
    pub(crate) path: PathBuf,
    /// Whether it was found in a folder rather than named.
    is_found: bool,
    context: Context,
    failure: Option<Error>,
}

impl Input {
    pub(crate) fn named(path: &Path, context: &Context) -> Self {
        Self { path: path.to_owned(), is_found: false, context: context.clone(), failure: None }
    }

    /// Opens the file, and gives the name to show for it, which for a URL has no query.
    pub(crate) fn open(&self, options: &OpenOptions) -> Result<(PathBuf, Archive)> {
        let source = self.into_source()?;
        Ok((source.name().unwrap_or(&self.path).to_owned(), options.open(source)?))
    }

    pub(crate) fn is_url(&self) -> bool {
        self.path.to_string_lossy().contains("://")
    }

    /// Whether `error` only says that a folder holds a file of another kind.
    pub(crate) fn is_stray(&self, error: &Error) -> bool {
        self.is_found && error.kind() == ErrorKind::UnknownFormat
    }
}

impl IntoSource for &Input {
    fn into_source(self) -> Result<Source> {
        match (&self.failure, self.path.to_str().filter(|_| !self.is_found)) {
            (Some(error), _) => Err(error.clone()),
            (_, Some("-")) => {
                Ok(Source::from_stream(std::io::stdin().lock(), &self.context)?.with_name("-"))
            }
            (_, Some(given)) => given.into_source(),
            (_, None) => Source::open(&self.path),
        }
    }
}

/// Replaces each folder by the files under it, sorted by path. Hidden files are left out, and
/// links are followed unless they loop.
pub(crate) fn expand(paths: &[PathBuf], context: &Context) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input::named(path, context));
            continue;
        }
        let is_visible = |item: &walkdir::DirEntry| {
            item.depth() == 0 || !item.file_name().as_encoded_bytes().starts_with(b".")
        };
        let found =
            |path: &Path, failure| Input { is_found: true, failure, ..Input::named(path, context) };
        for item in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_visible)
        {
            match item {
                Ok(item) if item.file_type().is_file() => inputs.push(found(item.path(), None)),
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(path).to_owned();
                    let cause = error.into_io_error().filter(|_| !is_link_loop(&path));
                    inputs.extend(
                        cause.map(|cause| found(&path, Some(Error::from(cause).with_path(&path)))),
                    );
                }
            }
        }
    }
    inputs
}

/// Whether following the link at `path` never ends, unlike a link whose target is missing.
fn is_link_loop(path: &Path) -> bool {
    use std::io::ErrorKind::{NotFound, PermissionDenied};
    path.is_symlink()
        && path.metadata().is_err_and(|error| !matches!(error.kind(), NotFound | PermissionDenied))
}
