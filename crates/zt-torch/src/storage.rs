//! Storages: the flat buffers outside the pickle that tensors are views of.

use std::collections::HashMap;
use std::sync::Arc;

use zt_core::codec::Layout;
use zt_core::{DType, Error, Result};
use zt_pickle::Node;

use crate::dtype;

/// Above any key: they are a counter or an address, in decimal.
pub(crate) const MAX_KEY_LEN: usize = 256;

/// The bytes of one storage.
#[derive(Clone)]
pub(crate) struct Storage {
    pub(crate) size: u64,
    pub(crate) has_checksum: bool,
    /// Finding them takes a read, so it waits until a tensor is used.
    pub(crate) locate: Arc<dyn Fn() -> Result<Layout> + Send + Sync>,
}

pub(crate) type Storages = HashMap<String, Storage>;

/// The persistent reference `("storage", class, key, device, length[, view])`.
pub(crate) struct Reference<'a> {
    pub(crate) key: &'a str,
    pub(crate) dtype: DType,
    /// The length of the whole storage, in units of the type's size.
    pub(crate) len: u64,
    /// The start and length of the part that is meant: all of it, except before PyTorch 0.4.
    pub(crate) view: (u64, u64),
}

impl<'a> Reference<'a> {
    pub(crate) fn parse(node: Node<'a>) -> Result<Self> {
        let fields = || {
            let id =
                node.persistent().filter(|id| id.at(0).and_then(Node::text) == Some("storage"))?;
            let len: u64 = id.at(4)?.int()?;
            let view = match id.at(5).filter(|view| !view.is_none()) {
                Some(view) => (view.at(1)?.int::<u64>()?, view.at(2)?.int()?),
                None => (0, len),
            };
            let key = id.at(2)?.text().filter(|key| key.len() <= MAX_KEY_LEN)?;
            (view.0.checked_add(view.1)? <= len).then_some((id.at(1)?.global()?, key, len, view))
        };
        let (class, key, len, view) =
            fields().ok_or_else(|| Error::damaged("the reference to a storage is malformed"))?;
        Ok(Self { key, dtype: dtype::of_storage(class)?, len, view })
    }

    pub(crate) fn size(&self) -> u64 {
        self.len.saturating_mul(self.dtype.size() as u64)
    }

    pub(crate) fn resolve<'s>(&self, storages: &'s Storages) -> Result<&'s Storage> {
        let key = self.key;
        let storage = storages
            .get(key)
            .ok_or_else(|| Error::damaged(format!("the storage {key:?} is not in the file")))?;
        if storage.size < self.size() {
            return Err(Error::damaged(format!(
                "the storage {key:?} has {} bytes, but should have {}",
                storage.size,
                self.size()
            )));
        }
        Ok(storage)
    }
}
