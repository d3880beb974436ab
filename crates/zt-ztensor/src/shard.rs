//! The other files of a model in several files (v2 §7).

use std::path::Path;

use zt_core::{Error, Result, Source};

use crate::container::{Container, Generation};
use crate::digest::Digest;

const MAX_NAME_LEN: usize = 64;

/// What a root manifest knows of a shard.
pub(crate) struct Shard {
    name: String,
    pub(crate) size: u64,
    pub(crate) digest: Digest,
}

impl Shard {
    pub(crate) fn new(name: &str, size: u64, digest: Digest) -> Result<Self> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=MAX_NAME_LEN).contains(&name.len())
            || name.starts_with('.')
            || !name.bytes().all(is_allowed)
        {
            return Err(Error::damaged(format!("{name:?} is not allowed as a shard's name")));
        }
        Ok(Self { name: name.into(), size, digest })
    }

    /// Opens `<stem>-<name>.zt` beside `root` (Appendix B), and checks its footer and size (§7.3).
    pub(crate) fn open(&self, root: &Source) -> Result<Source> {
        let stem = root.name().and_then(Path::file_stem).unwrap_or_default();
        let file = format!("{}-{}.zt", stem.display(), self.name);
        let shard = root.sibling(&file)?;
        let is_v2 = |container: Container| container.generation == Generation::V2;
        if shard.size() != self.size || !Container::read(&shard).is_ok_and(is_v2) {
            return Err(Error::damaged(format!(
                "{file:?} is not the shard of {} bytes that the manifest describes",
                self.size
            )));
        }
        Ok(shard)
    }
}
