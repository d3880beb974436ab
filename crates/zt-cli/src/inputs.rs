//! From the paths given to the files meant.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use zt::{
    Context, Error, ErrorKind, Format, IntoSource, Member, Members, OpenOptions, Registry, Result,
    Source,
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
        url.map_or_else(|| self.path.clone(), |url| zt_paths::without_secrets(url).into())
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
            let claimed = FORMATS.by_extension(&self.name()).map(Format::name);
            let found = FORMATS.detect(&source).map(Format::name);
            if found.is_ok_and(|found| !takes_any_zip(found) || claimed == Some(found)) {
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
                    !member.as_ref().is_ok_and(|member| zt_paths::is_hidden(member.name()))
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
                None => Source::open_with(&self.path, context),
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

/// Replaces each folder by the files under it. A store or a distributed checkpoint stays one input.
pub(crate) fn expand(paths: &[PathBuf]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input::named(path));
            continue;
        }
        inputs.extend(zt_paths::walk(path, is_one_file).map(|found| match found {
            Ok(path) => Input { path, place: Place::Found },
            Err(error) => {
                Input { path: error.path().unwrap_or(path).to_owned(), place: Place::Failed(error) }
            }
        }));
    }
    inputs
}

fn is_one_file(folder: &Path) -> bool {
    // The shards of a distributed checkpoint mean nothing without its hidden index, which torch
    // always writes beside shard 0.
    [".metadata", "__0_0.distcp"].iter().all(|name| folder.join(name).is_file())
        || cfg!(feature = "zarr") && zt_paths::zarr::root_in(folder).is_some()
}

/// Whether `format` is the one that every zip is detected as, unless another knows its members.
pub(crate) fn takes_any_zip(format: &str) -> bool {
    format == "npz"
}
