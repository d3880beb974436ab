//! The files that a file refers to: shards and sidecars.

use std::io;
use std::path::{Component, Path};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::file::Closed;
use super::{Siblings, Source, Store};
use crate::{Context, Error, Result};

/// A model may have a file for every tensor, and a process as few as 256 descriptors.
const MAX_OPEN_SIBLINGS: usize = 64;

/// Files beside this one.
impl Source {
    /// Says how to open the files that this one refers to, for a source that is not on disk.
    ///
    /// `open` is given a path from this file's folder, joined with `/`, that cannot lead out of
    /// that folder. For a file that is not there it returns [`ErrorKind::Io`](crate::ErrorKind::Io).
    #[must_use]
    pub fn with_siblings(
        self,
        open: impl Fn(&str) -> Result<Source> + Send + Sync + 'static,
    ) -> Self {
        Self { siblings: Siblings::Custom(Arc::new(open)), ..self }
    }

    /// Whether reading it, or opening a [sibling](Self::sibling), runs the caller's own code and
    /// so may cost a round trip. Formats then put off what they can until an entry is used.
    pub fn is_remote(&self) -> bool {
        matches!(self.store, Store::Custom(_)) || matches!(self.siblings, Siblings::Custom(_))
    }

    /// Opens a file that this one refers to, such as a shard; mapped if this one is.
    ///
    /// On disk the first 64 siblings stay open. Any further one is opened anew for each read,
    /// which fails if the file has been changed or replaced.
    ///
    /// # Errors
    /// If this source is neither a file on disk nor [has siblings](Self::with_siblings),
    /// `relative` leads out of its folder, or the file cannot be opened.
    pub fn sibling(&self, relative: &str) -> Result<Self> {
        match (&self.siblings, self.name()) {
            (Siblings::OnDisk(opened), Some(own)) => self.sibling_on_disk(own, relative, opened),
            (Siblings::Custom(open), _) => {
                let parts = relative.split('/').filter(|part| !matches!(*part, "" | "."));
                let parts: Vec<&str> = parts.collect();
                // A store may take a backslash for a separator, and a colon for a scheme or drive.
                let leaves = relative.starts_with('/') || relative.contains(['\\', ':']);
                if leaves || parts.is_empty() || parts.contains(&"..") {
                    return Err(outside(relative));
                }
                open(&parts.join("/"))
            }
            _ => Err(Error::unsupported(format!(
                "{relative:?} is a separate file; open the model by its path"
            ))),
        }
    }

    fn sibling_on_disk(&self, own: &Path, relative: &str, opened: &AtomicUsize) -> Result<Self> {
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(relative).components().all(stays) {
            return Err(outside(relative));
        }
        let folder =
            own.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let path = folder.join(relative);
        let target = path.canonicalize().map_err(|error| Error::from(error).with_path(&path))?;
        let is_inside = target.starts_with(folder.canonicalize()?) || shares_store(own, &path)?;
        if !target.is_file() || !is_inside {
            return Err(outside(relative));
        }
        match &self.store {
            #[allow(unsafe_code)]
            // SAFETY: the promise made to `Source::map` covers the files that this one refers to.
            Store::Memory(bytes) if bytes.is_mapped() => unsafe { Self::map(path) },
            _ if opened.fetch_add(1, Ordering::Relaxed) < MAX_OPEN_SIBLINGS => Self::open(path),
            _ => Self::open_as(&path, &Context::new(), |file, size| {
                Ok(Self::new(Store::Closed(Arc::new(Closed::new(target, &file)?)), size))
            }),
        }
    }
}

fn outside(relative: &str) -> Error {
    Error::damaged(format!("{relative:?} is not a file in the model's folder"))
}

/// Whether `other` leads into the same folder as the link `own`. A model hub's cache links every
/// file of a model into one folder of blobs, and the large blobs on into a store of all models.
fn shares_store(own: &Path, other: &Path) -> io::Result<bool> {
    let first_stop = |link: &Path| {
        let target = link.parent()?.join(link.read_link().ok()?);
        target.parent()?.canonicalize().ok()
    };
    Ok(own.canonicalize()?.parent() == other.canonicalize()?.parent()
        || first_stop(own).is_some_and(|store| Some(store) == first_stop(other)))
}
