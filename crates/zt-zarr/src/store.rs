//! Where the keys of a store lead.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::ops::ControlFlow;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;
use zt_core::{Context, Error, Result, Source};
use zt_paths::zarr::ROOT_FILES;
use zt_zip::Member;

pub(crate) enum Store {
    /// A path with no links in it.
    Folder(PathBuf),
    Zip(BTreeMap<String, Member>),
    /// Whatever lies beside this file, which cannot be listed.
    Siblings(Source),
}

impl Store {
    /// The store that `source` is or lies in, and its root file.
    pub(crate) fn open(source: &Source, context: &Context) -> Result<(Self, Source)> {
        if zt_zip::is_zip(&source.bytes(0, source.size().min(4))?) {
            return Self::open_zip(source, context);
        }
        let name = source.name().filter(|_| !source.is_remote());
        let on_disk = name.and_then(|path| Some((path.parent()?, path.file_name()?.to_str()?)));
        // Only a source that really lies at its name has itself for a sibling.
        let Some((folder, file)) = on_disk.filter(|(_, file)| source.sibling(file).is_ok()) else {
            if !source.is_remote() {
                return Err(Error::unsupported(
                    "the chunks are separate files; open the store by its folder or its URL",
                ));
            }
            return Ok((Self::Siblings(source.clone()), source.clone()));
        };
        let store = Self::Folder(Path::new(".").join(folder).canonicalize()?);
        let root = store.get(file, context)?.ok_or_else(|| outside(file))?;
        Ok((store, root))
    }

    /// The store is at the top of the zip file, or in the one folder that was zipped.
    fn open_zip(source: &Source, context: &Context) -> Result<(Self, Source)> {
        // zarr-python appends a metadata file anew whenever it changes.
        let members = zt_zip::latest_members(source, context)?;
        let roots = members.iter().filter_map(|member| {
            let name = member.name();
            let (prefix, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
            let rank = ROOT_FILES.iter().position(|known| *known == file)?;
            Some((prefix.matches('/').count(), prefix, rank))
        });
        let none =
            || Error::unsupported("the zip file holds no Zarr store; open it with no format");
        let (depth, prefix, rank) = roots.clone().min().ok_or_else(none)?;
        if roots.clone().any(|other| other.0 == depth && other.1 != prefix) {
            return Err(Error::unsupported("the zip file holds several stores; unpack it"));
        }
        let mut keys = BTreeMap::new();
        for member in members.iter().filter(|member| !member.name().ends_with('/')) {
            if let Some(key) = member.name().strip_prefix(prefix) {
                keys.insert(key.to_owned(), member.clone());
            }
        }
        context.limits().check_header_bytes(keys.get(ROOT_FILES[rank]).map_or(0, Member::size))?;
        let store = Self::Zip(keys);
        let root = store.get(ROOT_FILES[rank], context)?.ok_or_else(none)?;
        Ok((store, root))
    }

    pub(crate) fn can_list(&self) -> bool {
        !matches!(self, Self::Siblings(_))
    }

    /// The value of a key, all of which is about to be read.
    pub(crate) fn get(&self, key: &str, context: &Context) -> Result<Option<Source>> {
        match self {
            Self::Zip(keys) => keys.get(key).map(|found| found.open()?.load(context)).transpose(),
            _ => self.get_in_place(key, context),
        }
    }

    /// The value of a key, of which only parts may be read.
    pub(crate) fn get_in_place(&self, key: &str, context: &Context) -> Result<Option<Source>> {
        match self {
            Self::Folder(root) => open_file(root, key),
            Self::Zip(keys) => keys.get(key).map(|found| found.open()?.source(context)).transpose(),
            Self::Siblings(source) => match source.sibling(key) {
                Err(error) if error.io_error().is_some_and(|io| io.kind() == NotFound) => Ok(None),
                found => found.map(Some),
            },
        }
    }

    /// The folders directly under `prefix`, each with whether it is a link.
    pub(crate) fn folders(&self, prefix: &str) -> Result<BTreeSet<(String, bool)>> {
        let mut folders = BTreeSet::new();
        match self {
            Self::Folder(root) => {
                for item in fs::read_dir(root.join(prefix))? {
                    let item = item?;
                    if let Ok(name) = item.file_name().into_string()
                        && item.path().is_dir()
                    {
                        folders.insert((name, item.file_type()?.is_symlink()));
                    }
                }
            }
            Self::Zip(keys) => {
                let names = under(keys, prefix).filter_map(|(key, _)| key.split_once('/'));
                folders.extend(names.map(|(name, _)| (name.to_owned(), false)));
            }
            Self::Siblings(_) => {}
        }
        Ok(folders)
    }

    /// Gives `visit` the rest of each key that starts with `prefix`, until it has had enough.
    pub(crate) fn each_key(
        &self,
        prefix: &str,
        context: &Context,
        visit: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<()> {
        match self {
            Self::Folder(root) => {
                let folder = root.join(prefix);
                for item in WalkDir::new(&folder).min_depth(1) {
                    context.check_interrupt()?;
                    let item = item.map_err(std::io::Error::from)?;
                    let key = item.path().strip_prefix(&folder).ok().and_then(Path::to_str);
                    let Some(key) = key.filter(|_| !item.file_type().is_dir()) else { continue };
                    // Passing over the chunks behind it would put the fill value in their place.
                    if item.path_is_symlink() && item.path().is_dir() {
                        return Err(linked_folder(key));
                    }
                    if visit(&key.replace(std::path::MAIN_SEPARATOR, "/")).is_break() {
                        break;
                    }
                }
            }
            Self::Zip(keys) => {
                let _ = under(keys, prefix).try_for_each(|(key, _)| visit(key));
            }
            Self::Siblings(_) => {}
        }
        Ok(())
    }
}

fn under<'a>(
    keys: &'a BTreeMap<String, Member>,
    prefix: &'a str,
) -> impl Iterator<Item = (&'a str, &'a Member)> {
    let from = keys.range(prefix.to_owned()..);
    from.map_while(move |(key, member)| Some((key.strip_prefix(prefix)?, member)))
}

fn open_file(root: &Path, key: &str) -> Result<Option<Source>> {
    if !Path::new(key).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(outside(key));
    }
    let path = root.join(key);
    match path.canonicalize() {
        Ok(target) if target.starts_with(root) && target.is_file() => {
            Source::open(target).map(Some)
        }
        Ok(_) => Err(outside(key)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {
            // A key was never written only if what is there of its path is a folder of the store.
            // A link to nothing, or a store that has been removed, must not read as the fill value.
            let there = path.ancestors().find(|part| part.symlink_metadata().is_ok());
            match there.map(Path::canonicalize) {
                Some(Ok(folder)) if folder.starts_with(root) && folder.is_dir() => Ok(None),
                _ if !root.exists() => Err(Error::from(error).with_path(root)),
                _ => Err(outside(key)),
            }
        }
        Err(error) => Err(Error::from(error).with_path(path)),
    }
}

fn outside(key: &str) -> Error {
    Error::damaged(format!("{key:?} is not a file in the store's folder"))
}

pub(crate) fn linked_folder(key: &str) -> Error {
    Error::unsupported(format!("{key:?} is a link to a folder, which is not followed"))
}
