//! From the paths given to the files meant.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::WalkDir;
use zt::{
    Context, Error, ErrorKind, IntoSource, Member, Members, OpenOptions, Registry, Result, Source,
};

use crate::arguments::Setup;

pub(crate) static FORMATS: LazyLock<Registry> = LazyLock::new(|| OpenOptions::new().registry());

#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    place: Place,
}

#[derive(Clone)]
enum Place {
    /// Named by the user, so perhaps a URL or standard input.
    Given,
    /// Found in a folder.
    Found,
    /// Found in a tar or a zip.
    Member(Member),
    Failed(Error),
}

impl Input {
    pub(crate) fn named(path: &Path) -> Self {
        Self { path: path.to_owned(), place: Place::Given }
    }

    fn given_text(&self) -> Option<&str> {
        self.path.to_str().filter(|_| matches!(self.place, Place::Given))
    }

    fn is_standard_input(&self) -> bool {
        matches!(self.given_text(), Some("-" | "/dev/stdin"))
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self.place, Place::Found) && self.path.is_dir()
    }

    fn is_found(&self) -> bool {
        matches!(self.place, Place::Found | Place::Member(_))
    }

    /// The path to show. That of a URL has no credentials.
    pub(crate) fn name(&self) -> PathBuf {
        let url = self.given_text().filter(|text| text.contains("://"));
        url.map_or_else(|| self.path.clone(), |url| zt::without_secrets(url).into())
    }

    /// The same input without its bytes, to keep until its turn comes in a report.
    pub(crate) fn label(&self) -> Self {
        let place = match &self.place {
            Place::Member(_) => Place::Found,
            place => place.clone(),
        };
        Self { path: self.path.clone(), place }
    }

    /// Whether `error` only says that a folder or a collection holds a file of another kind.
    pub(crate) fn is_stray(&self, error: &Error) -> bool {
        self.is_found() && error.kind() == ErrorKind::UnknownFormat
    }

    /// As [`is_stray`](Self::is_stray), and also for media of a format that zt does not read,
    /// under a name that claims none.
    pub(crate) fn is_foreign(&self, error: &Error) -> bool {
        let is_unread = error.kind() == ErrorKind::Unsupported && error.format().is_none();
        self.is_stray(error)
            || self.is_found() && is_unread && FORMATS.by_extension(&self.path).is_none()
    }

    /// Its members if it is a tar or a zip, and else itself.
    fn unpack(self, setup: &Setup) -> Box<dyn Iterator<Item = Self> + Send> {
        let members = || {
            if self.is_standard_input() {
                return Members::from_stream(std::io::stdin(), &self.path, &setup.context)
                    .map(Some);
            }
            if self.is_folder() {
                return Ok(None);
            }
            if self.path.metadata().is_ok_and(|found| !found.is_file()) {
                return zt::members(&self.path, &setup.context).map(Some);
            }
            let source = setup.opening.source(&self)?;
            // An npz or a checkpoint is a zip too, but any zip at all is detected as an npz.
            let claimed = FORMATS.by_extension(&self.name()).map(|format| format.name());
            if FORMATS
                .detect(&source)
                .is_ok_and(|found| found.name() != "npz" || claimed == Some("npz"))
            {
                return Ok(None);
            }
            match Members::open(source, &setup.context) {
                Err(error) if error.kind() == ErrorKind::UnknownFormat => Ok(None),
                members => members.map(Some),
            }
        };
        let outer = self.name();
        let failed = move |error| Self { path: outer.clone(), place: Place::Failed(error) };
        match members() {
            Ok(None) => Box::new(std::iter::once(self)),
            Err(error) => Box::new(std::iter::once(failed(error))),
            Ok(Some(members)) => {
                let outer = self.name();
                let is_visible = |member: &Result<Member>| {
                    let name = member.as_ref().map_or("", Member::name);
                    !name.rsplit('/').next().is_some_and(|last| last.starts_with('.'))
                };
                Box::new(members.filter(is_visible).map(move |member| match member {
                    Ok(member) => Self {
                        path: format!("{}:{}", outer.display(), member.name()).into(),
                        place: Place::Member(member),
                    },
                    Err(error) => failed(error),
                }))
            }
        }
    }
}

impl IntoSource for &Input {
    fn into_source(self, context: &Context) -> Result<Source> {
        match &self.place {
            Place::Failed(error) => Err(error.clone()),
            Place::Member(member) => member.into_source(context),
            _ if self.is_standard_input() => Source::from_stream(std::io::stdin().lock(), context)
                .map(|source| source.with_name(&self.path))
                .map_err(|error| error.with_path(&self.path)),
            _ => match self.given_text() {
                Some(text) => text.into_source(context),
                None => Source::open(&self.path),
            },
        }
    }

    fn as_location(&self) -> Option<&str> {
        self.given_text().filter(|_| !self.is_standard_input())
    }
}

impl IntoSource for Input {
    fn into_source(self, context: &Context) -> Result<Source> {
        (&self).into_source(context)
    }

    fn as_location(&self) -> Option<&str> {
        self.given_text().filter(|_| !self.is_standard_input())
    }
}

/// The inputs, with each tar and zip replaced by its members if `looks_inside`.
pub(crate) fn with_members(
    inputs: Vec<Input>,
    looks_inside: bool,
    setup: &Setup,
) -> Box<dyn Iterator<Item = Input> + Send + '_> {
    if looks_inside {
        Box::new(inputs.into_iter().flat_map(|input| input.unpack(setup)))
    } else {
        Box::new(inputs.into_iter())
    }
}

/// Replaces each folder by the files under it, sorted by path. Hidden files are left out, and
/// links are followed unless they loop. A distributed checkpoint's folder stays one input.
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
        let found = |path: &Path, place| Input { path: path.to_owned(), place };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let mut walk = walk.into_iter().filter_entry(is_visible);
        while let Some(item) = walk.next() {
            match item {
                Ok(item) if item.file_type().is_file() => {
                    inputs.push(found(item.path(), Place::Found))
                }
                Ok(item)
                    if is_distributed_checkpoint(item.path()) || is_zarr_store(item.path()) =>
                {
                    inputs.push(found(item.path(), Place::Found));
                    walk.skip_current_dir();
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(path).to_owned();
                    let cause = error.into_io_error().filter(|_| !is_link_loop(&path));
                    inputs.extend(cause.map(|cause| {
                        found(&path, Place::Failed(Error::from(cause).with_path(&path)))
                    }));
                }
            }
        }
    }
    inputs
}

/// Its shards mean nothing without its hidden index, which torch always writes beside shard 0.
fn is_distributed_checkpoint(folder: &Path) -> bool {
    [".metadata", "__0_0.distcp"].iter().all(|name| folder.join(name).is_file())
}

#[allow(unused_variables, reason = "a build without Zarr walks a store as any folder")]
fn is_zarr_store(folder: &Path) -> bool {
    #[cfg(feature = "zarr")]
    return zt::zarr::root_in(folder).is_some();
    #[cfg(not(feature = "zarr"))]
    false
}

/// Whether following the link at `path` never ends, unlike a link whose target is missing.
fn is_link_loop(path: &Path) -> bool {
    use std::io::ErrorKind::{NotFound, PermissionDenied};
    path.is_symlink()
        && path.metadata().is_err_and(|error| !matches!(error.kind(), NotFound | PermissionDenied))
}
