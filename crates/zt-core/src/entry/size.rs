//! What the limits need to know of an entry.

use std::sync::Arc;

use super::Entry;
use crate::origin::Origin;
use crate::{Axis, Result};

impl Entry {
    pub(crate) fn origin(&self) -> Option<&Arc<Origin>> {
        self.origin.as_ref()
    }

    /// The bytes that a read makes out of fewer. Elements that lie somewhere as they are count for
    /// nothing, since that may be in a shard or a sidecar far larger than the file that names
    /// them. Nor do frames and samples that only a scan can count, as each needs a packet.
    pub(crate) fn expanded_len(&self) -> Result<u64> {
        let content = self.readable_content()?.uncast();
        let Some(shape) = self.shape()?.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(0);
        };
        let elements = shape.iter().fold(1_u64, |count, &len| count.saturating_mul(len as u64));
        let blocks = elements / content.dtype.block_len() as u64;
        let len = blocks.saturating_mul(content.dtype.size() as u64);
        Ok(if len <= content.plain_len() { 0 } else { len })
    }

    /// Checks the size of the picture or the frames, whatever part of them is selected.
    pub(crate) fn check_pixels(&self) -> Result<()> {
        let axes = self.stored_axes()?;
        let Some(height) = axes.iter().position(|&axis| axis == Axis::Height) else {
            return Ok(());
        };
        let shape = self.content()?.known_shape();
        let len = |axis: usize| shape.get(axis).copied().flatten().unwrap_or(1);
        let width = axes.iter().position(|&axis| axis == Axis::Width).map_or(1, len);
        self.context().limits().check_pixels(len(height), width)
    }
}
