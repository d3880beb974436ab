//! From the paths given to the files meant.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zt::{Context, Error, ErrorKind, IntoSource, Result, Source};

pub(crate) struct Input {
    pub(crate) path: PathBuf,
    /// Whether it was found in a folder rather than named.
    is_found: bool,
    failure: Option<Error>,
}

impl Input {
    pub(crate) fn named(path: &Path) -> Self {
        Self { path: path.to_owned(), is_found: false, failure: None }
    }

    /// The path to show. That of a URL has no credentials.
    pub(crate) fn name(&self) -> PathBuf {
        let url = self.path.to_str().filter(|text| !self.is_found && text.contains("://"));
        url.map_or_else(|| self.path.clone(), |url| zt::without_secrets(url).into())
    }

    /// Whether `error` only says that a folder holds a file of another kind.
    pub(crate) fn is_stray(&self, error: &Error) -> bool {
        self.is_found && error.kind() == ErrorKind::UnknownFormat
    }
}

impl IntoSource for &Input {
    fn into_source(self, context: &Context) -> Result<Source> {
        match (&self.failure, self.path.to_str().filter(|_| !self.is_found)) {
            (Some(error), _) => Err(error.clone()),
            (_, Some(name @ ("-" | "/dev/stdin"))) => {
                Source::from_stream(std::io::stdin().lock(), context)
                    .map(|source| source.with_name(name))
                    .map_err(|error| error.with_path(name))
            }
            (_, Some(given)) => given.into_source(context),
            (_, None) => Source::open(&self.path),
        }
    }
}

/// Replaces each folder by the files under it, sorted by path. Hidden files are left out, and
/// links are followed unless they loop.
pub(crate) fn expand(paths: &[PathBuf]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input::named(path));
            continue;
        }
        let is_visible = |item: &walkdir::DirEntry| {
            item.depth() == 0 || !item.file_name().as_encoded_bytes().starts_with(b".")
        };
        let found = |path: &Path, failure| Input { is_found: true, failure, ..Input::named(path) };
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
